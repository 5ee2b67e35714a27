package command

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"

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

// Handler implements chat.Handler.
type Handler struct {
	Store  Store
	Engine Engine
	Setup  func() *view.Setup
	Clock  jobs.Clock
	Redact func(string) string
	SignIn SignIn
	Log    *slog.Logger

	limiters  sync.Map // a *rate.Limiter for each sender
	followUps followUps
}

// Engine runs a command on the goroutine that owns all runs, and stores its result. If it has
// stored a command with this id before, it returns that command's answer instead.
type Engine interface {
	Do(ctx context.Context, id string, command func(*flow.State) engine.Result) (answer []byte, repeat bool, err error)
}

// View returns what the sender of a request may view.
func (h *Handler) View(req chat.Request) *view.View {
	setup := h.Setup()
	who := view.Viewer{Origin: req.Origin, Public: req.Public}
	switch {
	case !req.SignedIn():
		who.Person, _ = setup.People.Identify(req.Origin.Platform, req.User)
	case req.User == AdminUser:
		who.Admin = true
	default:
		who.Person = req.User
	}
	return view.New(h.Store, setup, who, h.Clock.Now())
}

// Handle implements chat.Handler.
func (h *Handler) Handle(ctx context.Context, req chat.Request) (reply chat.Reply, err error) {
	defer h.answerPanic(req, &reply, &err)
	isJob := func(name string) bool {
		return slices.ContainsFunc(h.Setup().Graph.Jobs(), func(job *jobs.Job) bool { return strings.EqualFold(job.Name, name) })
	}
	line, err := grammar.Parse(req.Text, isJob)
	if err != nil || line.Command == confirmCommand.Command {
		if command := h.followUps.commandFor(req, h.Store, h.Clock.Now()); command != "" {
			req.Button = true
			line, err = grammar.Parse(command, isJob)
		}
	}
	if err != nil {
		return h.newQuery(req, nil, nil).finish(err)
	}
	line.AddReason(req.Reason)
	reply, err = h.execute(ctx, req, specOf(line.Command), line)
	// Scripts may share an API token, and must not confirm each other's previews.
	if req.FromChat() && !reply.Repeat {
		h.followUps.remember(req, reply.Message.Buttons, h.Clock.Now())
	}
	return reply, err
}

// answerPanic answers for a command that has panicked, here or inside the engine. It must be deferred.
func (h *Handler) answerPanic(req chat.Request, reply *chat.Reply, err *error) {
	if cause := recover(); cause != nil {
		h.Log.Error("a command panicked", "panic", cause, "stack", string(debug.Stack()))
	} else if !errors.Is(*err, engine.ErrPanicked) {
		return
	}
	*reply, *err = h.newQuery(req, nil, nil).finish(internalError("cmd_reply:internal_error"))
	reply.Message.Tone = chat.Broken
}

// execute runs a command. One that acts runs inside the engine, so that what it reads is still true
// when it acts, and the taps of two people are handled one after the other. One that reads goes
// to the engine afterwards, and only if it has events or a refusal to store.
func (h *Handler) execute(ctx context.Context, req chat.Request, s *spec, line *syntax.Line) (reply chat.Reply, err error) {
	q := h.newQuery(req, s, line)
	if !h.withinRate(q.view.Viewer) {
		return q.finish(tooFast("cmd_reply:too_fast", "limit", perSecond))
	}
	if s.read != nil {
		reply, err = q.run(s.read)
		if err != nil || reply.Result != chat.Forbidden && q.events == nil {
			return reply, err
		}
	}

	var failure error
	receipt, repeat, err := h.Engine.Do(ctx, receiptID(req), func(state *flow.State) engine.Result {
		if s.act != nil {
			// The engine may call this function twice, and a command changes its query and its line.
			q = h.newQuery(req, s, line.Clone())
			q.view.Flow = &state.View
			q.view.Now = state.Now()
			reply, failure = q.run(func(q *query) error { return s.act(&action{q, state}) })
		}
		if failure != nil {
			return engine.Result{}
		}
		for _, e := range q.events {
			state.Emit(e)
		}
		return engine.Result{Answer: encodeReceipt(reply), Audit: auditEntries(q)}
	})
	switch {
	case err != nil:
		return chat.Reply{}, err
	case repeat:
		return decodeReceipt(receipt)
	default:
		return reply, failure
	}
}

// Each command may write to the store, so a faulty script could fill the disk. These
// limits are far higher than what a team sends, or a scheduler that starts a night's work.
const (
	perSecond = 1000
	burst     = 20_000
)

// withinRate counts one command of a sender. All senders who are not in `people` share one limit.
func (h *Handler) withinRate(who view.Viewer) bool {
	limiter, _ := h.limiters.LoadOrStore(view.Viewer{Person: who.Person, Admin: who.Admin}, rate.NewLimiter(perSecond, burst))
	return limiter.(*rate.Limiter).Allow()
}
