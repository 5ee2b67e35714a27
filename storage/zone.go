package storage

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// A slot is stored as an instant, and its day and business date depend on the time zone. The store
// therefore records its zone, and refuses one that would give a stored run another time of day.

var keyZone = []byte("zone")

// unnamedZone is what Go calls the machine's zone when no name was given for it.
const unnamedZone = "Local"

// zoneRecord stores a zone's offsets as well as its name, because the machine's zone may have no
// name.
type zoneRecord struct {
	Name    string         `json:"name"`
	Offsets []offsetRecord `json:"offsets"`
}

// offsetRecord is an offset from UTC, in seconds, that holds until the next record's time.
type offsetRecord struct {
	From    instant `json:"from"`
	Seconds int     `json:"seconds"`
}

func recordZone(zone *time.Location, now time.Time) zoneRecord {
	const years = 10
	record := zoneRecord{Name: zone.String()}
	for t := now.AddDate(-years, 0, 0).In(zone); !t.IsZero() && t.Before(now.AddDate(years, 0, 0)); t = nextZonePeriod(t) {
		_, seconds := t.Zone()
		record.Offsets = append(record.Offsets, offsetRecord{instantOf(t), seconds})
	}
	return record
}

// nextZonePeriod returns the next time at which the offset of t's zone may change, or zero if it never does.
func nextZonePeriod(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Where a zone is given by a rule, Go ends each year after 365 days. On the last
		// day of a leap year that end has already passed.
		return t.Add(24 * time.Hour)
	}
	return end
}

// agrees reports whether a zone has the recorded offset at every moment from one time to another.
func (z zoneRecord) agrees(zone *time.Location, from, to time.Time) bool {
	if z.Name == zone.String() && z.Name != unnamedZone {
		return true // an update of the zone's rules must not lock the store
	}
	for i, offset := range z.Offsets {
		start := offset.From.in(zone)
		end := to.Add(time.Second)
		if start.Before(from) {
			start = from.In(zone)
		}
		if i+1 < len(z.Offsets) && z.Offsets[i+1].From < instantOf(end) {
			end = z.Offsets[i+1].From.in(zone)
		}
		for t := start; !t.IsZero() && t.Before(end); t = nextZonePeriod(t) {
			if _, seconds := t.Zone(); seconds != offset.Seconds {
				return false
			}
		}
	}
	return true
}

// ZoneChangedError refuses a time zone that would move the dates of the stored runs.
type ZoneChangedError struct {
	Stored  string // a name that `timezone` accepts for the store's zone; empty if none is known
	Offset  string // the stored zone's offset, such as +08:00; empty if it is not known
	Current string
}

func (e *ZoneChangedError) Error() string {
	stored := "another"
	remedy := fmt.Sprintf("set `timezone: %s` in the config", e.Stored)
	if e.Stored == "" {
		remedy = "set `timezone` in the config to the zone that the machine had, such as Europe/Berlin,"
		if e.Offset != "" {
			stored = "one at UTC" + e.Offset
		}
	}
	return fmt.Sprintf("the time zone is %s, but the stored runs were made in %s, so their dates would move and jobs would run twice. "+
		"Nothing is lost: %s and start again. To move to the new zone for good, follow \"The time zone\" in docs/pipelines.md",
		e.Current, stored, remedy)
}

// KeepZone records the zone that the store was opened with. It returns a *ZoneChangedError,
// and changes nothing, if the stored runs were made in a zone whose clock differs.
func (s *Store) KeepZone(now time.Time) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		if first, last, hasRuns := slotRange(tx); hasRuns {
			if err := s.checkZone(tx, first, last); err != nil {
				return err
			}
		}
		return put(tx.Bucket(bucketMeta), keyZone, recordZone(s.zone, now))
	})
}

func (s *Store) checkZone(tx *bolt.Tx, first, last time.Time) error {
	data := tx.Bucket(bucketMeta).Get(keyZone)
	if data == nil {
		return s.checkFormat1Zone(tx, first, last)
	}
	stored, err := decode[zoneRecord](data)
	if err != nil || stored.agrees(s.zone, first, last) {
		return err
	}
	return s.refuseZone(stored, first, last)
}

