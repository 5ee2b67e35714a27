package command

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// AdminUser is the User of an API request that has the service's own token. No person can have this name.
const AdminUser = "\x00admin"

// Store is what commands read.
type Store interface {
	view.Store
	alert.Reader
	Bundle(id uint64) (alert.Bundle, bool, error)
	// ThreadRun returns the run that a thread is about.
	ThreadRun(jobs.Origin) (jobs.RunID, bool, error)
}

// Engine runs a command on the goroutine that owns all runs, and stores its result. If it has
// stored a command with this id before, it returns that command's answer instead.
type Engine interface {
	Do(ctx context.Context, id string, command func(*flow.State) engine.Result) (answer []byte, repeat bool, err error)
}

// Handler implements chat.Handler.
type Handler struct {
	Store  Store
	Engine Engine
	Setup  func() *view.Setup
	Clock  jobs.Clock
	Redact func(string) string
	SignIn SignIn
	Log    *slog.Logger

	limits    rateLimits
	followUps followUps
}

// View returns what the sender of a request may view.
func (h *Handler) View(req chat.Request) *view.View {
	setup := h.Setup()
	return view.New(h.Store, setup, viewerOf(req, setup), h.Clock.Now())
}

func viewerOf(req chat.Request, setup *view.Setup) view.Viewer {
	who := view.Viewer{Origin: req.Origin, Public: req.Public}
	switch {
	case !req.SignedIn():
		who.Person, _ = setup.People.Identify(req.Origin.Platform, req.User)
	case req.User == AdminUser:
		who.Admin = true
	default:
		who.Person = req.User
	}
	return who
}

// Handle implements chat.Handler.
func (h *Handler) Handle(ctx context.Context, req chat.Request) (chat.Reply, error) {
	answer, err := h.recovering(req, func() (chat.Reply, error) { return h.handle(ctx, req) })
	if err == nil && !answer.Repeat {
		h.followUps.remember(req, answer.Message.Buttons, h.Clock.Now())
	}
	return answer, err
}

// recovering runs a command, and answers for it if it panics here or inside the engine.
func (h *Handler) recovering(req chat.Request, command func() (chat.Reply, error)) (answer chat.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Log.Error("a command panicked", "panic", cause, "stack", string(debug.Stack()))
			err = engine.ErrPanicked
		}
		if errors.Is(err, engine.ErrPanicked) {
			l := cmp.Or(req.Language, h.Setup().Routes.Language(req.Origin))
			answer = chat.Reply{Result: chat.Failed, Message: chat.Message{Language: l, Tone: chat.Broken, Lead: []string{l.Say("cmd_reply:internal_error")}}}
			err = nil
		}
	}()
	return command()
}

func (h *Handler) handle(ctx context.Context, req chat.Request) (chat.Reply, error) {
	setup := h.Setup()
	isJob := func(name string) bool { return setup.Graph.Job(name) != nil }
	line, err := grammar.Parse(req.Text, isJob)
	if err != nil || line.Name == confirmCommand.Name {
		if button, found := h.followUps.labelled(req, h.Clock.Now()); found {
			req.Button = true
			line, err = grammar.Parse(button.Command(), isJob)
		}
	}
	if err = cmp.Or(h.limits.admit(viewerOf(req, setup)), err); err != nil {
		return h.refuse(req, err)
	}
	line.AddReason(req.Reason)
	s := commands.specOf(line.Command)
	if s.act != nil {
		return h.act(ctx, req, s, line)
	}
	q := h.newQuery(req, s, line)
	if err := q.finish(s.read(q)); err != nil || q.reply.Result != chat.Forbidden && q.events == nil {
		return q.reply.Reply(), err
	}
	return h.record(ctx, q)
}

// refuse answers a request that was turned down before its command could run. It stores nothing.
func (h *Handler) refuse(req chat.Request, refusal error) (chat.Reply, error) {
	q := h.newQuery(req, nil, nil)
	err := q.finish(refusal)
	return q.reply.Reply(), err
}

// act runs a command inside the engine. What the command reads is then still true when it
// acts, and the taps of two people are handled one after the other.
func (h *Handler) act(ctx context.Context, req chat.Request, s *spec, line *syntax.Line) (chat.Reply, error) {
	var q *query
	var failure error
	receipt, repeat, err := h.Engine.Do(ctx, receiptID(req), func(state *flow.State) engine.Result {
		// The engine may call this function twice, and a command changes its line.
		q = h.newQuery(req, s, line.Clone())
		q.view.Flow = &state.View
		q.view.Now = state.Now()
		if failure = q.finish(s.act(&action{q, state})); failure != nil {
			return engine.Result{}
		}
		return resultOf(q)
	})
	switch {
	case err != nil:
		return chat.Reply{}, err
	case repeat:
		return decodeReceipt(receipt)
	default:
		return q.reply.Reply(), failure
	}
}

// record stores the audit entry and the events of a command that ran outside the engine.
func (h *Handler) record(ctx context.Context, q *query) (answer chat.Reply, err error) {
	answer = q.reply.Reply()
	_, answer.Repeat, err = h.Engine.Do(ctx, receiptID(q.req), func(state *flow.State) engine.Result {
		for _, e := range q.events {
			state.Emit(e)
		}
		return resultOf(q)
	})
	return answer, err
}

func resultOf(q *query) engine.Result {
	return engine.Result{Answer: encodeReceipt(q.reply.Reply()), Audit: auditEntries(q)}
}
