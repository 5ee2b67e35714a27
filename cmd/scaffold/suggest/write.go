package suggest

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
)

// File returns a file of jobs, one for each table that was not skipped.
func File(tables []Table, o Options) *draft.File {
	f := &draft.File{Comment: "Suggested from the data of " + o.Now.Format(time.DateOnly) + ". Delete what is not a promise of the table's."}
	for _, t := range tables {
		if t.Skipped != nil {
			f.Comment += "\n" + strings.Join(strings.Fields(t.Name.String()+": "+t.Summary()), " ")
			continue
		}
		job := t.job(t.rules, o)
		job.Name = t.Job
		f.Jobs = append(f.Jobs, job)
	}
	return f
}

func (t *Table) job(rules []rule, o Options) *draft.Job {
	table := &draft.Table{Name: draft.TableName(t.Name), Where: t.where, Dated: t.where != ""}
	for _, r := range rules {
		r.Weak, r.Off = r.standing != holds, r.standing == nearly && !o.Weak
		table.Rules = append(table.Rules, r.Rule)
	}
	return &draft.Job{Schedule: o.Schedule, Source: o.Source.Name(), Tables: []*draft.Table{table}}
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

func nameJobs(tables []Table, taken []string) {
	const longest = 100
	used := map[string]bool{}
	for _, name := range taken {
		used[name] = true
	}
	for i, t := range tables {
		stem := []rune(notInName.ReplaceAllString(t.Name[len(t.Name)-1], "_"))
		base := string(stem[:min(len(stem), longest)]) + "_quality"
		name := base
		for n := 2; used[name]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		tables[i].Job, used[name] = name, true
	}
}
