package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
)

var digestCommand = &spec{
	Command: syntax.New("digest [PROJECT] [PERIOD]", 2, "汇总 日报", dateFlag, bizDateFlag, projectFlag),
	help:    "cmd_help:digest",
	who:     viewers,
	read:    showDigest,
}

func showDigest(q *query) error {
	period, err := digestScope(q)
	if err != nil {
		return err
	}
	v := q.view
	to := v.Now.Add(time.Second)
	if q.date != nil {
		_, to = q.date.Span()
	}
	// The text may be shown to the sender alone, but the whole chat sees the chart.
	sendChart := v.Origin.Direct || v.Routes.Configured(v.Origin)
	keep := func(subject jobs.Owned) bool {
		included := v.SeesIn(q.project, subject)
		if included && !v.Origin.Direct && !v.Routes.ReportsTo(v.Origin, subject) {
			sendChart = false
		}
		return included
	}
	d, err := digest.Gather(q.store, v.Graph, digest.Query{Period: period, To: to, Now: v.Now, Schemas: v.Tables.Schemas(), Keep: keep, Name: v.Sees, Exists: v.Sees})
	if err != nil {
		return err
	}
	r := q.reply
	r.Message = render.Digest(d, v.Graph, render.CoverageOfVisible(d), r.Language)
	if q.project != "" {
		r.Title = q.project + " · " + r.Title
	}
	if sendChart {
		q.emit(jobs.EventChart, jobs.ServiceSubject{}, jobs.Trend(d.Trend))
	}
	return nil
}

// digestScope reads the project and the period, in either order.
func digestScope(q *query) (period digest.Period, err error) {
	if q.view.Project(q.line.Arg(0)) == "" {
		err = q.line.SplitTarget()
	}
	period = digest.Daily
	for _, arg := range []string{q.line.Arg(0), q.line.Arg(1)} {
		switch project := q.view.Project(arg); {
		case arg == "":
		case project != "":
			q.project = project
		case syntax.IsDate(arg):
			return 0, syntax.DateNeedsFlag(arg)
		case period.UnmarshalText([]byte(syntax.ShortDuration(arg))) != nil && period.UnmarshalText([]byte(arg)) != nil:
			return 0, q.line.Misuse("cmd_status:bad_digest_scope", "typed", arg)
		}
	}
	return period, err
}
