package anomaly

import "slices"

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
