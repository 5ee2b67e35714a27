// Package spool sorts any number of records by key in bounded memory, and matches two sorted sets
// of records. Rules use it to compare tables that no engine can join.
package spool

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	pendingBytes   = 4 << 20  // the most that is kept in memory while records are added
	restingBytes   = 64 << 10 // the most that a finished spool keeps in memory
	recordOverhead = 48
)

// Record is a key and its values.
type Record struct {
	Key    string
	Values []warehouse.Value
}

// Set owns some spools, so that they can be closed together. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	spools []*Spool
}

// New returns an empty spool.
func (set *Set) New() *Spool {
	set.mu.Lock()
	defer set.mu.Unlock()
	s := &Spool{}
	set.spools = append(set.spools, s)
	return s
}

// Close removes the spools' temporary files. None of the spools may be in use.
func (set *Set) Close() {
	for _, s := range set.spools {
		if s.file != nil {
			s.file.Close()
			os.Remove(s.file.Name()) // for systems that cannot remove an open file
		}
	}
	set.spools = nil
}

// Spool holds records. When they outgrow memory, it writes them to a temporary file in sorted runs.
type Spool struct {
	pending []encoded
	size    int // of pending, in bytes
	records int
	file    *os.File
	runs    []*io.SectionReader
}

type encoded struct{ key, values string }

// Add adds a record. It does not keep the slice of values.
func (s *Spool) Add(key string, values []warehouse.Value) error {
	var data []byte
	for _, v := range values {
		data = appendText(append(data, byte(v.Class)), v.Raw())
	}
	s.pending = append(s.pending, encoded{key, string(data)})
	s.records++
	s.size += len(key) + len(data) + recordOverhead
	if s.size > pendingBytes {
		return s.spill()
	}
	return nil
}

// Finish must be called after the last Add, before the spool is read.
func (s *Spool) Finish() (err error) {
	if s.size > restingBytes {
		err = s.spill()
	} else {
		var run bytes.Buffer
		err = s.writeRun(&run)
		s.runs = append(s.runs, io.NewSectionReader(bytes.NewReader(run.Bytes()), 0, int64(run.Len())))
	}
	s.pending = nil
	return err
}

func (s *Spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sluice-keys-"); err != nil {
			return fmt.Errorf("make room for the keys: %w", err)
		}
		os.Remove(s.file.Name()) // keys are not masked, so not even a crash may leave them behind
	}
	start, startErr := s.file.Seek(0, io.SeekCurrent)
	writeErr := s.writeRun(s.file)
	end, endErr := s.file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(startErr, writeErr, endErr); err != nil {
		return fmt.Errorf("make room for the keys: %w", err)
	}
	s.runs = append(s.runs, io.NewSectionReader(s.file, start, end-start))
	return nil
}

// writeRun sorts the pending records and moves them to a writer.
func (s *Spool) writeRun(to io.Writer) error {
	slices.SortFunc(s.pending, func(a, b encoded) int { return strings.Compare(a.key, b.key) })
	w := bufio.NewWriter(to)
	for _, r := range s.pending {
		_, _ = w.Write(appendText(appendText(w.AvailableBuffer(), r.key), r.values)) // Flush reports an error
	}
	s.pending, s.size = s.pending[:0], 0
	return w.Flush()
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// Only returns the spool's record if it has exactly one, and otherwise nil.
func (s *Spool) Only() *Record {
	if s.records != 1 {
		return nil
	}
	return s.cursor().peek()
}
