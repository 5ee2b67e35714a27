package spool

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Pairing says what becomes of several records of the left side that have one key, as 1 and '1'
// do in SQLite, or the texts 1.5 and 1.50 against a number.
type Pairing int

// The ways to pair such records.
const (
	OneToOne  Pairing = iota // each needs a record of its own on the right side
	ManyToOne                // they share one
)

// Match walks two finished spools in step, and calls f with the records of each key. The record
// that a side lacks is nil. It stops early if f returns false.
func Match(ctx context.Context, leftSpool, rightSpool *Spool, p Pairing, f func(left, right *Record) bool) error {
	left, right := leftSpool.cursor(), rightSpool.cursor()
	for more := true; more && ctx.Err() == nil; {
		switch l, r := left.peek(), right.peek(); {
		case left.err != nil || right.err != nil || l == nil && r == nil:
			return errors.Join(left.err, right.err)
		case r == nil || l != nil && l.Key < r.Key:
			more = f(l, nil)
			left.skip()
		case l == nil || r.Key < l.Key:
			more = f(nil, r)
			right.skip()
		default:
			more = f(l, r)
			left.skip()
			if next := left.peek(); p == OneToOne || next == nil || next.Key != l.Key {
				right.skip()
			}
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("compare the two sides: %w", context.Cause(ctx))
	}
	return nil
}

// cursor merges the sorted runs of a spool.
type cursor struct {
	heads []head // of the runs that have records left, sorted by key
	err   error
}

// head is the next record of a run.
type head struct {
	*Record
	rest *bufio.Reader
}

func (s *Spool) cursor() *cursor {
	c := &cursor{}
	for _, run := range s.runs {
		c.advance(bufio.NewReader(io.NewSectionReader(run, 0, run.Size())))
	}
	return c
}

// peek returns the record with the least key that is left, or nil.
func (c *cursor) peek() *Record {
	if len(c.heads) == 0 {
		return nil
	}
	return c.heads[0].Record
}

// skip moves past the record that peek returned.
func (c *cursor) skip() {
	run := c.heads[0].rest
	c.heads = slices.Delete(c.heads, 0, 1)
	c.advance(run)
}

// advance reads the next record of a run, if it has one, and puts it among the heads.
func (c *cursor) advance(run *bufio.Reader) {
	key, err := readText(run)
	if errors.Is(err, io.EOF) {
		return
	}
	data, dataErr := readText(run)
	if err := cmp.Or(err, dataErr); err != nil {
		c.err = fmt.Errorf("read the keys back: %w", err)
		return
	}
	r := &Record{Key: string(key)}
	for len(data) > 0 {
		size, width := binary.Uvarint(data[1:])
		end := 1 + width + int(size) //nolint:gosec // Add wrote it from an int
		r.Values = append(r.Values, warehouse.NewValue(warehouse.Class(data[0]), string(data[1+width:end])))
		data = data[end:]
	}
	i, _ := slices.BinarySearchFunc(c.heads, r.Key, func(h head, key string) int { return strings.Compare(h.Key, key) })
	c.heads = slices.Insert(c.heads, i, head{r, run})
}

func readText(r *bufio.Reader) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	text := make([]byte, size)
	_, err = io.ReadFull(r, text)
	return text, err
}