func (s *Store) refuseZone(stored zoneRecord, first, last time.Time) error {
	refusal := &ZoneChangedError{Current: describeZone(s.zone, last)}
	if stored.Name != unnamedZone {
		if _, err := time.LoadLocation(stored.Name); err == nil {
			refusal.Stored = stored.Name
			return refusal
		}
	}
	seconds := 0
	for _, offset := range stored.Offsets {
		if offset.From <= instantOf(last) {
			seconds = offset.Seconds
		}
	}
	refusal.Offset = last.In(time.FixedZone("", seconds)).Format("-07:00")
	// Suggest a zone with a fixed offset, unless the stored one has daylight saving.
	name := fixedZoneName(seconds)
	if fixed, err := time.LoadLocation(name); name != "" && err == nil && stored.agrees(fixed, first, last.AddDate(1, 0, 0)) {
		refusal.Stored = name
	}
	return refusal
}

func describeZone(zone *time.Location, at time.Time) string {
	if zone.String() == unnamedZone {
		return "the machine's, at UTC" + at.In(zone).Format("-07:00")
	}
	return zone.String()
}

// fixedZoneName returns the name of the zone that always has this offset, or "".
func fixedZoneName(seconds int) string {
	switch {
	case seconds == 0:
		return "UTC"
	case seconds%3600 != 0:
		return ""
	default:
		return fmt.Sprintf("Etc/GMT%+d", -seconds/3600) // these names have the opposite sign
	}
}

// slotRange returns the oldest and the newest slot that have a run.
func slotRange(tx *bolt.Tx) (first, last time.Time, found bool) {
	var slots []int64
	index := tx.Bucket(bucketByState)
	for i := range classes {
		newest := descend(index, []byte{byte(i)}, []byte{byte(i + 1)}).key
		if newest == nil {
			continue
		}
		oldest, _ := index.Cursor().Seek([]byte{byte(i)})
		slots = append(slots, int64(binary.BigEndian.Uint64(oldest[1:])), int64(binary.BigEndian.Uint64(newest[1:])))
	}
	if len(slots) == 0 {
		return first, last, false
	}
	return time.Unix(slices.Min(slots), 0), time.Unix(slices.Max(slots), 0), true
}

// checkFormat1Zone works out the zone from the jobs' stored schedules, because format 1 does not
// record it. A schedule names its zone, unless that was the machine's. In that case the only
// evidence is that each job's next slot must be one of its schedule's slots.
func (s *Store) checkFormat1Zone(tx *bolt.Tx, first, last time.Time) error {
	var states []jobStateRecord
	err := tx.Bucket(bucketJobStates).ForEach(func(_, data []byte) error {
		state, err := decode[jobStateRecord](data)
		if state.Next != 0 {
			states = append(states, state)
		}
		return err
	})
	if err != nil || len(states) == 0 {
		return err
	}
	_, name, _ := schedule.ParseIdentity(states[0].Schedule, time.UTC)
	if named, err := time.LoadLocation(name); err == nil && name != "" && name != unnamedZone {
		if stored := recordZone(named, last); !stored.agrees(s.zone, first, last) {
			return s.refuseZone(stored, first, last)
		}
		return nil
	}
	if fitsSchedules(states, s.zone) {
		return nil
	}
	refusal := &ZoneChangedError{Current: describeZone(s.zone, last)}
	const quarterHour = 15 * 60
	for seconds := -11 * 3600; seconds <= 12*3600; seconds += quarterHour {
		if zone := time.FixedZone("", seconds); fitsSchedules(states, zone) {
			if refusal.Offset != "" {
				refusal.Offset = "" // several fit, so none is known
				break
			}
			refusal.Offset = last.In(zone).Format("-07:00")
		}
	}
	return refusal
}

// fitsSchedules reports whether every job's next slot is one that its schedule has in a zone.
func fitsSchedules(states []jobStateRecord, zone *time.Location) bool {
	for _, state := range states {
		next := state.Next.in(zone)
		if cron, _, ok := schedule.ParseIdentity(state.Schedule, zone); ok && !cron.Latest(next).Equal(next) {
			return false
		}
	}
	return true
}
