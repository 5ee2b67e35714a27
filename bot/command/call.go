package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

const (
	pageSize  = 20
	maxReason = 500 // characters
)

// call is one command being answered.
type call struct {
	parsed
	*view.View
	trail
	req      chat.Request
	store    Store
	signIn   SignIn
	state    *flow.State // only for a stored command
	language locale.Language
	redact   func(string) string // for typed text that is kept or shown

	reply  chat.Reply
	thread *jobs.Run // the run whose thread gave the job and date
	shown  jobs.Ref  // the attempt that the answer is about, if it is about one

	followers []jobs.Event // to store after a command that ran outside the engine
}

func (h *Handler) newCall(req chat.Request, p parsed) *call {
	v := h.View(req)
	return &call{parsed: p, View: v, req: req, store: h.Store, redact: h.Redact, signIn: h.SignIn, language: cmp.Or(req.Language, v.Routes.Language(req.Origin))}
}

// refusal is an answer that says no.
type refusal struct {
	result chat.Result
	text   locale.Text
}

func (r *refusal) Error() string { return r.text.String() }

func invalid(en, zh string, args ...any) error {
	return &refusal{chat.Invalid, locale.Textf(en, zh, args...)}
}

func notFound(en, zh string, args ...any) error {
	return &refusal{chat.NotFound, locale.Textf(en, zh, args...)}
}

func conflict(en, zh string, args ...any) error {
	return &refusal{chat.Conflict, locale.Textf(en, zh, args...)}
}

func (c *call) say(en, zh string, args ...any) string { return c.language.Sprintf(en, zh, args...) }

// changed answers a command that did something, and puts that in the audit log.
func (c *call) changed(en, zh string, args ...any) {
	c.reply.Result, c.outcome = chat.Changed, locale.Textf(en, zh, args...)
	c.reply.Message.Lead = slices.Insert(c.reply.Message.Lead, 0, c.outcome.In(c.language))
}

// who names the sender for the record.
func (c *call) who() string {
	if c.Admin {
		return people.Admin
	}
	return cmp.Or(c.Person, c.req.Origin.Platform+":"+chat.Clip(chat.OneLine(c.req.User), 64))
}

// decision is the sender's decision, with the words after the job's name as its reason.
func (c *call) decision() jobs.Decision {
	d := jobs.Decision{By: c.who(), At: c.Now}
	if c.req.FromChat() {
		d.Origin = c.req.Origin
	}
	if c.spec.args == anyText && len(c.args) > 1 {
		var words []string
		for _, w := range c.args[1:] {
			words = append(words, w.raw)
		}
		d.Reason = chat.Clip(chat.OneLine(c.redact(strings.Trim(strings.Join(words, " "), `"“”「」`))), maxReason)
	}
	return d
}

// kept writes the command out again for a button, less some flags. A button is
// stored and shown, so a secret in the reason is taken out.
func (c *call) kept(without ...*flag) string {
	p := c.parsed
	p.args = slices.Clone(p.args)
	for i := range p.args {
		p.args[i].raw = c.redact(p.args[i].raw)
	}
	return p.typed(without...)
}

// offer adds a button to the reply.
func (c *call) offer(b chat.Button) {
	c.reply.Message.Buttons = append(c.reply.Message.Buttons, b)
}
