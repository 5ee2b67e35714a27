package anomaly

import (
	"slices"
	"sort"
)

type flags uint16

// The flags of a load are stored, so their order must not change.
const (
	rewritten    flags = 1 << iota // it replaced the table's rows, or lowered their number
	unknownSize                    // its size is not known
	inGap                          // it came while the table was not polled, so its time and size are not reliable
	dateOnly                       // only its day is known
	offSchedule                    // it came outside the timetable
	reportedLate                   // it came after an alert that it was late
	expectedLate                   // a person marked its lateness as expected
	judged                         // its size was compared with its normal range
	anomalous                      // its size was outside that range
	exceptional                    // the calendar or a backlog explains its size, so it stays out of the baseline
	uncertain                      // its forecast is unreliable, so its size is learned without a limit
	seasonal                       // its forecast used earlier weeks

	// unmeasured matches the loads whose size says nothing about a normal load.
	unmeasured = unknownSize | inGap | offSchedule
)

// load is one update of the table, which may have been seen in several parts.
type load struct {
	added, total int64
	at           uint32 // when its first part was seen
	due          uint32 // the slot of the timetable that it fills
	span         uint16 // the time from its first part to its last
	flags        flags

	value               logSize // its size as later forecasts use it, or none
	expected, low, high logSize // the forecast and normal range from before it came; expected may be none
}

// is reports whether the load has any of the flags.
func (l *load) is(f flags) bool { return l.flags&f != 0 }

func (l *load) set(f flags, on bool) {
	l.flags &^= f
	if on {
		l.flags |= f
	}
}

func (l *load) end() int64 { return int64(l.at) + int64(l.span) }

// testsForecast reports whether the load's size shows how good its forecast was.
func (l *load) testsForecast() bool { return l.expected != none && !l.is(exceptional|unmeasured) }

// absorb makes a later change a part of this load.
func (l *load) absorb(part load) {
	l.added += part.added
	l.total = part.total
	l.span = uint16(min(part.end()-int64(l.at), 1<<16-1))
	l.flags |= part.flags & (rewritten | unknownSize | inGap)
}

// loads is in the order of arrival, which is also the order of the slots.
type loads []load

// from returns the index of the first load that is due at t or later.
func (ls loads) from(t int64) int {
	return sort.Search(len(ls), func(i int) bool { return int64(ls[i].due) >= t })
}

// near returns the load that fills the slot within a tolerance of t, or nil.
func (ls loads) near(t, tolerance int64) *load {
	for i := ls.from(t - tolerance); i < len(ls) && int64(ls[i].due) < t+tolerance; i++ {
		if !ls[i].is(offSchedule) {
			return &ls[i]
		}
	}
	return nil
}

const daysKept = 400

// dayRecord sums up one day's loads. The effects of holidays and month ends are learned from it.
type dayRecord struct {
	rows  int64
	date  uint16
	loads uint16 // 0 if a load was due and none came
	// lift is how much larger the loads were than on an ordinary day, on average. It is
	// negative if they were smaller.
	lift      logSize
	lifts     uint8 // how many loads went into lift
	anomalies uint8
}

func (r *dayRecord) addLift(lift float64) {
	r.lifts = max(r.lifts, r.lifts+1) // max prevents an overflow
	r.lift = toLogSize(r.lift.float() + (lift-r.lift.float())/float64(r.lifts))
}

// days is sorted by date.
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

// extendTo returns the newest record, after it has added one for d if d is a later date.
func (ds *days) extendTo(d date) *dayRecord {
	if n := len(*ds); n == 0 || date((*ds)[n-1].date) < d {
		old, _ := ds.search(d - daysKept)
		*ds = push(*ds, dayRecord{date: uint16(d)}, old)
	}
	return &(*ds)[len(*ds)-1]
}
