package anomaly

import (
	"slices"
	"sort"
	"time"
)

// Loads are kept one by one for twelve weeks, within these numbers, and as days after that.
const (
	fewestLoads = 60
	mostLoads   = 700 // a little over four weeks of hourly ones
	loadsAge    = 12 * week
	daysKept    = 400
	spansKept   = 16
)

type flags uint16

const (
	rewrote  flags = 1 << iota // it replaced the table's rows, or lowered their number
	unsized                    // its size is not known
	unseen                     // it came in a gap: neither its time nor its size means anything
	dateOnly                   // only its day is known
	extra                      // it came outside the timetable
	late                       // it was reported late
	taught                     // a person said that its lateness was expected
	judged                     // it was compared with its band
	flagged                    // and lay outside it
	special                    // the calendar or a backlog explains its size, so it is no baseline
	novel                      // its forecast is in doubt, so its size is learned as it is
	seasonal                   // its forecast could draw on earlier weeks
)

// load is one update of the table, which may have been seen in several parts.
type load struct {
	added, total int64
	at, due      uint32 // when its first part was seen, and the slot that it fills
	span         uint16 // from its first part to its last
	flags        flags

	value               fixed // its size as later forecasts use it, or none
	expected, low, high fixed // as forecast before it came; expected may be none
}

func (l *load) is(f flags) bool { return l.flags&f != 0 }

func (l *load) set(f flags, on bool) {
	if l.flags &^= f; on {
		l.flags |= f
	}
}

func (l *load) end() int64 { return int64(l.at) + int64(l.span) }

// absorb makes a later change a part of this load.
func (l *load) absorb(part load) {
	l.added, l.total = l.added+part.added, part.total
	l.span = uint16(min(part.end()-int64(l.at), 1<<16-1))
	l.flags |= part.flags & (rewrote | unsized | unseen)
}

// loads is in the order of arrival, which is also that of the slots.
type loads []load

// from returns the index of the first load due at t or later.
func (ls loads) from(t int64) int {
	return sort.Search(len(ls), func(i int) bool { return int64(ls[i].due) >= t })
}

// near returns the load that fills the slot at t, give or take, or nil.
func (ls loads) near(t, within int64) *load {
	for i := ls.from(t - within); i < len(ls) && int64(ls[i].due) < t+within; i++ {
		if !ls[i].is(extra) {
			return &ls[i]
		}
	}
	return nil
}

func (m *Model) last() *load { return &m.loads[len(m.loads)-1] }

// size is what completeness is judged by.
func (m *Model) size(l *load) int64 {
	if m.byTotal {
		return l.total
	}
	return max(l.added, 0)
}

func (m *Model) keep(l load) {
	old := m.loads.from(int64(l.due) - loadsAge)
	most := max(mostLoads, int(8*day/max(m.table.every, cycles[0]))) // always a whole week
	old = max(0, min(old, len(m.loads)+1-fewestLoads), len(m.loads)+1-most)
	m.loads = push(m.loads, l, old)
}

// span is a stretch of time.
type span struct{ from, to int64 }

type spans []span

func (s spans) hold(t int64) bool {
	return slices.ContainsFunc(s, func(s span) bool { return s.from <= t && t <= s.to })
}

func (s spans) with(from, to int64) spans {
	if n := len(s) - 1; n >= 0 && from <= s[n].to {
		s[n] = span{min(from, s[n].from), max(to, s[n].to)}
		return s
	}
	return append(tail(s, spansKept-1), span{from, to})
}

// date counts local days from 1970-01-01.
type date int32

func (d date) utc() time.Time { return time.Unix(int64(d)*day, 0).UTC() }

func dateOf(year int, month time.Month, d int) date {
	return date(time.Date(year, month, d, 0, 0, 0, 0, time.UTC).Unix() / day)
}

func (d date) weekend() bool { return mod(int64(d)+3, 7) >= 5 } // the first was a Thursday

func (m *Model) time(t int64) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(t, 0).In(m.zone)
}

// wall is what the zone's clocks show at t.
func (m *Model) wall(t int64) int64 {
	_, offset := time.Unix(t, 0).In(m.zone).Zone()
	return t + int64(offset)
}

func (m *Model) date(t int64) date { return date(m.wall(t) / day) }

// move adds to t by the wall clock, on which a day can have 23 or 25 hours.
func (m *Model) move(t, by int64) int64 {
	if abs(by) <= 2*hour {
		return t + by
	}
	return t + by + (m.wall(t) + by - m.wall(t+by))
}

// dayRecord is what stays of a day's loads. Holidays and month ends are learned from it.
type dayRecord struct {
	rows      int64
	date      uint16
	loads     uint16 // 0 if a load was due and none came
	lift      fixed  // how far the loads were, on average, from an ordinary day's
	lifts     uint8  // how many that average is of
	anomalies uint8
}

type days []dayRecord

func (ds days) search(d date) (int, bool) {
	return slices.BinarySearchFunc(ds, d, func(r dayRecord, d date) int { return int(date(r.date) - d) })
}

// on returns the record of a date, or nil.
func (ds days) on(d date) *dayRecord {
	if i, ok := ds.search(d); ok {
		return &ds[i]
	}
	return nil
}

// touch returns the record of a date, and starts it if the date is a new one.
func (ds *days) touch(d date) *dayRecord {
	if n := len(*ds); n == 0 || date((*ds)[n-1].date) < d {
		old, _ := ds.search(d - daysKept)
		*ds = push(*ds, dayRecord{date: uint16(d)}, old)
	}
	return &(*ds)[len(*ds)-1]
}

// rollUp counts a load into its day.
func (m *Model) rollUp(ds *days, l *load) *dayRecord {
	r := ds.touch(m.date(int64(l.due)))
	if m.byTotal {
		r.rows = 0
	}
	r.rows += m.size(l)
	r.loads = max(r.loads, r.loads+1)
	if l.is(flagged | late) {
		r.anomalies = max(r.anomalies, r.anomalies+1)
	}
	return r
}

func (r *dayRecord) addLift(lift float64) {
	r.lifts = max(r.lifts, r.lifts+1)
	r.lift = fix(r.lift.float() + (lift-r.lift.float())/float64(r.lifts))
}
