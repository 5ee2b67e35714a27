package compose

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/render/chart"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/watch"
)

func digestOf(job *jobs.Job) *digest.Kind {
	if job == nil {
		return nil
	}
	kind, _ := job.Kind.(*digest.Kind)
	return kind
}

func digestPost(w *writer, job *jobs.Job, run jobs.Run) *message {
	d, err := digest.Gather(w.store, w.Graph, digestQuery(w, job, run))
	w.fail(err)
	m := labelled(render.Digest(d, w.Graph, render.CoverageOfAll(d), w.l), "alert:label_digests")
	m.Title = run.Job + " · " + m.Title
	m.long = true
	m.files = func() []chat.File { return trendFile(w, d.Trend) }
	return m
}

// digestQuery decides which jobs a digest covers in this channel: those that report to it. A channel
// that gets the digest by name, and nothing else, would see an empty one. There the digest covers
// its own projects. If it has none, it counts all jobs and names only those of `default`.
func digestQuery(w *writer, own *jobs.Job, run jobs.Run) digest.Query {
	kind := digestOf(own)
	q := digest.Query{Period: kind.Period, To: run.Slot, Now: w.clock.Now(), Exists: func(jobs.Owned) bool { return true }}
	if run.Asked != nil && jobs.DayStart(run.Slot, 0).Equal(jobs.DayStart(run.Finished, 0)) {
		q.To = run.Finished.Add(time.Second) // a person who asks for today's digest wants it up to now
	}
	if w.Watched != nil {
		q.Schemas = w.Watched().Schemas
	}
	byName := w.To.Channel != "" && w.channel.GetsPostsByName(own) &&
		!slices.ContainsFunc(w.Graph.Jobs(), func(job *jobs.Job) bool { return digestOf(job) == nil && w.shows(job) }) &&
		!slices.ContainsFunc(q.Schemas, func(schema *watch.Schema) bool { return w.shows(schema) })
	q.Name = func(job jobs.Owned) bool { return w.sees(job, run.Asked) || byName && kind.Meant(own, job) }
	q.Keep = func(job jobs.Owned) bool {
		return kind.Covers(job) && (byName && own.Project == "default" || q.Name(job))
	}
	return q
}

// trendChart follows the answer to the `digest` command.
func trendChart(w *writer, e jobs.Event) *message {
	files := trendFile(w, jobs.PayloadOf[jobs.Trend](e))
	if len(files) == 0 {
		return nil
	}
	m := labelled(chat.Message{Language: w.l, Lead: []string{files[0].Subject}}, "alert:label_digests")
	m.files = func() []chat.File { return files }
	return m
}

func trendFile(w *writer, trend []jobs.Point) []chat.File {
	if !slices.ContainsFunc(trend, func(p jobs.Point) bool { return p.Ended > 0 }) {
		return nil
	}
	return picture(w, "digest.png", w.l.Say("alert:trend_chart"), func() ([]byte, error) { return chart.Runs(trend) })
}
