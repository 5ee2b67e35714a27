package command

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

const (
	maxReason  = 500 // characters of a reason that are kept
	maxName    = 140 // characters of a wrong name that a refusal repeats
	maxChoices = 5   // buttons in an answer that asks which one was meant
)

// query is what a command that only reads is given.
type query struct {
	line   *syntax.Line
	req    chat.Request
	view   *view.View
	find   *finder
	rights rights
	reply  *reply.Builder
	audit  *trail

	store    Store
	signIn   SignIn
	commands table
	redact   func(string) string // removes secrets from typed text that is stored or shown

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
	q := &query{line: line, req: req, view: v, audit: &trail{}, store: h.Store, signIn: h.SignIn, commands: commands, redact: h.Redact}
	q.reply = reply.New(line, cmp.Or(req.Language, v.Routes.Language(req.Origin)), h.Redact)
	q.rights = rights{access: v.Access, spec: s, audit: q.audit}
	q.find = &finder{line: line, view: v, store: h.Store, rights: q.rights, reply: q.reply, audit: q.audit, inThread: req.Origin.Thread != "" && !req.Button}
	return q
}

// sender returns the sender's name, or their platform id if they are not in `people`.
func (q *query) sender() string {
	if q.view.Admin {
		return people.Admin
	}
	return cmp.Or(q.view.Person, q.req.Origin.Platform+":"+chat.Clip(chat.OneLine(q.req.User), 64))
}

// decision returns who sent the command, when, from which chat, and with what reason.
func (q *query) decision() jobs.Decision {
	d := jobs.Decision{By: q.sender(), At: q.view.Now}
	if q.req.FromChat() {
		d.Origin = q.req.Origin
	}
	if reason := q.line.Reason(); reason != "" {
		d.Reason = chat.Clip(chat.OneLine(q.redact(reason)), maxReason)
	}
	return d
}

// done says what the command changed. The text becomes the answer's first line and the audit log's result.
func (a *action) done(code locale.Code, args ...any) {
	a.audit.result = locale.New(code, args...)
	a.reply.Result = chat.Changed
	a.reply.Title = ""
	a.reply.Lead = slices.Insert(a.reply.Lead, 0, a.audit.result.In(a.reply.Language))
}

// finish completes the reply. If the command returned a refusal, that becomes the
// answer. Any other error is returned, and means that there is no answer.
func (q *query) finish(err error) error {
	refusal := asRefusal(err)
	if refusal == nil {
		q.addLink()
		return cmp.Or(err, q.view.Flow.Err())
	}
	text := refusal.Text.Map(q.redact) // it may repeat what was typed
	q.audit.result = text
	if !refusal.ForAudit.IsZero() {
		q.audit.result = refusal.ForAudit.Map(q.redact)
	}
	if q.req.Public && q.req.Button {
		// The group does not see who tapped, so the refusal must say whom it is for.
		text = locale.New("cmd_reply:refusal_to", "who", q.sender(), "refusal", text)
	}
	q.reply.Result = refusal.Result
	q.reply.Lead = []string{text.In(q.reply.Language)}
	return q.view.Flow.Err()
}

func asRefusal(err error) *reply.Refusal {
	if conflict, ok := errors.AsType[*flow.Refusal](err); ok {
		return &reply.Refusal{Result: chat.Conflict, Text: conflict.Text}
	}
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return &reply.Refusal{Result: chat.Invalid, Text: invalid.Text}
	}
	refusal, _ := errors.AsType[*reply.Refusal](err)
	return refusal
}
