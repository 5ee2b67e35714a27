package anomaly

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// formatVersion is the first byte of a stored model.
const formatVersion = 1

// causes gives each cause its stored number.
var causes = []Cause{"", Late, Thin, Surplus, Shrunk, Empty}

var errDamaged = errors.New("the stored baseline is damaged")

// Encode returns the model in its stored form.
func (m *Model) Encode() []byte {
	c := codec{data: append(make([]byte, 0, 256+16*len(m.history.loads)+10*len(m.history.days)), formatVersion)}
	m.code(&c)
	return c.data
}

// Decode reads what Encode wrote, and keeps no reference to data.
func Decode(data []byte, zone *time.Location) (*Model, error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	if data[0] != formatVersion {
		return nil, fmt.Errorf("the stored baseline has format %d, and this release reads format %d", data[0], formatVersion)
	}
	m := New(zone)
	c := codec{data: data[1:], reading: true}
	m.code(&c)
	if c.failed || len(c.data) > 0 || !m.valid() {
		return nil, errDamaged
	}
	return m, nil
}

// valid checks the values that the model divides by, loops over or uses as indexes.
func (m *Model) valid() bool {
	t := m.history.timetable
	if len(m.history.loads) == 0 {
		noAnomalies := m.freshness.anomaly.Cause == "" && m.completeness.anomaly.Cause == ""
		return noAnomalies && m.history.updates == 0 && m.freshness.deadline == 0 && m.completeness.judgeAt == 0 && t.cycle == 0
	}
	return t.every >= minute && (t.cycle == 0 || t.cycle >= cycles[0] && t.early > 0 && len(t.phases) > 0)
}

// code lists the stored fields once, for both writing and reading. Their order is the format.
func (m *Model) code(c *codec) {
	h := &m.history
	t := &h.timetable
	f := &m.freshness
	size := &m.completeness
	v := &size.volume
	c.bools(&m.started, &h.byTotal, &f.excusing, &t.byDate)
	numbers(c, &size.rows, &h.updates, &f.due, &f.deadline, &h.pace, &t.every, &t.cycle, &t.slack, &t.early)
	numbers(c, &size.judgeAt, &v.backlog, &v.backlogUntil, &v.oldUntil, &v.allowedUntil, &size.emptySince, &size.emptyUntil, &size.usualEmpty)
	numbers(c, &v.ordinary, &v.sigma, &v.oldLevel, &v.allowed, &size.allowedLoss)
	for i := range forecasters {
		bits := math.Float32bits(v.forecast.errors[i])
		numbers(c, &bits)
		v.forecast.errors[i] = math.Float32frombits(bits)
		numbers(c, &v.forecast.tries[i])
		numbers(c, &v.forecast.guesses[i])
	}
	f.anomaly.code(c, h.localTime)
	size.anomaly.code(c, h.localTime)
	if c.reading {
		f.anomaly.Kind = Freshness
		f.anomaly.DateOnly = t.byDate
		size.anomaly.Kind = Completeness
	}
	list(c, &t.phases, func(phase, _ *int64) { numbers(c, phase) })
	for _, ps := range []*periods{&f.ignored, &f.excused} {
		list(c, ps, func(p, _ *period) { numbers(c, &p.from, &p.to) })
	}
	list(c, &h.loads, func(l, before *load) {
		numbers(c, &l.added)
		offset(c, &l.total, before.total+l.added)
		offset(c, &l.due, before.due+uint32(t.every))
		offset(c, &l.at, l.due)
		numbers(c, &l.span)
		offset(c, &l.flags, before.flags)
		offset(c, &l.expected, before.expected)
		offset(c, &l.value, l.expected)
		offset(c, &l.low, l.expected+before.low-before.expected)
		offset(c, &l.high, l.expected+before.high-before.expected)
	})
	list(c, &h.days, func(r, before *dayRecord) {
		offset(c, &r.date, before.date)
		offset(c, &r.rows, before.rows)
		numbers(c, &r.loads)
		numbers(c, &r.lift)
		numbers(c, &r.lifts, &r.anomalies)
	})
}

func (a *trackedAnomaly) code(c *codec, local localTime) {
	cause := slices.Index(causes, a.Cause)
	numbers(c, &cause)
	if cause < 0 || cause >= len(causes) {
		c.failed = true
		return
	}
	a.Cause = causes[cause]
	c.bools(&a.open, &a.Total)
	for _, t := range []*time.Time{&a.At, &a.Due, &a.Deadline, &a.LastLoad} {
		var seconds int64
		if !t.IsZero() {
			seconds = t.Unix()
		}
		numbers(c, &seconds)
		*t = local.time(seconds)
	}
	numbers(c, &a.Seen, &a.Expected, &a.Low, &a.High)
}

// codec writes or reads varints.
type codec struct {
	data            []byte
	reading, failed bool
}

type integer interface {
	~int | ~int16 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

// offset codes a number as its distance from a good guess, which takes fewer bytes.
func offset[T integer](c *codec, v *T, guess T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*v)-int64(guess))
		return
	}
	distance, n := binary.Varint(c.data)
	if n <= 0 {
		c.failed = true
		return
	}
	*v = T(int64(guess) + distance)
	c.data = c.data[n:]
}

func numbers[T integer](c *codec, values ...*T) {
	for _, v := range values {
		offset(c, v, 0)
	}
}

func (c *codec) bools(values ...*bool) {
	bits := 0
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	numbers(c, &bits)
	for i, v := range values {
		*v = bits&(1<<i) != 0
	}
}

// list codes a length, and then each entry. The function also gets the previous entry.
func list[S ~[]T, T any](c *codec, entries *S, code func(entry, before *T)) {
	n := len(*entries)
	numbers(c, &n)
	if c.reading {
		c.failed = c.failed || n < 0 || n > len(c.data)
		if c.failed || n == 0 {
			return
		}
		*entries = make(S, n)
	}
	before := new(T)
	for i := range *entries {
		code(&(*entries)[i], before)
		before = &(*entries)[i]
	}
}
