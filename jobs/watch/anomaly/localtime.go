package anomaly

import "time"

// Inside this package, times are Unix seconds and durations are seconds. The time 0 means "none".
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
)

// date counts local days from 1970-01-01.
type date int32

func dateOf(year int, month time.Month, d int) date {
	return date(time.Date(year, month, d, 0, 0, 0, 0, time.UTC).Unix() / day)
}

func (d date) utc() time.Time { return time.Unix(int64(d)*day, 0).UTC() }

func (d date) weekend() bool { return mod(int64(d)+3, 7) >= 5 } // 1970-01-01 was a Thursday

// localTime does arithmetic in the time zone of a table.
type localTime struct{ zone *time.Location }

func (z localTime) time(t int64) time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.Unix(t, 0).In(z.zone)
}

// wall returns what the zone's clocks show at t, in seconds since 1970.
func (z localTime) wall(t int64) int64 {
	_, offset := time.Unix(t, 0).In(z.zone).Zone()
	return t + int64(offset)
}

func (z localTime) date(t int64) date { return date(z.wall(t) / day) }

func (z localTime) noon(d date) time.Time {
	return time.Date(1970, time.January, 1+int(d), 12, 0, 0, 0, z.zone)
}

// add adds to t by the wall clock, on which a day can have 23 or 25 hours.
func (z localTime) add(t, by int64) int64 {
	if abs(by) <= 2*hour {
		return t + by
	}
	return t + by + (z.wall(t) + by - z.wall(t+by))
}
