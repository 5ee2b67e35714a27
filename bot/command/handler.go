package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// AdminUser is the User of an API request made with the service's own token. No
// person can have this name.
const AdminUser = "\x00admin"

// Store is what commands read.
type Store interface {
	view.Store
	alert.Reader
	Bundle(id uint64) (alert.Bundle, bool, error)
	// ThreadRun returns the run that a thread is about.
	ThreadRun(jobs.Origin) (jobs.RunID, bool, error)
}

type doer interface {
	Do(ctx context.Context, id string, command func(*flow.State) engine.Result) ([]byte, bool, error)
}

// Handler implements chat.Handler.
type Handler struct {
	Store  Store
	Engine doer
	Setup  func() *view.Setup
	Clock  jobs.Clock
	Redact func(string) string
	SignIn SignIn
	Log    *slog.Logger

	senders sync.Map // a sender's name → *rate.Limiter
}

// View returns what the sender of a request may look at.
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
func (h *Handler) Handle(ctx context.Context, req chat.Request) (chat.Reply, error) {
	return h.guard(req, func() (chat.Reply, error) { return h.handle(ctx, req) })
}

// guard answers for a command that panics, here or inside the engine.
func (h *Handler) guard(req chat.Request, command func() (chat.Reply, error)) (reply chat.Reply, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Log.Error("a command panicked", "panic", cause, "stack", string(debug.Stack()))
			err = engine.ErrPanicked
		}
		if errors.Is(err, engine.ErrPanicked) {
			reply, err = h.failure(req), nil
		}
	}()
	return command()
}

func (h *Handler) failure(req chat.Request) chat.Reply {
	l := cmp.Or(req.Language, h.Setup().Routes.Language(req.Origin))
	text := l.Sprintf("This command hit an internal error and changed nothing. Jobs and other commands go on as usual. The service's log has the details for a bug report.",
		"该命令遇到内部错误，未做任何更改。任务和其他命令不受影响。详情见服务日志，请据此反馈问题。")
	return chat.Reply{Result: chat.Failed, Message: chat.Message{Language: l, Tone: chat.Broken, Lead: []string{text}}}
}

func (h *Handler) handle(ctx context.Context, req chat.Request) (chat.Reply, error) {
	p, err := parse(req.Text)
	if err == nil && req.Reason != "" && p.spec.args == anyText && len(p.args) > 0 {
		p.args = append(p.args, word{raw: req.Reason})
	}
	err = cmp.Or(h.admit(req), err)
	if err == nil && p.spec.stored {
		return h.stored(ctx, req, p)
	}
	c := h.newCall(req, p)
	if err == nil {
		err = p.spec.run(c)
	}
	if err = c.finish(err); err != nil || c.reply.Result != chat.Forbidden && c.followers == nil {
		return c.reply, err
	}
	return h.record(ctx, c)
}

// stored runs a command inside the engine, so that what it reads is still true when
// it acts, and two people tapping at once are taken one after the other.
func (h *Handler) stored(ctx context.Context, req chat.Request, p parsed) (chat.Reply, error) {
	var c *call
	var failure error
	answer, repeat, err := h.Engine.Do(ctx, receiptID(req), func(state *flow.State) engine.Result {
		// The engine may call this twice, and a command edits its arguments as it reads them.
		c = h.newCall(req, parsed{spec: p.spec, args: slices.Clone(p.args), flags: maps.Clone(p.flags)})
		c.state, c.Flow, c.Now = state, &state.View, state.Now()
		if failure = c.finish(p.spec.run(c)); failure != nil {
			return engine.Result{}
		}
		return c.result()
	})
	switch {
	case err != nil:
		return chat.Reply{}, err
	case !repeat:
		return c.reply, failure
	}
	var first receipt
	err = json.Unmarshal(answer, &first)
	return first.reply(), err
}

// finish turns a refusal into its reply. Any other error means that there is no answer.
func (c *call) finish(err error) error {
	if conflict, ok := errors.AsType[*flow.Refusal](err); ok {
		err = &refusal{result: chat.Conflict, text: conflict.Text}
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		r.text = r.text.Map(c.redact) // it may repeat what was typed
		c.reply.Result, c.outcome, err = r.result, r.text, nil
		c.reply.Message.Lead = []string{r.text.In(c.language)}
		if c.req.Public && c.req.Button {
			// The group saw no tap, so it could not tell whom the refusal is for.
			c.reply.Message.Lead[0] = c.language.Sprintf("To %s: %s", "致 %s：%s", c.who(), r.text)
		}
	}
	c.reply.Result = cmp.Or(c.reply.Result, chat.Answered)
	c.reply.Message.Language = c.language
	c.addLink()
	return cmp.Or(err, c.Flow.Err())
}

// record stores what a command that ran outside the engine left: a refusal, or events.
func (h *Handler) record(ctx context.Context, c *call) (_ chat.Reply, err error) {
	_, c.reply.Repeat, err = h.Engine.Do(ctx, receiptID(c.req), func(state *flow.State) engine.Result {
		for _, e := range c.followers {
			state.Emit(e)
		}
		return c.result()
	})
	return c.reply, err
}
