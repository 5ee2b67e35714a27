package configs

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on the list items and mapping keys that are written in the files.
const (
	maxLength      = 250_000 // in one list or mapping
	maxFileEntries = 2_000_000
	maxEntries     = 10_000_000 // in all the files of a Loader
)

// maxErrors stops the loading of a file that is not a config at all, where every entry is an error.
const maxErrors = 1000

// Anchors, variables and for_each can expand a small file into a huge config. These limit the
// result.
const (
	maxRepeated = 10_000_000 // values in all jobs
	maxVisits   = 50_000_000 // values read
	maxText     = 1 << 30    // bytes read
)

// budget counts the work that a Loader has done.
type budget struct {
	repeated, visits, text int
	entries, errors        int
	exhausted              bool // once set, every value reads as absent and no more problems are reported
}

// admit counts a file's entries, and reports whether the file is small enough to parse.
func (n Node) admit(data []byte) bool {
	b := &n.file.loader.budget
	// The YAML parser also accepts UTF-16, and it reports any text that cannot be decoded.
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
	b.visits += visits
	b.text += text
	if !b.exhausted && (b.visits > maxVisits || b.text > maxText) {
		n.Errorf("anchors, variables and for_each expand the config past %d values or %s of text; repeat less", maxVisits, Size(maxText))
		b.exhausted = true
	}
	return !b.exhausted
}

// Repeat announces that the value will be read the given number of times, and reports whether that
// is within the limits. This refuses a config that would take minutes and gigabytes before any of
// it is built.
func (n Node) Repeat(times int) bool {
	b := &n.file.loader.budget
	if n.Exists() && !b.exhausted {
		b.repeated += times * n.y.count()
		if b.repeated > maxRepeated {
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
