package wait

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/detail"
	"github.com/sluicebot/sluice/jobs/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxQuery ends a look before the step's own limit would end the whole wait.
const maxQuery = 30 * time.Minute

var errSlowQuery = errors.New("no answer within 30 minutes")

// SQL is the wait_sql kind.
type SQL struct {
	policy
	source  warehouse.Source
	query   schedule.Template
	secrets *configs.Secrets
}

// NewSQL reads a `wait_sql` job.
func NewSQL(n configs.Node, env jobs.Env) jobs.Kind {
	var spec struct {
		Source configs.Node      `yaml:"source,required"`
		Query  schedule.Template `yaml:"query,required"`
	}
	p := policy{Every: defaultEvery}
	decoded := n.Decode(&spec, &p)
	source, found := jobs.SourceAs[warehouse.Source](env, spec.Source, "a database")
	if !decoded || !found {
		return nil
	}
	p.validate(n, env)
	s := &SQL{p, source, spec.Query, env.Secrets}
	if _, err := s.render(jobs.Attempt{}); err != nil {
		n.Key("query").Errorf("query: %v", err)
	}
	return s
}

func (s *SQL) render(a jobs.Attempt) (string, error) {
	return s.source.Dialect().Syntax().Query(s.query.Render(a.Slot))
}

// Traits implements jobs.Kind.
func (s *SQL) Traits() jobs.Traits {
	return jobs.Traits{Pool: s.source.Name(), Limit: s.source.MaxQueries(), Signal: true}
}

// Plan implements jobs.Kind.
func (s *SQL) Plan(a jobs.Attempt) (jobs.Plan, error) {
	query, err := s.render(a)
	return jobs.Plan{{Label: "query on " + s.source.Name(), Text: query}, s.plan(a)}, err
}

// Step implements jobs.Kind. A query that fails is tried again, since the table that
// it names may be just what is awaited.
func (s *SQL) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	l, err := s.begin(a)
	if err != nil {
		return jobs.Outcome{}, err
	}
	anyRow, ready, err := s.ask(ctx, a)
	switch {
	case err != nil && ctx.Err() != nil:
		return jobs.Outcome{}, context.Cause(ctx)
	case err != nil:
		return l.blind(jobs.Textf("could not check: %v", "无法检查：%v", detail.Conceal(jobs.ErrorText(err), s.secrets.Redact)), err), nil
	case ready:
		return jobs.Outcome{State: jobs.Passed, Reason: jobs.Textf("the query says it is ready", "查询结果表明已就绪")}, nil
	case anyRow:
		return l.absent(jobs.Textf("the query returns 0, false or NULL", "查询结果为 0、false 或 NULL")), nil
	}
	return l.absent(jobs.Textf("the query returns no row", "查询没有返回任何行")), nil
}

func (s *SQL) ask(ctx context.Context, a jobs.Attempt) (anyRow, ready bool, err error) {
	query, err := s.render(a)
	if err != nil {
		return false, false, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxQuery, errSlowQuery)
	defer cancel()
	err = warehouse.Query(ctx, s.source, query, func(rows warehouse.Rows) error {
		for anyRow, ready = false, false; !ready && rows.Next(); anyRow = true {
			values := rows.Values()
			ready = len(values) > 0 && truthy(values[0])
		}
		return nil
	})
	if err != nil {
		return false, false, cmp.Or(context.Cause(ctx), err)
	}
	return anyRow, ready, nil
}

// truthy reads a flag whatever its type, since status tables keep theirs as text or
// BIT as often as not.
func truthy(v warehouse.Value) bool {
	if v.Class == warehouse.Binary {
		return strings.Trim(strings.TrimPrefix(v.Raw(), "0x"), "0") != ""
	}
	v = warehouse.NewValue(v.Class, strings.TrimSpace(v.Raw()))
	if number, ok := v.Number(); ok {
		return !number.IsZero()
	}
	return !v.IsNull() && !strings.EqualFold(v.Raw(), "false")
}
