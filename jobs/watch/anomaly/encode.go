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
	c := codec{data: append(make([]byte, 0, 256+16*len(m.loads)+10*len(m.days)), formatVersion)}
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
	m, c := New(zone), codec{data: data[1:], reading: true}
	if m.code(&c); c.failed || len(c.data) > 0 || !m.sound() {
		return nil, errDamaged
	}
	return m, nil
}

// sound checks what the model divides by, loops over and indexes with.
func (m *Model) sound() bool {
	t := m.table
	if len(m.loads) == 0 {
		return m.updates == 0 && m.deadline == 0 && m.judgeAt == 0 && m.misfit.cause == "" && m.lateness.cause == "" && t.cycle == 0
	}
	return t.every >= minute && (t.cycle == 0 || t.cycle >= cycles[0] && t.early > 0 && len(t.phases) > 0)
}

// code lists the stored fields once, for both directions.
func (m *Model) code(c *codec) {
	c.bools(&m.started, &m.byTotal, &m.excusing, &m.table.byDate)
	numbers(c, &m.rows, &m.updates, &m.due, &m.deadline, &m.pace, &m.table.every, &m.table.cycle, &m.table.slack, &m.table.early,
		&m.judgeAt, &m.owed, &m.owedUntil, &m.formerUntil, &m.lessonUntil, &m.emptied, &m.emptyUntil, &m.usualEmpty)
	numbers(c, &m.ordinary, &m.sigma, &m.former, &m.lesson, &m.allowedLoss)
	for i := range forecasters {
		bits := math.Float32bits(m.skill.errors[i])
		numbers(c, &bits)
		m.skill.errors[i] = math.Float32frombits(bits)
		numbers(c, &m.skill.tries[i])
		numbers(c, &m.guesses[i])
	}
	m.lateness.code(c)
	m.misfit.code(c)
	list(c, &m.table.phases, func(phase, _ *int64) { numbers(c, phase) })
	for _, s := range []*spans{&m.blind, &m.excused} {
		list(c, s, func(s, _ *span) { numbers(c, &s.from, &s.to) })
	}
	list(c, &m.loads, func(l, before *load) {
		numbers(c, &l.added)
		offset(c, &l.total, before.total+l.added)
		offset(c, &l.due, before.due+uint32(m.table.every))
		offset(c, &l.at, l.due)
		numbers(c, &l.span)
		offset(c, &l.flags, before.flags)
		offset(c, &l.expected, before.expected)
		offset(c, &l.value, l.expected)
		offset(c, &l.low, l.expected+before.low-before.expected)
		offset(c, &l.high, l.expected+before.high-before.expected)
	})
	list(c, &m.days, func(r, before *dayRecord) {
		offset(c, &r.date, before.date)
		offset(c, &r.rows, before.rows)
		numbers(c, &r.loads)
		numbers(c, &r.lift)
		numbers(c, &r.lifts, &r.anomalies)
	})
}

func (i *incident) code(c *codec) {
	cause := slices.Index(causes, i.cause)
	if numbers(c, &cause); cause < 0 || cause >= len(causes) {
		c.failed = true
		return
	}
	i.cause = causes[cause]
	c.bools(&i.open, &i.total)
	numbers(c, &i.at, &i.due, &i.deadline, &i.lastLoad, &i.seen, &i.expected, &i.low, &i.high)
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
	*v, c.data = T(int64(guess)+distance), c.data[n:]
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

// list codes a length, and then each entry beside the one before it.
func list[S ~[]T, T any](c *codec, entries *S, code func(entry, before *T)) {
	n := len(*entries)
	if numbers(c, &n); c.reading {
		if c.failed = c.failed || n < 0 || n > len(c.data); c.failed || n == 0 {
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
