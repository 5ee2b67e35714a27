package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// maxOpenFiles is how many rules share one query for their rows. Each of them needs a file's buffers.
const maxOpenFiles = 16

// badRows is what is known about a rule's bad rows, apart from their number and their file.
type badRows struct {
	addresses []string           // where the wanted ones are, if the count found that out
	columns   []warehouse.Column // if they have been asked for
	offenders *offenders         // nil if no value may be named
	sample    *profile           // nil if no cluster is looked for
}

// fetchRows writes the files of one table's broken rules, and looks for where their rows cluster.
func fetchRows(ctx context.Context, pool *workerPool, evaluations []*evaluation) error {
	var slow, quick []task
	var together []*evaluation
	for _, e := range evaluations {
		switch {
		case !e.wantsRows():
		case e.plan.Bad == "" && !e.located():
			slow = append(slow, e.fetchAlone)
		case e.located() || e.result.Bad > e.WantedRows():
			quick = append(quick, e.fetchAlone)
		default:
			together = append(together, e)
		}
	}
	for batch := range slices.Chunk(together, maxOpenFiles) {
		slow = append(slow, func(ctx context.Context, s warehouse.Session) error { return fetchTogether(ctx, s, batch) })
	}
	if err := pool.do(ctx, append(slow, quick...)); err != nil {
		return err
	}
	return pool.do(ctx, clusterTasks(evaluations))
}

func (e *evaluation) wantsRows() bool {
	if !e.isBroken() || e.result.Bad == 0 || e.WantedRows() == 0 {
		return false
	}
	return !e.details.None || e.mayCluster() || e.plan.HoldsCodes
}

// located reports whether the addresses of all the wanted rows are known.
func (e *evaluation) located() bool {
	return int64(len(e.rows.addresses)) >= min(e.result.Bad, e.WantedRows())
}

// selected lists the columns that the files of these rules show. The rules are of one table.
func selected(batch ...*evaluation) string {
	all := batch[0].scan.Columns
	shown := slices.DeleteFunc(slices.Clone(all), func(c warehouse.Column) bool {
		return !slices.ContainsFunc(batch, func(e *evaluation) bool { return e.details.Shows(e.fileColumn(c, origin.Origin{})) })
	})
	if len(shown) == 0 {
		shown = all // the file's writer will say what is wrong
	}
	return selectList(shown)
}

// badRowsSQL selects all the rule's bad rows.
func (e *evaluation) badRowsSQL() string {
	if e.plan.Query != nil {
		return e.plan.Query(selected(e))
	}
	return "SELECT " + selected(e) + " " + e.scan.From(guarded(e.scan.Filter, e.badRow()))
}

func (e *evaluation) fetchAlone(ctx context.Context, s warehouse.Session) error {
	out := &sink{e: e}
	defer out.discard()
	if e.plan.Rows != nil {
		return out.finish(ctx, e.plan.Rows(ctx, s, selected(e), out.add))
	}
	query := e.plan.OwnQuery
	switch {
	case query != "":
	case e.located():
		query = "SELECT " + selected(e) + " " + e.scan.From(e.scan.parallel.At(e.rows.addresses)) + e.plan.Order
	case e.result.Bad > e.WantedRows():
		// The limit is added only when it is needed, since it can make a planner choose nested loops.
		query = e.scan.Dialect.Limit(e.badRowsSQL(), e.WantedRows())
	default:
		query = e.badRowsSQL()
	}
	return out.finish(ctx, rules.Sink(out.add).Drain(ctx, s, query))
}

// fetchTogether reads the table once for several rules, all of whose bad rows are wanted.
func fetchTogether(ctx context.Context, s warehouse.Session, batch []*evaluation) error {
	var sinks []*sink
	var flags []string
	for i, e := range batch {
		sinks = append(sinks, &sink{e: e})
		defer sinks[i].discard()
		flags = append(flags, fmt.Sprintf("CASE WHEN %s THEN 1 ELSE 0 END AS sluice_%d", e.badRow(), i))
	}
	distribute := rules.Sink(func(columns []warehouse.Column, row []warehouse.Value) bool {
		for i, out := range sinks {
			if row[i].Raw() == "1" {
				out.add(columns[len(batch):], row[len(batch):])
			}
		}
		return true
	})
	view, anyBad := batch[0].scan, rules.Or(mapped(batch, (*evaluation).badRow)...)
	err := distribute.Drain(ctx, s, "SELECT "+list(flags)+", "+selected(batch...)+" "+view.From(guarded(view.Filter, anyBad)))
	if rules.IsFatal(ctx, err) {
		return err
	}
	for _, out := range sinks {
		out.keep(err)
	}
	return nil
}

// noteNoFile says why the rule's rows are missing. The verdict stays as it is.
func (e *evaluation) noteNoFile(err error) {
	if !e.details.None {
		e.addNote(locale.New("check:rows_not_saved", "error", e.maskError(err)))
	}
}

func (e *evaluation) addNote(note locale.Text) {
	e.result.Note = locale.Join(locale.Semicolon, e.result.Note, note)
}

func (e *evaluation) removeFile() {
	if e.result.File != "" {
		os.Remove(filepath.Join(e.env.Dir, e.result.File))
		e.result.File, e.result.FileRows = "", 0
	}
}
