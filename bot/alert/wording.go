package alert

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	"github.com/sluicebot/sluice/jobs/watch"
)

func (w *writer) piece(m chat.Message, en, zh string) piece {
	return piece{Entry: render.Entry{Message: m, Label: w.l.Sprintf(en, zh)}}
}

func digestOf(job *jobs.Job) *digest.Kind {
	if job == nil {
		return nil
	}
	kind, _ := job.Kind.(*digest.Kind)
	return kind
}

// madeItself reports whether an attempt's message is its own post, not a summary.
func (w *writer) madeItself(run jobs.Run) bool {
	return run.State == jobs.Passed && (run.Post != nil || digestOf(w.Graph.Job(run.Job)) != nil)
}

func (w *writer) result(e jobs.Event) (piece, bool) {
	run, ok := w.attempt(e.Run())
	job := w.Graph.Job(e.Job())
	switch {
	case !ok:
		return piece{}, false
	case !w.madeItself(run):
		latest, _ := w.latest(run.ID)
		return w.summary(run, latest, false), true
	case run.Post == nil:
		return w.digest(job, run), true
	}
	p := w.piece(render.JobPost(run, w.l), "monitor posts", "监控消息")
	if job != nil {
		// A channel's template is written for verdicts, and would lose the rows.
		p.Message = w.styled(p.Message, render.Template(job.Template), render.RunFields(job, run, p.Message))
	}
	p.Mentions, p.attach, p.run = w.owners(e), true, run.Ref()
	p.files = func(m *chat.Message) []chat.File { return w.files(m, run) }
	return p, true
}

// summary words an attempt, in the light of its run's latest.
func (w *writer) summary(run, latest jobs.Run, edit bool) piece {
	job, about := w.Graph.Job(run.Job), jobs.Event{Subject: jobs.RunSubject(run)}
	m := render.Summary(job, run, w.l)
	if job != nil {
		foot := m.Foot
		m = w.styled(m, cmp.Or(render.Template(job.Template), w.template(job.Severity)), render.RunFields(job, run, m))
		if edit {
			m.Foot = foot // the decisions are why it is edited
		}
	}
	current := latest.Attempt <= run.Attempt
	if !current {
		m = render.Superseded(m, latest)
	}
	if needsOwner(run) && (current || latest.Unresolved()) {
		m.Mentions = w.owners(about)
	}
	if needsOwner(run) && current && job != nil {
		w.offerAck(&m, about, run.ID, render.AttemptTarget(job, run))
	}
	return piece{
		Entry: render.Entry{
			Message: m, Label: render.CountLabel(latest, w.l),
			Decided: latest.Approved != nil || latest.Rejected != nil, Interrupted: current && run.State == jobs.Interrupted,
		},
		run: run.Ref(), files: func(m *chat.Message) []chat.File { return w.files(m, run) },
	}
}

func needsOwner(run jobs.Run) bool {
	warns := run.State == jobs.Passed && len(render.Broken(run.Rules)) > 0
	return run.Unresolved() && run.Stopped == nil || warns || run.State == jobs.Waiting && run.Wait == jobs.ForApproval
}

// offerAck adds the button that stops an escalation, or says who tapped it.
func (w *writer) offerAck(m *chat.Message, about jobs.Event, run jobs.RunID, target chat.Target) {
	switch incident := w.incident(about); {
	case incident.find(run) < 0:
	case incident.Acked != nil:
		m.Foot = append(m.Foot, render.Acked(incident.Acked, w.l))
	case len(incident.Escalations) > 0:
		m.Buttons = append(m.Buttons, chat.NewButton(chat.Ack, target))
	}
}

func (w *writer) template(s jobs.Severity) render.Template {
	return cmp.Or(w.channel.Templates.For(s), w.Templates.For(s))
}

func (w *writer) styled(m chat.Message, t render.Template, fields render.Fields) chat.Message {
	if t == "" {
		return m
	}
	styled, err := t.Apply(m, fields)
	if err != nil {
		w.log.Warn("a template failed, so the built-in wording is used", "job", fields.Job, "to", w.to.String(), "error", err)
	}
	return styled
}

func (w *writer) decision(e jobs.Event) (piece, bool) {
	run, ok := w.attempt(e.Run())
	if e.Kind == jobs.EventRejected {
		p := w.piece(render.Decision(e, run, w.l), "rejected", "已驳回")
		if latest, _ := w.latest(run.ID); latest.Attempt == run.Attempt {
			p.Buttons = render.Buttons(w.Graph.Job(e.Job()), run)
		}
		return p, ok
	}
	return w.piece(render.Decision(e, run, w.l), "approved", "已放行"), ok
}

func (w *writer) notice(e jobs.Event) (piece, bool) {
	p := w.piece(render.Notice(jobs.PayloadOf[jobs.Notice](e).Text.Map(w.Secrets.Redact), w.l), "notices", "通知")
	p.attach = true
	return p, true
}

func (w *writer) undelivered(e jobs.Event) (piece, bool) {
	letter := jobs.PayloadOf[jobs.Undelivered](e)
	return w.piece(render.Undelivered(letter.Channel, letter.Error, w.l), "notices", "通知"), true
}

