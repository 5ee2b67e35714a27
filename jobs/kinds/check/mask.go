package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// withholdUnmasked takes back the rows of each table whose `mask` lists a name that
// none of the tables it applies to has. The verdicts stand.
func (r *run) withholdUnmasked() {
	unknown := map[string]bool{}
	for _, t := range r.tables {
		for _, name := range t.group.details.Mask {
			unknown[strings.ToLower(name)] = true
		}
	}
	if len(unknown) == 0 {
		return
	}
	for _, t := range r.tables {
		unmatched := t.group.details.Unmatched(t.columnNames())
		for _, name := range t.group.details.Mask {
			if !slices.Contains(unmatched, name) {
				delete(unknown, strings.ToLower(name))
			}
		}
	}
	for i, t := range r.tables {
		names := slices.DeleteFunc(slices.Clone(t.group.details.Mask), func(name string) bool { return !unknown[strings.ToLower(name)] })
		for j := range r.results[i] {
			if result := &r.results[i][j]; len(names) > 0 && (result.File != "" || !result.Cluster.IsZero() || t.evaluations[j].offenders != nil) {
				result.Problem = t.evaluations[j].describeProblem(false)
				r.withhold(result, names)
			}
		}
	}
}

func (r *run) withhold(result *jobs.RuleResult, names []string) {
	if result.File != "" {
		os.Remove(filepath.Join(r.attempt.Dir, result.File))
	}
	result.File, result.FileRows, result.Cluster = "", 0, locale.Text{}
	result.Note = joined(result.Note, locale.New("check:rows_withheld", "columns", strings.Join(names, ", ")))
}

// columnNames lists what `mask` may mean: the columns of the table and of its rules'
// rows, and whatever their SQL names.
func (t *table) columnNames() []string {
	names := mapped(t.Columns, nameOf)
	for _, e := range t.evaluations {
		names = slices.Concat(names, mapped(e.shows, nameOf), t.run.source.Dialect().Syntax().Words(e.userSQL()))
	}
	return names
}

// learnColumns asks what a query's * stands for, if `mask` may mean one of those.
func (e *evaluation) learnColumns(ctx context.Context, s warehouse.Session, query string) error {
	if !strings.Contains(query, "*") || len(e.group.details.Unmatched(mapped(e.Columns, nameOf))) == 0 {
		return nil
	}
	err := s.Query(ctx, "SELECT * FROM ("+query+") sluice_bad WHERE "+noRows, func(rows warehouse.Rows) error {
		e.shows = rows.Columns()
		return nil
	})
	if fatal(ctx, err) {
		return err
	}
	return nil // the count says what is wrong with the query
}
