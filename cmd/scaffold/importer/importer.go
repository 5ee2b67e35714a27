// Package importer converts dbt tests, Soda checks and DolphinScheduler workflows into jobs. Each
// rule gives the verdict that the other tool would give, or the Result says how it may differ.
package importer

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Options holds the facts that the other tool's files do not give.
type Options struct {
	Source  string            // the name of the source that the jobs use
	Dialect warehouse.Dialect // of that source; nil if it is not known
	Schema  string            // for the tables whose schema is not known; may be empty
	// Schedule and After start the jobs that wait for no other imported job.
	Schedule string
	After    []string
	Vars     map[string]string // Soda's variables
}

// Result is a file of jobs, with notes for the person who imports it.
type Result struct {
	*draft.File
	Notes []Note

	unit     string // what imported counts, such as "tests"
	imported int
}

// Level says how much a Note matters.
type Level int

// The levels, the most important first.
const (
	LeftOut Level = iota
	Different
	Advice
)

var headings = []string{LeftOut: "Not carried over", Different: "Counts differently", Advice: "To do"}

// Note says why an item was left out or counts differently. Without an Item, it is about the whole import.
type Note struct {
	Level     Level
	Item, Why string
}

const emptyTablesPass = "\nAn empty table passes, as it did there. Remove allow_empty from a table that must have rows."

func (r *Result) note(level Level, item, why string) {
	r.Notes = append(r.Notes, Note{level, item, why})
}

// Report prints the notes. It prints each reason once, followed by all the items that it applies to.
func (r *Result) Report(w io.Writer) {
	slices.SortStableFunc(r.Notes, func(a, b Note) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Why, b.Why)) })
	r.Notes = slices.Compact(r.Notes)
	leftOut := 0
	for i, n := range r.Notes {
		if i == 0 || r.Notes[i-1].Why != n.Why {
			fmt.Fprintf(w, "%s: %s\n", headings[n.Level], n.Why)
		}
		if n.Item != "" {
			fmt.Fprintf(w, "  - %s\n", oneLine(n.Item))
		}
		if n.Level == LeftOut {
			leftOut++
		}
	}
	fmt.Fprintf(w, "Imported %s: %d. Jobs: %d. Not carried over: %d.\n", r.unit, r.imported, len(r.Jobs), leftOut)
}

func oneLine(text string) string { return chat.Clip(strings.Join(strings.Fields(text), " "), 200) }

var notForName = regexp.MustCompile(`[^\pL\pN_.\-]+`)

// validName turns any text into a name for a job or a project, and leaves room for a suffix.
func validName(text string) string {
	name := strings.Trim(notForName.ReplaceAllString(norm.NFC.String(text), "_"), "_")
	return cmp.Or(fmt.Sprintf("%.*s", graph.MaxName-8, strings.TrimLeft(name, ".-")), "unnamed")
}

// applyOptions gives every job its source. The jobs that wait for no other job also get
// Schedule and After.
func (r *Result) applyOptions(o Options) {
	for _, job := range r.Jobs {
		job.Source = o.Source
		if len(job.After) == 0 {
			job.Schedule = o.Schedule
			job.After = mapped(o.After, after)
		}
	}
	if o.Schedule == "" && len(o.After) == 0 && len(r.Jobs) > 0 {
		r.note(Advice, "", "the jobs run only when someone starts them; import with --schedule CRON, or with --after and the job that loads the tables")
	}
}

// addRules adds rules to a job, which has one entry in `tables` for each filter. If the scope names
// no table, the rules belong to the job itself.
func (s scope) addRules(job *draft.Job, rules []draft.Rule) {
	if s.name == "" {
		job.Rules = append(job.Rules, rules...)
		return
	}
	for _, table := range job.Tables {
		if table.Where == s.filter {
			table.Rules = append(table.Rules, rules...)
			return
		}
	}
	job.Tables = append(job.Tables, &draft.Table{Name: s.name, Where: s.filter, AllowEmpty: true, Rules: rules})
}

func after(job string) draft.After { return draft.After{Job: job} }

// sortJobs puts each job after the jobs that it waits for. It removes the dependencies that would close a cycle.
func (r *Result) sortJobs() {
	var sorted []*draft.Job
	visiting := map[*draft.Job]bool{} // false for a job that is finished
	// visit reports whether the job is already being visited, which means that there is a cycle.
	var visit func(*draft.Job) bool
	visit = func(job *draft.Job) bool {
		if cycle, seen := visiting[job]; seen {
			return cycle
		}
		visiting[job] = true
		job.After = slices.DeleteFunc(job.After, func(a draft.After) bool {
			cycle := a.Offset == "" && visit(r.Job(a.Job))
			if cycle {
				r.note(LeftOut, job.Name+" after "+a.Job, "the jobs would wait for each other")
			}
			return cycle
		})
		visiting[job] = false
		sorted = append(sorted, job)
		return false
	}
	for _, job := range r.Jobs {
		visit(job)
	}
	r.Jobs = sorted
}