func (w *writer) quieted(e jobs.Event) (piece, bool) {
	target := chat.OnJob
	switch e.Subject.(type) {
	case jobs.Alert:
		target = chat.OnAlert
	case jobs.TableSubject:
		target = chat.OnTable
	}
	m := render.AckOrMute(e, target.Named(e.Subject.Name()), w.l)
	switch e.Kind {
	case jobs.EventAck:
		return w.piece(m, "acknowledged", "已确认"), true
	case jobs.EventMute:
		return w.piece(m, "muted", "已静音"), true
	default:
		return w.piece(m, "unmuted", "静音结束"), true
	}
}

func (w *writer) outside(e jobs.Event) (piece, bool) {
	a := new(e.Subject.(jobs.Alert))
	m := render.ExternalAlert(a, w.l)
	m = w.styled(m, w.template(a.Severity), render.AlertFields(a, e.At, m))
	if a.Resolved {
		return w.piece(m, "resolved", "已恢复"), true
	}
	if len(w.incident(e).Open) == 0 { // it comes late, or is being edited
		m.Tone, m.Lead = chat.Good, []string{w.l.Sprintf("It has ended since.", "此后已恢复。")}
		return w.piece(m, "resolved", "已恢复"), true
	}
	w.offerAck(&m, e, 0, chat.OnAlert.Named(a.Name()))
	p := w.piece(m, "from other systems", "外部告警")
	p.attach = len(m.Items) > 1
	return p, true
}

func (w *writer) details(e jobs.Event) (piece, bool) {
	run, ok := w.attempt(e.Run())
	m := chat.Message{Language: w.l, Title: render.Title(e.Job(), e.Slot(), w.l)}
	p := w.piece(m, "files", "明细")
	p.files = func(m *chat.Message) []chat.File {
		files := w.files(m, run)
		m.Lead = []string{w.l.Sprintf("The files of attempt %d, for %s", "第 %d 次尝试的明细文件（%s 索取）", run.Attempt, e.By.By)}
		if len(files) == 0 && w.channel.Details != route.Link && len(m.Foot) == 0 {
			m.Lead = []string{w.l.Sprintf("This channel takes no files. Ask me one to one.", "本会话不接收文件，请私聊我。")}
		}
		return files
	}
	return p, ok
}

// digestQuery decides which jobs a digest covers for this channel: those that report to it. A
// channel that is sent the digest by name and nothing else would get an empty one, so there it
// covers its own projects. A digest that has none counts all jobs, and names those of `default`.
func (w *writer) digestQuery(own *jobs.Job, run jobs.Run) digest.Query {
	kind := digestOf(own)
	byName := w.to.Channel != "" && w.channel.GetsPostsByName(own) && !w.hasJobsOfItsOwn()
	countsAll := byName && own.Project == "default"
	mayName := func(job jobs.Owned) bool { return w.sees(job, run.Asked) || byName && kind.Meant(own, job) }
	return digest.Query{
		Period: kind.Period, To: run.Slot, Now: w.now,
		Keep:   func(job jobs.Owned) bool { return kind.Covers(job) && (countsAll || mayName(job)) },
		Name:   mayName,
		Exists: func(jobs.Owned) bool { return true },
	}
}

// hasJobsOfItsOwn reports whether a watched schema, or a job other than a digest, reports to the channel.
func (w *writer) hasJobsOfItsOwn() bool {
	reports := func(job *jobs.Job) bool { return digestOf(job) == nil && w.Routes.Shows(w.channel, job) }
	if slices.ContainsFunc(w.Graph.Jobs(), reports) {
		return true
	}
	return w.Watched != nil && slices.ContainsFunc(w.Watched().Schemas, func(s *watch.Schema) bool { return w.shows(s) })
}

func (w *writer) digest(job *jobs.Job, run jobs.Run) piece {
	q := w.digestQuery(job, run)
	if w.Watched != nil {
		q.Schemas = w.Watched().Schemas
	}
	if run.Asked != nil && jobs.DayStart(run.Slot, 0).Equal(jobs.DayStart(run.Finished, 0)) {
		q.To = run.Finished.Add(time.Second) // whoever asks for today's means until now
	}
	d, err := digest.Gather(w.store, w.Graph, q)
	w.fail(err)
	p := w.piece(render.Digest(d, w.Graph, render.CoverageOfAll(d), w.l), "digests", "汇总")
	p.Title = run.Job + " · " + p.Title
	p.attach, p.files = true, func(*chat.Message) []chat.File { return w.chartFile(d.Trend) }
	return p
}

func (w *writer) chart(e jobs.Event) (piece, bool) {
	files := w.chartFile(jobs.PayloadOf[jobs.Trend](e))
	p := w.piece(chat.Message{Language: w.l, Lead: []string{w.chartTitle()}}, "digests", "汇总")
	p.files = func(*chat.Message) []chat.File { return slices.Clone(files) }
	return p, len(files) > 0
}
