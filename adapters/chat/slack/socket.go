package slack

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/sluicebot/sluice/bot/chat"
)

// maxEnvelopes is how many envelopes are handled at once. Any more wait in the socket.
const maxEnvelopes = 256

// Listen implements chat.Listener. With an app token it keeps a Socket Mode connection.
func (p *Platform) Listen(ctx context.Context, h chat.Handler) error {
	if p.spec.AppToken != "" {
		if err := p.keepSocket(ctx, h); errors.Is(err, chat.ErrPermanent) {
			return err
		}
	}
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), chat.ShutdownGrace)
	defer cancel()
	p.responder.Wait(grace)
	return nil
}

// keepSocket serves until the context ends, or until Slack has refused the token several times in a
// row.
func (p *Platform) keepSocket(ctx context.Context, h chat.Handler) error {
	for refusals := 0; ; {
		s := &socket{inbound: inbound{p, h}}
		err := classify("connect with app_token", s.run(ctx))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if s.connected {
			refusals = 0
		}
		refusals++
		// An HTTP status without an error code may come from a proxy, and says nothing about the
		// token.
		if codeOf(err) == "" || !errors.Is(err, chat.ErrPermanent) {
			refusals = 0
		}
		if refusals == chat.MaxRefusals {
			return err
		}
		p.log.Error("no commands come from Slack", "error", err, "retry_in", p.maxRedial)
		chat.Sleep(ctx, p.maxRedial)
	}
}

// socket is one run of the library's client, which reconnects by itself.
type socket struct {
	inbound
	client *socketmode.Client
	end    context.CancelCauseFunc
	link   atomic.Int64 // incremented on every reconnection

	connected bool // at least once
}

// run serves until the context ends, Slack refuses the token, or the library waits too long between
// tries.
func (s *socket) run(ctx context.Context) error {
	// The library asks for the connection's address without a deadline, so a silent server would
	// block it for ever.
	withTimeout := chat.NewHTTPClient()
	withTimeout.Timeout = s.openWithin
	s.client = socketmode.New(s.newClient(withTimeout), socketmode.OptionPingInterval(s.pingWithin))
	ctx, s.end = context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.end(s.client.RunContext(ctx)) })
	slots := make(chan struct{}, maxEnvelopes)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-s.client.Events:
			envelope, link := s.envelopeOf(event), s.link.Load()
			if envelope == nil || envelope.EnvelopeID == "" {
				continue
			}
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				defer s.responder.Recover()
				s.serve(ctx, envelope, link)
			})
		}
	}
}

// envelopeOf returns what Slack sent, or handles an event about the connection itself.
func (s *socket) envelopeOf(event socketmode.Event) *socketmode.Request {
	switch data := event.Data.(type) {
	case *slackgo.ConnectingEvent:
		s.link.Add(1)
	case *socketmode.ConnectedEvent:
		s.connected = true
		s.log.Info("connected to Slack")
	case *slackgo.ConnectionErrorEvent:
		// The library's backoff grows to five minutes, so taps would keep failing long after Slack
		// is back.
		if _, limited := errors.AsType[*slackgo.RateLimitedError](data.ErrorObj); !limited && data.Backoff > s.maxRedial {
			s.end(data.ErrorObj)
		} else {
			s.log.Warn("cannot connect to Slack", "error", classify("connect", data.ErrorObj), "retry_in", data.Backoff)
		}
	case *socketmode.ErrorWriteFailed:
		if answer, ok := data.Response.Payload.(*privateAnswer); ok {
			s.answerPrivately(answer)
		}
	case *socketmode.ErrorBadMessage:
		// A payload that the library cannot parse may be readable here, and must be acknowledged
		// either way.
		var envelope socketmode.Request
		if json.Unmarshal(data.Message, &envelope) == nil {
			return &envelope
		}
	}
	if event.Type == socketmode.EventTypeHello && event.Request.NumConnections > 1 {
		s.log.Warn("this Slack app has other connections, and each command goes to any one of them; give each Sluice its own app")
	}
	return event.Request
}

func (s *socket) serve(ctx context.Context, envelope *socketmode.Request, link int64) {
	var answer *privateAnswer
	var err error
	switch envelope.Type {
	case socketmode.RequestTypeSlashCommands:
		var cmd slackgo.SlashCommand
		if err = json.Unmarshal(envelope.Payload, &cmd); err == nil {
			answer = s.command(cmd)
		}
	case socketmode.RequestTypeInteractive:
		err = s.interaction(envelope.Payload)
	case socketmode.RequestTypeEventsAPI:
		var c callback
		if err = json.Unmarshal(envelope.Payload, &c); err == nil && !s.event(c, envelope.RetryAttempt) {
			return
		}
	}
	if err != nil {
		s.log.Warn("a payload from Slack cannot be read", "type", envelope.Type, "error", err)
	}
	// An answer inside an acknowledgement is lost if the envelope's connection has closed.
	inAck := answer != nil && envelope.AcceptsResponsePayload && ctx.Err() == nil && s.link.Load() == link
	if inAck && s.client.AckCtx(ctx, envelope.EnvelopeID, answer) == nil {
		return
	}
	if answer != nil {
		s.answerPrivately(answer)
	}
	_ = s.client.AckCtx(ctx, envelope.EnvelopeID, nil) // it fails only as the service stops
}
