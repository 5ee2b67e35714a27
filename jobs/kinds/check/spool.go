package check

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

const (
	spoolBytes     = 4 << 20  // of records in memory while they are added
	restingBytes   = 64 << 10 // a finished spool keeps no more than this in memory
	recordOverhead = 48
)

// record is a key and what goes with it.
type record struct{ key, value string }

// spool sorts any number of records by key in bounded memory, through a temporary file.
type spool struct {
	pending []record
	size    int
	file    *os.File
	ends    []int64 // of the sorted runs in the file
}

func (s *spool) add(r record) error {
	s.pending = append(s.pending, r)
	if s.size += len(r.key) + len(r.value) + recordOverhead; s.size > spoolBytes {
		return s.spill()
	}
	return nil
}

// finish ends the adding.
func (s *spool) finish() error {
	if s.size <= restingBytes {
		s.sort()
		s.pending = slices.Clone(s.pending)
		return nil
	}
	err := s.spill()
	s.pending = nil
	return err
}

func (s *spool) sort() {
	slices.SortFunc(s.pending, func(a, b record) int { return strings.Compare(a.key, b.key) })
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sluice-keys-"); err != nil {
			return fmt.Errorf("make room for the keys: %w", err)
		}
		os.Remove(s.file.Name()) // keys are not masked, so not even a crash may leave them behind
	}
	s.sort()
	w := bufio.NewWriter(s.file)
	for _, r := range s.pending {
		_, _ = w.Write(appendText(appendText(w.AvailableBuffer(), r.key), r.value)) // Flush reports it
	}
	if err := w.Flush(); err != nil {
		return fmt.Errorf("make room for the keys: %w", err)
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.ends, s.pending, s.size = append(s.ends, end), s.pending[:0], 0
	return err
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name()) // where an open file cannot be removed
	}
}

// cursor reads a finished spool in order. It is a heap of the runs that have records left.
type cursor struct {
	runs []*sortedRun
	err  error
}

type sortedRun struct {
	head   record
	memory []record
	reader *bufio.Reader // nil for the run in memory
}

func (s *spool) cursor() *cursor {
	c := &cursor{}
	runs, start := []*sortedRun{{memory: s.pending}}, int64(0)
	for _, end := range s.ends {
		runs, start = append(runs, &sortedRun{reader: bufio.NewReader(io.NewSectionReader(s.file, start, end-start))}), end
	}
	c.runs = slices.DeleteFunc(runs, func(r *sortedRun) bool { return !c.advance(r) })
	heap.Init(c)
	return c
}

// peek returns the least record that is left.
func (c *cursor) peek() (record, bool) {
	if len(c.runs) == 0 || c.err != nil {
		return record{}, false
	}
	return c.runs[0].head, true
}

// skip moves past what peek returned.
func (c *cursor) skip() {
	if c.advance(c.runs[0]) {
		heap.Fix(c, 0)
	} else {
		heap.Pop(c)
	}
}

func (c *cursor) advance(r *sortedRun) bool {
	if r.reader == nil {
		if len(r.memory) == 0 {
			return false
		}
		r.head, r.memory = r.memory[0], r.memory[1:]
		return true
	}
	var err error
	if r.head.key, err = readText(r.reader); errors.Is(err, io.EOF) {
		return false
	}
	if err == nil {
		r.head.value, err = readText(r.reader)
	}
	if err != nil {
		c.err = fmt.Errorf("read the keys back: %w", err)
	}
	return err == nil
}

func readText(r *bufio.Reader) (string, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return "", err
	}
	text := make([]byte, size)
	_, err = io.ReadFull(r, text)
	return string(text), err
}

func (c *cursor) Len() int           { return len(c.runs) }
func (c *cursor) Less(i, j int) bool { return c.runs[i].head.key < c.runs[j].head.key }
func (c *cursor) Swap(i, j int)      { c.runs[i], c.runs[j] = c.runs[j], c.runs[i] }
func (c *cursor) Push(run any)       { c.runs = append(c.runs, run.(*sortedRun)) }

func (c *cursor) Pop() any {
	last := c.runs[len(c.runs)-1]
	c.runs = c.runs[:len(c.runs)-1]
	return last
}
