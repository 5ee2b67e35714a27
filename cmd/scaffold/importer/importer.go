// Package importer turns the config of dbt, Soda and DolphinScheduler into jobs. A rule
// gives the verdict that the other tool would, or the Result says how it may not.
package importer

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Options is what the other tool's files do not say.
type Options struct {
	Source  string            // the name of the source that the jobs use
	Dialect warehouse.Dialect // of that source; nil if it is not known
	Schema  string            // of tables whose own is not known; may be empty
	// Schedule and After start the jobs that wait for no other imported one.
	Schedule string
	After    []string
	Vars     map[string]string // Soda's variables
}

// Result is a config, and what must be said about it.
type Result struct {
	draft.File
	Notes []Note

	what    string // what is counted, such as "tests"
	carried int
	taken   map[string]bool
}

// Level is how much a Note matters.
type Level int

// The levels, worst first.
const (
	LeftOut Level = iota
	Different
	Advice
)

// Note says why something was left out or counts differently. Without an Item it is about all.
type Note struct {
	Level     Level
	Item, Why string
}

func newResult(what, comment string) *Result {
	return &Result{File: draft.File{Comment: comment}, what: what, taken: map[string]bool{}}
}

func (r *Result) note(level Level, item, why string) {
	r.Notes = append(r.Notes, Note{level, item, why})
}

// Report prints the notes, each reason once with all that it is about.
func (r *Result) Report(w io.Writer) {
	notes := slices.Clone(r.Notes)
	slices.SortStableFunc(notes, func(a, b Note) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Why, b.Why)) })
	notes = slices.Compact(notes)
	headings := map[Level]string{LeftOut: "Not carried over", Different: "Counts differently", Advice: "To do"}
	leftOut := 0
	for i, n := range notes {
		if i == 0 || notes[i-1].Why != n.Why {
			fmt.Fprintf(w, "%s: %s\n", headings[n.Level], n.Why)
		}
		if n.Item != "" {
			fmt.Fprintf(w, "  - %s\n", oneLine(n.Item))
		}
		if n.Level == LeftOut {
			leftOut++
		}
	}
	fmt.Fprintf(w, "Imported %s: %d. Jobs: %d. Not carried over: %d.\n", r.what, r.carried, len(r.Jobs), leftOut)
}

func oneLine(text string) string {
	const most = 200
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

var notForName = regexp.MustCompile(`[^\pL\pN_.\-]+`)

// validName makes a name for a job or project of any text, with room for a suffix.
func validName(text string) string {
	runes := []rune(strings.TrimLeft(strings.Trim(notForName.ReplaceAllString(norm.NFC.String(text), "_"), "_"), ".-"))
	return cmp.Or(string(runes[:min(len(runes), graph.MaxName-8)]), "unnamed")
}

// jobName returns a valid name that no other job has.
func (r *Result) jobName(text string) string {
	base := validName(text)
	name := base
	for i := 2; r.taken[name]; i++ {
		name = fmt.Sprintf("%s_%d", base, i)
	}
	r.taken[name] = true
	return name
}

func (r *Result) reserve(o Options) {
	for _, name := range o.After {
		r.taken[name] = true
	}
}

// start gives the jobs that wait for no other what the options say.
func (r *Result) start(o Options) {
	for _, job := range r.Jobs {
		if job.Source = o.Source; len(job.After) > 0 {
			continue
		}
		job.Schedule = o.Schedule
		for _, name := range o.After {
			job.After = append(job.After, draft.After{Job: name})
		}
	}
	if o.Schedule == "" && len(o.After) == 0 && len(r.Jobs) > 0 {
		r.note(Advice, "", "the jobs run only when asked; import with --schedule CRON, or --after the job that loads the tables")
	}
}

// order lists each job after those that it waits for, and cuts what closes a circle.
func (r *Result) order(byName map[string]*draft.Job) {
	var ordered []*draft.Job
	open := map[*draft.Job]bool{}
	var visit func(*draft.Job)
	visit = func(job *draft.Job) {
		if _, seen := open[job]; seen {
			return
		}
		open[job] = true
		job.After = slices.DeleteFunc(job.After, func(a draft.After) bool {
			if a.Offset != "" {
				return false
			}
			if visit(byName[a.Job]); open[byName[a.Job]] {
				r.note(LeftOut, job.Name+" after "+a.Job, "the jobs would wait for each other")
			}
			return open[byName[a.Job]]
		})
		open[job], ordered = false, append(ordered, job)
	}
	for _, job := range r.Jobs {
		visit(job)
	}
	r.Jobs = ordered
}
