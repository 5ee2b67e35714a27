package wait

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxQuery ends one poll before the step's own timeout would end the whole wait.
const maxQuery = 30 * time.Minute

var errSlowQuery = errors.New("no answer within 30 minutes")

// SQL is the wait_sql kind.
type SQL struct {
	policy
	source warehouse.Source
	query  schedule.Template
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
	s := &SQL{p, source, spec.Query}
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
	return jobs.Plan{{Label: locale.New("plan:query", "source", s.source.Name()), Text: query}, s.plan(a)}, err
}

// Step implements jobs.Kind. A query that fails is tried again, because the job may be waiting for
// the very table that it names.
func (s *SQL) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	l, err := s.begin(a)
	if err != nil {
		return jobs.Outcome{}, err
	}
	got, err := s.ask(ctx, a)
	switch {
	case err != nil && ctx.Err() != nil:
		return jobs.Outcome{}, context.Cause(ctx)
	case err != nil:
		return l.couldNotCheck(locale.New("wait:query_failed", "error", jobs.ErrorText(err)), err), nil
	case got.readiness == ready:
		return jobs.Outcome{State: jobs.Passed, Reason: got.reason}, nil
	case got.readiness == unreadable:
		// The query needs changing, and waiting for the deadline would only delay the alert.
		return jobs.Outcome{State: jobs.Failed, Reason: got.reason, Fault: "unreadable answer"}, nil
	}
	return l.absent(got.reason), nil
}

func (s *SQL) ask(ctx context.Context, a jobs.Attempt) (answer, error) {
	query, err := s.render(a)
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxQuery, errSlowQuery)
	defer cancel()
	got := answer{notReady, locale.New("wait:query_not_ready")} // for a statement that has no result
	err = warehouse.Query(ctx, warehouse.Measuring(s.source), query, func(rows warehouse.Rows) error {
		got = readAnswer(rows)
		return nil
	})
	if err != nil {
		return answer{}, cmp.Or(context.Cause(ctx), err)
	}
	return got, nil
}

// Requirements implements doctor.Requirer.
func (s *SQL) Requirements(a jobs.Attempt) []doctor.Requirement {
	query, _ := s.render(a) // checked at load
	return doctor.OfQuery(s.source, query)
}
