package configs

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most list items and mapping keys that may be written out.
const (
	maxLength      = 250_000 // in one list or mapping
	maxFileEntries = 2_000_000
	maxEntries     = 10_000_000 // in all the files of a Loader
)

// maxErrors ends the loading of a file that is no config at all, where every entry is an error.
const maxErrors = 1000

// Anchors, variables and for_each multiply a small file. These bound the whole.
const (
	maxRepeated = 10_000_000 // values in all jobs
	maxVisits   = 50_000_000 // values read
	maxText     = 1 << 30    // bytes read
)

// budget is the work that a Loader has done.
type budget struct {
	repeated, visits, text int
	entries, errors        int
	exhausted              bool // from then on every value is absent, and nothing is reported
}

// admit counts a file's entries before it is parsed, and reports whether it may be.
func (n Node) admit(data []byte) bool {
	b := &n.file.loader.budget
	// The parser also takes UTF-16, and reports a text that cannot be decoded.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	size := measure(text)
	b.entries += size.entries
	switch {
	case size.longest > maxLength:
		n.Errorf("this file has a list or mapping of more than %d entries; keep so much data in a table, or split it", maxLength)
		return false
	case size.entries > maxFileEntries:
		n.Errorf("this file has more than %d list items and keys; split it into several files", maxFileEntries)
		return false
	case b.entries > maxEntries:
		n.Errorf("the files up to this one have more than %d list items and keys in all; load fewer of them at once", maxEntries)
		b.exhausted = true
	}
	return !b.exhausted
}

// spend counts work, and reports whether loading may go on.
func (n Node) spend(visits, text int) bool {
	b := &n.file.loader.budget
	b.visits, b.text = b.visits+visits, b.text+text
	if !b.exhausted && (b.visits > maxVisits || b.text > maxText) {
		n.Errorf("anchors, variables and for_each expand the config past %d values or %s of text; repeat less", maxVisits, Size(maxText))
		b.exhausted = true
	}
	return !b.exhausted
}

// Repeat announces that the value will be read so many times, and reports whether it
// may be. What would take minutes and gigabytes is so refused before any of it is built.
func (n Node) Repeat(times int) bool {
	b := &n.file.loader.budget
	if n.Exists() && !b.exhausted {
		if b.repeated += times * n.y.count(); b.repeated > maxRepeated {
			n.Errorf("anchors, defaults and for_each expand the jobs past %d values; repeat less, or split them between services", maxRepeated)
			b.exhausted = true
		}
	}
	return !b.exhausted
}

func (v *value) count() int {
	count := 1
	for i := range v.items {
		count += v.items[i].count()
	}
	return count
}
