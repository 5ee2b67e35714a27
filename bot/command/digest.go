package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
)

var digestCommand = &spec{
	Command: syntax.Command{
		Name: "digest", Aliases: []string{"汇总", "日报"}, Usage: "[PROJECT] [PERIOD]", MaxArgs: 2,
		Flags: flags{dateFlag, bizDateFlag, projectFlag},
	},
	help: "cmd_help:digest",
	who:  viewers,
	read: showDigest,
	link: dayLink,
}

func showDigest(q *query) error {
	project, period, err := digestScope(q)
	if err != nil {
		return err
	}
	v := q.view
	_, to, err := q.find.span(nil)
	if err != nil {
		return err
	}
	if to.IsZero() {
		to = v.Now.Add(time.Second)
	}
	// The text may be shown to the sender alone, but the whole chat sees the chart.
	origin := q.req.Origin
	sendChart := origin.Direct || v.Routes.Configured(origin)
	keep := func(subject jobs.Owned) bool {
		included := (project == "" || subject.Profile().Project == project) && v.Sees(subject)
		if included && !origin.Direct && !v.Routes.ReportsTo(origin, subject) {
			sendChart = false
		}
		return included
	}
	d, err := digest.Gather(q.store, v.Graph, digest.Query{Period: period, To: to, Now: v.Now, Schemas: v.Tables.Schemas(), Keep: keep, Name: v.Sees, Exists: v.Sees})
	if err != nil {
		return err
	}
	q.reply.Message = render.Digest(d, v.Graph, render.CoverageOfVisible(d), q.reply.Language)
	if project != "" {
		q.reply.Title = project + " · " + q.reply.Title
	}
	if sendChart {
		q.events = []jobs.Event{{Kind: jobs.EventChart, Subject: jobs.ServiceSubject{}, By: new(q.decision()), Payload: jobs.Trend(d.Trend)}}
	}
	return nil
}

// digestScope reads the project and the period, in either order.
func digestScope(q *query) (project string, period digest.Period, err error) {
	if _, isProject := q.view.Project(q.line.Arg(0)); !isProject {
		if err := q.line.SplitTarget(); err != nil {
			return "", 0, err
		}
	}
	project, err = q.find.project()
	period = digest.Daily
	for i := range q.line.NumArgs() {
		arg := q.line.Arg(i)
		if named, ok := q.view.Project(arg); ok {
			project = named
		} else if syntax.IsDate(arg) {
			return "", 0, syntax.DateNeedsFlag(arg)
		} else if period.UnmarshalText([]byte(syntax.ShortDuration(arg))) != nil && period.UnmarshalText([]byte(arg)) != nil {
			return "", 0, q.line.Misuse("cmd_status:bad_digest_scope", "typed", chat.Clip(arg, maxName))
		}
	}
	return project, period, err
}
