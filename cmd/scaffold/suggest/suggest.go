// Package suggest proposes quality rules for a table. It profiles a bounded sample,
// guesses rules from that and the columns' names, and keeps those that the real
// check finds to hold.
package suggest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Options says what to look at, and how to write the result.
type Options struct {
	Source  warehouse.Source
	Secrets *configs.Secrets
	Now     time.Time     // in the service's zone
	Timeout time.Duration // for one table's sample, and again for trying its rules
	// Weak keeps the rules that a few rows break, as weak ones. Otherwise they are comments.
	Weak     bool
	Schedule string
	Taken    []string // the names of the config's jobs
	Progress func(done, total int, t Table)
}

func (o Options) exit() mask.Exit { return mask.NewExit(o.Secrets.Redact) }

// Table is what was found out about one table.
type Table struct {
	Name    warehouse.Name
	Job     string
	Skipped error // why it gets no job

	where string
	rules []rule
}

// Summary says in a few words what came of the table.
func (t Table) Summary() string {
	if t.Skipped != nil {
		return "skipped: " + t.Skipped.Error()
	}
	count := map[standing]int{}
	for _, r := range t.rules {
		count[r.standing]++
	}
	text := fmt.Sprintf("rules that hold: %d", count[holds])
	if count[nearly] > 0 {
		text += fmt.Sprintf("; that a few rows break: %d", count[nearly])
	}
	if count[untried] > 0 {
		text += fmt.Sprintf("; tried only on a sample: %d", count[untried])
	}
	return text
}

// Tables looks at a table, or else at the schema of that name. The empty name is the
// session's own schema.
func Tables(ctx context.Context, name warehouse.Name, o Options) ([]Table, error) {
	c, err := list(ctx, name, o)
	if err != nil {
		return nil, o.exit().Error(err)
	}
	tables := make([]Table, len(c.chosen))
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(o.Source.MaxQueries())
	done := 0
	for i, table := range c.chosen {
		group.Go(func() error {
			t := Table{Name: slices.Concat(c.schema, []string{table})}
			t.Skipped = o.exit().Error(t.study(ctx, c, o))
			mu.Lock()
			defer mu.Unlock()
			tables[i], done = t, done+1
			if ctx.Err() == nil {
				o.Progress(done, len(tables), t)
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	nameJobs(tables, o.Taken)
	return tables, nil
}

// catalog is the tables of one schema, and those of them that were asked for.
type catalog struct {
	schema      warehouse.Name
	all, chosen []string
}

func list(ctx context.Context, name warehouse.Name, o Options) (c catalog, err error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	err = o.Source.Read(ctx, func(s warehouse.Session) error {
		notTable := errors.New("the account's own schema has no tables; name a schema")
		if last := len(name) - 1; last >= 0 {
			if _, notTable = s.Dialect().Describe(ctx, s, name); notTable == nil {
				c = catalog{schema: name[:last], chosen: name[last:]}
				c.all, _ = warehouse.ListTables(ctx, s, c.schema) // only to find parents in
				return nil
			}
			notTable = fmt.Errorf("%s is neither a table nor a schema with tables: %w", name, notTable)
		}
		c.schema = name
		c.all, _ = warehouse.ListTables(ctx, s, name)
		if c.chosen = c.all; len(c.all) == 0 {
			return notTable
		}
		return nil
	})
	return c, err
}

func (t *Table) study(ctx context.Context, c catalog, o Options) error {
	sampling, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("no sample came within %s; raise --timeout", o.Timeout))
	defer cancel()
	var guesses []rule
	err := o.Source.Read(sampling, func(s warehouse.Session) error {
		p, err := takeSample(sampling, s, t.Name, o)
		if err == nil {
			t.where, guesses = p.where, p.guess(t.Name, func(column string) *draft.Other { return c.parent(sampling, s, t.Name, column) })
		}
		return err
	})
	if err != nil {
		return err
	}
	return t.try(ctx, guesses, o)
}

// parent returns the `to` of the table that a column such as customer_id is named after, or nil.
func (c catalog) parent(ctx context.Context, s warehouse.Session, own warehouse.Name, column string) *draft.Other {
	stem, isKey := strings.CutSuffix(strings.ToLower(column), "_id")
	for _, table := range c.all {
		if !isKey || table == own[len(own)-1] || !namedAfter(table, stem) {
			continue
		}
		name := slices.Concat(c.schema, []string{table})
		described, _ := s.Dialect().Describe(ctx, s, name) // one that cannot be read has no columns
		for _, key := range []string{column, "id"} {
			if found, err := described.Column(key); err == nil {
				return &draft.Other{Table: draft.TableName(name), Columns: []string{found.Name}}
			}
		}
	}
	return nil
}

func namedAfter(table, stem string) bool {
	table = strings.ToLower(table)
	for _, prefix := range []string{"dim_", "ods_", "dwd_", "stg_", "t_"} {
		table = strings.TrimPrefix(table, prefix)
	}
	return slices.Contains([]string{stem, stem + "s", stem + "es", strings.TrimSuffix(stem, "y") + "ies"}, table)
}
