// Package suggest proposes quality rules for a table. It reads a sample of limited size, guesses
// rules from the sample and the columns' names, and keeps the rules that the whole table passes.
package suggest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/iter"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Options says which database to read, and how to write the result.
type Options struct {
	Source  warehouse.Source
	Secrets *configs.Secrets
	Now     time.Time     // in the service's zone
	Timeout time.Duration // for one table's sample, and again for testing its rules
	// Weak keeps the rules that a few rows break as weak rules. Otherwise, they become comments.
	Weak     bool
	Schedule string
	Taken    []string                              // the names of the config's jobs
	Progress func(done, total int, summary string) // called for one table at a time
}

// profiler suggests rules for the tables of one schema.
type profiler struct {
	Options
	exit   mask.Exit
	schema warehouse.Name
	all    []string // the schema's tables
	chosen []string // the tables to suggest rules for
}

// suggestion is the result for one table.
type suggestion struct {
	draft.Table
	summary string
	skipped bool
}

var notInName = regexp.MustCompile(`[^\pL\pN_]+`)

// Jobs returns one job for the table of this name, or else for each table in the schema of this
// name. An empty name means the account's default schema. The file's comment lists the tables that were skipped.
func Jobs(ctx context.Context, name warehouse.Name, o Options) (*draft.File, error) {
	p := &profiler{Options: o, exit: mask.NewExit(o.Secrets.Redact)}
	if err := p.listTables(ctx, name); err != nil {
		return nil, p.exit.Error(err)
	}
	var mu sync.Mutex
	done := 0
	suggestions := iter.Mapper[string, suggestion]{MaxGoroutines: o.Source.MaxQueries()}.Map(p.chosen, func(table *string) (s suggestion) {
		summary, err := p.suggest(ctx, *table, &s.Table)
		if err != nil {
			s.skipped = true
			summary = "skipped: " + p.exit.Error(err).Error()
		}
		s.summary = p.nameOf(*table).String() + ": " + summary
		mu.Lock()
		defer mu.Unlock()
		done++
		if ctx.Err() == nil {
			o.Progress(done, len(p.chosen), s.summary)
		}
		return s
	})
	f := draft.New("Suggested from the data as it was on "+o.Now.Format(time.DateOnly)+". Delete the rules that do not always have to hold.", o.Taken)
	for i, s := range suggestions {
		if s.skipped {
			f.Comment += "\n" + strings.Join(strings.Fields(s.summary), " ")
		} else {
			p.addJob(f, fmt.Sprintf("%.100s_quality", notInName.ReplaceAllString(p.chosen[i], "_")), s.Table)
		}
	}
	return f, context.Cause(ctx)
}

func (p *profiler) addJob(f *draft.File, name string, table draft.Table) {
	job := f.Add(name)
	job.Schedule = p.Schedule
	job.Source = p.Source.Name()
	job.Tables = []*draft.Table{&table}
}

func (p *profiler) nameOf(table string) warehouse.Name { return append(slices.Clip(p.schema), table) }

func (p *profiler) listTables(ctx context.Context, name warehouse.Name) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	return p.Source.Read(ctx, func(s warehouse.Session) error {
		notFound := errors.New("the account's default schema has no tables; name a schema")
		if last := len(name) - 1; last >= 0 {
			_, err := s.Dialect().Describe(ctx, s, name)
			if err == nil {
				p.schema, p.chosen = name[:last], name[last:]
				p.all, _ = warehouse.ListTables(ctx, s, p.schema) // without these, only `references` is not suggested
				return nil
			}
			notFound = fmt.Errorf("%s is neither a table nor a schema with tables: %w", name, err)
		}
		p.schema = name
		p.all, _ = warehouse.ListTables(ctx, s, name)
		p.chosen = p.all
		if len(p.all) == 0 {
			return notFound
		}
		return nil
	})
}

// suggest fills in a table's entry, and returns a summary of its rules.
func (p *profiler) suggest(ctx context.Context, table string, entry *draft.Table) (string, error) {
	sampling, cancel := context.WithTimeoutCause(ctx, p.Timeout, fmt.Errorf("the sample was not read within %s; raise --timeout", p.Timeout))
	defer cancel()
	err := p.Source.Read(sampling, func(s warehouse.Session) error {
		sample, err := p.takeSample(sampling, s, table)
		if err != nil {
			return err
		}
		rules := sample.guess(table, func(column string) *draft.Other { return p.findParent(sampling, s, table, column) })
		*entry = draft.Table{Name: draft.TableName(p.nameOf(table)), Where: sample.where, Dated: sample.where != "", Rules: rules}
		return nil
	})
	if err != nil {
		return "", err
	}
	return p.testRules(ctx, entry)
}

// findParent returns the table that a column such as customer_id is named after, or nil.
func (p *profiler) findParent(ctx context.Context, s warehouse.Session, child, column string) *draft.Other {
	stem, isKey := strings.CutSuffix(strings.ToLower(column), "_id")
	for _, table := range p.all {
		if !isKey || table == child || !namedAfter(table, stem) {
			continue
		}
		described, _ := s.Dialect().Describe(ctx, s, p.nameOf(table)) // a table that cannot be read has no columns
		for _, key := range []string{column, "id"} {
			if found, err := described.Column(key); err == nil {
				return &draft.Other{Table: draft.TableName(p.nameOf(table)), Columns: []string{found.Name}}
			}
		}
	}
	return nil
}

// namedAfter reports whether a table has the name of a thing or its plural, such as dim_customers for customer.
func namedAfter(table, stem string) bool {
	table = strings.ToLower(table)
	for _, prefix := range []string{"dim_", "ods_", "dwd_", "stg_", "t_"} {
		table = strings.TrimPrefix(table, prefix)
	}
	return slices.Contains([]string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}, table)
}
