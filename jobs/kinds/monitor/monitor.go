// Package monitor is the `monitor` job kind: a query whose rows become a message.
package monitor

import (
	"context"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

const (
	defaultMaxRows = 10
	mostRows       = 100
)

// Spec is the value of a job's `monitor` key.
type Spec struct {
	Source  configs.Node      `yaml:"source,required"`
	Query   schedule.Template `yaml:"query,required"`
	Title   schedule.Template `yaml:"title"`
	Message schedule.Template `yaml:"message"`
	MaxRows int               `yaml:"max_rows"`
	Details export.Spec       `yaml:"details"`
}

type monitor struct {
	Spec
	source   warehouse.Source
	language locale.Language
	exit     mask.Exit
}

// New reads a job's `monitor` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	m := &monitor{Spec: Spec{MaxRows: defaultMaxRows}, language: env.Language, exit: mask.NewExit(env.Secrets.Redact)}
	decoded := n.Decode(&m.Spec)
	if m.MaxRows < 1 || m.MaxRows > mostRows {
		n.Key("max_rows").Errorf("max_rows must be from 1 to %d; the other rows go in a file", mostRows)
	}
	var found bool
	m.source, found = jobs.SourceAs[warehouse.Source](env, m.Source, "a database")
	if !decoded || !found {
		return nil
	}
	query, err := m.query(time.Time{})
	if err != nil {
		n.Key("query").Errorf("query: %v", err)
	}
	columns := possibleColumns(m.source.Dialect().Syntax(), query)
	if err := checkTemplate(m.Title.Render(time.Time{}), columns); err != nil {
		n.Key("title").Errorf("title: %v", err)
	}
	if err := checkTemplate(m.Message.Render(time.Time{}), columns); err != nil {
		n.Key("message").Errorf("message: %v", err)
	}
	return m
}

func (m *monitor) query(slot time.Time) (string, error) {
	return m.source.Dialect().Syntax().Query(m.Query.Render(slot))
}

func (m *monitor) Traits() jobs.Traits {
	return jobs.Traits{Pool: m.source.Name(), Limit: m.source.MaxQueries(), NewestOnly: true}
}

func (m *monitor) Plan(a jobs.Attempt) (jobs.Plan, error) {
	query, err := m.query(a.Slot)
	return jobs.Plan{{Label: locale.New("plan:query", "source", m.source.Name()), Text: query}}, err
}

func (m *monitor) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	var r *result
	defer func() { r.discard() }()
	query := m.Query.Render(a.Slot)
	touched := origin.Origin{Unknown: true}
	err := m.source.Read(ctx, func(s warehouse.Session) error {
		if err := s.Hold(ctx, nil, query); err != nil {
			return err
		}
		// The catalog cannot be queried while rows are streaming, so trace first.
		trace, err := new(origin.Tracer).Trace(ctx, s, query)
		if err != nil {
			return err
		}
		touched = trace.Touched
		return s.Query(ctx, query, func(rows warehouse.Rows) error {
			r.discard() // a retry after a lost connection starts afresh
			r = m.newResult(a, rows.Columns(), trace)
			for rows.Next() {
				r.add(rows.Values())
			}
			return nil
		})
	})
	if err != nil {
		return jobs.Outcome{}, m.Details.Policy().Explain(err, touched)
	}
	if err := r.checkMask(touched); err != nil {
		return jobs.Outcome{}, err
	}
	if r == nil || r.count == 0 {
		return jobs.Outcome{State: jobs.Passed, Reason: locale.New("monitor:no_rows")}, nil
	}
	out := jobs.Outcome{State: jobs.Passed, Reason: rowCount(r.count), Post: &jobs.Post{}}
	if err := m.fillTemplates(out.Post, r); err != nil {
		failure := locale.New("monitor:template_failed", "error", m.exit.Error(err))
		out.Post = &jobs.Post{Lines: append(r.plainLines(), failure)}
		out.Log = []locale.Text{failure}
	}
	out.MaskedByColumn = true
	r.attachTo(out.Post)
	return out, nil
}

// fillTemplates writes the title and the lines. A message that uses .Rows is written once, and one
// that uses a column is written for each row. Any other message goes above the plain rows.
func (m *monitor) fillTemplates(post *jobs.Post, r *result) error {
	title, err := parseTemplate(m.Title.Render(r.attempt.Slot))
	if err != nil {
		return err
	}
	message, err := parseTemplate(m.Message.Render(r.attempt.Slot))
	if err != nil {
		return err
	}
	heading, err := title.lines(r, 1)
	if err != nil {
		return err
	}
	post.Title = locale.Verbatim(strings.Join(heading, " "))
	times := 1
	if message.perRow() {
		times = len(r.shown)
	}
	lines, err := message.lines(r, times)
	for _, line := range lines {
		post.Lines = append(post.Lines, locale.Verbatim(line))
	}
	if !message.listsRows && !message.perRow() || len(lines) == 0 {
		post.Lines = append(post.Lines, r.plainLines()...)
	}
	return err
}

func rowCount(n int64) locale.Text { return locale.New("monitor:rows", "count", n) }

// Requirements implements doctor.Requirer.
func (m *monitor) Requirements(a jobs.Attempt) []doctor.Requirement {
	query, _ := m.query(a.Slot) // checked at load
	return doctor.OfQuery(m.source, query)
}
