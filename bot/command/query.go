package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// maxReason is how many characters of a reason are kept.
const maxReason = 500

// query is what a command that only reads is given.
type query struct {
	finder
	req    chat.Request
	sender string // the person's name, or their platform id if they are not in `people`
	signIn SignIn

	// events are stored after the command has answered.
	events []jobs.Event
}

// action is what a command that changes something is given.
type action struct {
	*query
	state *flow.State
}

func (h *Handler) newQuery(req chat.Request, s *spec, line *syntax.Line) *query {
	v := h.View(req)
	audit := &trail{counts: map[string]int{}, bulkResult: locale.New("cmd_action:audit_bulk")}
	q := &query{req: req, signIn: h.SignIn, finder: finder{
		line: line, view: v, store: h.Store, audit: audit,
		rights:   rights{v.Access, s, audit},
		reply:    &answer{Result: chat.Answered, line: line, redact: h.Redact},
		inThread: req.Origin.Thread != "" && !req.Button,
	}}
	q.reply.Language = cmp.Or(req.Language, v.Routes.Language(req.Origin))
	q.sender = cmp.Or(v.Person, req.Origin.Platform+":"+chat.Clip(chat.OneLine(req.User), 64))
	if v.Admin {
		q.sender = people.Admin
	}
	return q
}

// decision returns who sent the command, when, from which chat, and with what reason.
func (q *query) decision() jobs.Decision {
	d := jobs.Decision{By: q.sender, At: q.view.Now, Reason: chat.Clip(chat.OneLine(q.reply.redact(q.line.Reason())), maxReason)}
	if q.req.FromChat() {
		d.Origin = q.req.Origin
	}
	return d
}

// emit adds an event that the sender caused.
func (q *query) emit(kind jobs.EventKind, subject jobs.Subject, payload jobs.Payload) {
	q.events = append(q.events, jobs.Event{Kind: kind, Subject: subject, By: new(q.decision()), Payload: payload})
}

// done says what the command changed. The text becomes the answer's first line and the audit log's result.
func (a *action) done(code locale.Code, args ...any) {
	a.audit.result = locale.New(code, args...)
	a.reply.Title = ""
	a.reply.conclude(chat.Changed, a.audit.result)
}

// run checks the flags that most commands share, calls a command's function, and returns the answer.
func (q *query) run(command func(*query) error) (chat.Reply, error) {
	if err := q.readFlags(); err != nil {
		return q.finish(err)
	}
	return q.finish(command(q))
}

// finish completes the answer. If the command returned a refusal, that becomes the
// answer. Any other error is returned, and means that there is no answer.
func (q *query) finish(err error) (chat.Reply, error) {
	r := q.reply
	if refused := asRefusal(err); refused != nil {
		q.refuse(refused)
		err = nil
	} else if r.Link == "" && q.req.Origin.Platform != chat.Console {
		r.Link = q.consolePage()
	}
	return chat.Reply{Message: r.Message, Result: r.Result, Runs: r.Runs}, cmp.Or(err, q.view.Flow.Err())
}

// refuse puts a refusal in the answer and in the audit log.
func (q *query) refuse(refused *refusal) {
	// A refusal may repeat what was typed. Secrets are removed first, so that clipping cannot leave half of one.
	text := refused.text.Map(func(typed string) string { return chat.Clip(q.reply.redact(typed), maxQuoted) })
	q.audit.result = text
	if !refused.forAudit.IsZero() {
		q.audit.result = refused.forAudit.Map(q.reply.redact)
	}
	if q.req.Public && q.req.Button {
		// The group does not see who tapped, so the refusal must say whom it is for.
		text = locale.New("cmd_reply:refusal_to", "who", q.sender, "refusal", text)
	}
	q.reply.conclude(refused.result, text)
}

// consolePage returns the address of the console's page about the same thing as the answer, or "".
func (q *query) consolePage() string {
	switch {
	case len(q.reply.Runs) == 1:
		return q.view.Pages.Run(q.reply.Runs[0].ID)
	case q.page != "" || q.line.MaxArgs == 0 || q.line.Name == "help":
		return q.page
	case q.date != nil:
		return q.view.Pages.At("", "project", q.project, "date", q.date.Time.Format(time.DateOnly))
	default:
		return q.view.Pages.At("", "project", q.project)
	}
}
