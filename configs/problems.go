package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Problem is one thing wrong with a config.
type Problem struct {
	File    string
	Line    int
	Message string
	Warning bool // the config still works
}

func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	if p.Warning {
		return place + ": warning: " + p.Message
	}
	return place + ": " + p.Message
}

// Problems is an error that prints one problem a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Errorf reports a problem at this node. The message should say how to fix it.
func (n Node) Errorf(format string, args ...any) { n.report(false, fmt.Sprintf(format, args...)) }

// Warnf reports something that does not stop the config from loading.
func (n Node) Warnf(format string, args ...any) { n.report(true, fmt.Sprintf(format, args...)) }

func (n Node) report(warning bool, message string) {
	l := n.file.loader
	if l.describing {
		return
	}
	if !warning {
		l.errors++
	}
	p := Problem{File: n.file.name, Line: n.line, Message: message, Warning: warning}
	// With anchors, defaults and for_each, the same line is read many times.
	if l.seen[p] || l.budget.exhausted {
		return
	}
	if !warning {
		l.budget.errors++
	}
	if l.budget.errors > maxErrors {
		p.Message = fmt.Sprintf("reading stopped after %d errors; fix those first", maxErrors)
		l.budget.exhausted = true
	}
	l.seen[p] = true
	l.problems = append(l.problems, p)
}

// Unknown reports a name that is none of the known ones, and suggests the nearest.
func (n Node) Unknown(what, name string, known []string) {
	const listed = 24
	if n.file.loader.budget.exhausted {
		return // nothing more is reported, and finding the nearest name is slow
	}
	if s := n.shape(); s != nil && len(known) > 1 {
		s.examples = slices.Sorted(slices.Values(known))
	}
	key, value, _ := strings.Cut(name, ":")
	switch near, ok := Nearest(name, known); {
	case what == "key" && value != "": // the value is not printed, because it may be a secret
		n.Errorf("put a space after the colon of %q", key)
	case ok:
		n.Errorf("unknown %s %q; did you mean %q?", what, name, near)
	case what == "key" && strings.ContainsAny(name, " ()'"):
		n.Errorf("unknown key %q; a key needs a colon and a space after it, and between braces a value that holds a comma needs quotes", name)
	case len(known) == 0:
		n.Errorf("unknown %s %q; none is defined", what, name)
	case len(known) <= listed:
		n.Errorf("unknown %s %q; use one of: %s", what, name, strings.Join(slices.Sorted(slices.Values(known)), ", "))
	default:
		n.Errorf("unknown %s %q; define it or correct the name", what, name)
	}
}

// Err returns every error found so far, in file order, or nil.
func (l *Loader) Err() error {
	if errs := l.sorted(false); len(errs) > 0 {
		return errs
	}
	return nil
}

// Warnings returns every warning found so far.
func (l *Loader) Warnings() Problems { return l.sorted(true) }

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")

func (l *Loader) sorted(warnings bool) Problems {
	ps := slices.DeleteFunc(slices.Clone(l.problems), func(p Problem) bool { return p.Warning != warnings })
	for i, p := range ps {
		// Redact here, because only now are all the secrets known. A quoted name or value may hold
		// line breaks.
		ps[i].Message = lineBreaks.Replace(l.secrets.Redact(p.Message))
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return ps
}

// Nearest returns the known name that a typo most likely meant.
func Nearest(name string, known []string) (string, bool) {
	name = strings.ToLower(name)
	length := utf8.RuneCountInString(name)
	if length > 256 { // too long to be a name, and the edit distance takes quadratic time
		return "", false
	}
	best := ""
	least := min(max(length/3, 1)+1, length-1, 4) + 1
	for _, k := range known {
		if gap := utf8.RuneCountInString(k) - length; gap > least || -gap > least {
			continue
		}
		if d := levenshtein.ComputeDistance(name, strings.ToLower(k)); d < least || d == least && best != "" && k < best {
			best, least = k, d
		}
	}
	return best, best != ""
}
