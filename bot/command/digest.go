package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/locale"
)

var digestCommand = &spec{
	name: "digest", aliases: []string{"汇总", "日报"}, usage: "[PROJECT] [PERIOD]", args: 2, who: viewers,
	flags: []*flag{dateFlag, bizDateFlag, projectFlag},
	help:  locale.Pair("sum up the last day, or a period such as 7d, against the one before", "汇总最近一天或指定周期（如 7d）的情况，并与上期对比"),
	run:   showDigest,
	link:  (*call).dayLink,
}

func showDigest(c *call) error {
	project, period, err := c.digestScope()
	if err != nil {
		return err
	}
	q := digest.Query{Period: period, To: c.Now.Add(time.Second), Now: c.Now, Schemas: c.Schemas(), Name: c.Sees, Exists: c.Sees}
	if _, to, err := c.span(nil); err != nil {
		return err
	} else if !to.IsZero() {
		q.To = to
	}
	// The words may be for the sender's eyes only, but a picture is seen by the whole chat.
	shareable := c.req.Origin.Direct || c.Routes.Configured(c.req.Origin)
	q.Keep = func(job jobs.Owned) bool {
		keep := (project == "" || job.Profile().Project == project) && c.Sees(job)
		shareable = shareable && (!keep || c.req.Origin.Direct || c.Routes.ReportsTo(c.req.Origin, job))
		return keep
	}
	d, err := digest.Gather(c.store, c.Graph, q)
	if err != nil {
		return err
	}
	c.reply.Message = render.Digest(d, c.Graph, render.CoverageOfVisible(d), c.language)
	if project != "" {
		c.reply.Message.Title = project + " · " + c.reply.Message.Title
	}
	if by := c.decision(); shareable {
		c.followers = []jobs.Event{{Kind: jobs.EventChart, Subject: jobs.ServiceSubject{}, By: &by, Payload: jobs.Trend(d.Trend)}}
	}
	return nil
}

func (c *call) digestScope() (project string, period digest.Period, err error) {
	project, err = c.project()
	period = digest.Daily
	for i := range c.args {
		if named, ok := c.findProject(c.arg(i)); ok {
			project = named
		} else if isDate(c.arg(i)) {
			return "", 0, bareDate(c.arg(i))
		} else if period.UnmarshalText([]byte(spokenDuration(c.arg(i)))) != nil && period.UnmarshalText([]byte(c.arg(i))) != nil {
			return "", 0, c.misuse("%q is neither a project that you may look at nor a period from 1h to 92d.", "%q 既不是你可查看的项目，也不是 1h 到 92d 之间的周期。", chat.Clip(c.arg(i), 140))
		}
	}
	return project, period, err
}
