package app

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// notify sends a notice about the service itself to the operators' channels, through the outbox.
func (s *Service) notify(ctx context.Context, text locale.Text) {
	err := s.engine.Apply(ctx, func(state *flow.State) {
		state.Emit(jobs.Event{Kind: jobs.EventNotice, Subject: jobs.ServiceSubject{}, Payload: jobs.Notice{Text: text}})
	})
	if err != nil && ctx.Err() == nil {
		s.env.Log.Error("a notice could not be stored", "notice", text.String(), "error", err)
	}
}

// directNotice is a notice that bypasses the store and the outbox, for use when one of those has
// failed. It holds the post for each channel that has not received it yet.
type directNotice map[*route.Channel]chat.Post

func (s *Service) directNotice(text locale.Text) directNotice {
	routes := s.config().Routes
	notice := directNotice{}
	for _, name := range routes.Operators("") {
		channel := routes.Channel(name)
		message := render.Notice(text.Map(s.env.Secrets.Redact), channel.Language)
		notice[channel] = chat.Post{Key: rand.Text(), Severity: jobs.Critical, Message: message}
	}
	return notice
}

// send tries the remaining channels, and reports whether any of them received the notice.
func (n directNotice) send(ctx context.Context) (delivered bool) {
	maps.DeleteFunc(n, func(channel *route.Channel, post chat.Post) bool {
		err := sendNow(ctx, channel.Parts(post))
		delivered = delivered || err == nil
		return err == nil || errors.Is(err, chat.ErrPermanent)
	})
	return delivered
}

// sendNow tries a post's parts once, in order.
func sendNow(ctx context.Context, parts []chat.Part) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var ref string
	for i := 0; err == nil && i < len(parts); i++ {
		ref, err = parts[i].Send(ctx, ref)
	}
	return err
}

// reportStoreOutages notifies the operators when the store cannot be written. All work and all
// alerts wait during such an outage, so nobody would know about it otherwise.
func (s *Service) reportStoreOutages(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.engine.Stalled():
		}
		if s.reportOutage(ctx) {
			s.notify(ctx, locale.New("service:store_recovered"))
		}
	}
}

// reportOutage returns when the outage is over, and reports whether any channel was notified.
func (s *Service) reportOutage(ctx context.Context) (notified bool) {
	const shortestReported, retry = 3 * time.Second, time.Minute
	next := time.Now().Add(shortestReported)
	var notice directNotice
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		cause := s.engine.Healthy()
		if cause == nil {
			return notified
		}
		if time.Now().Before(next) {
			continue
		}
		if notice == nil {
			notice = s.directNotice(locale.New("service:store_unwritable", "error", cause))
		}
		notified = notice.send(ctx) || notified
		next = time.Now().Add(retry)
	}
}

// reportStoreDamage notifies the operators of the first damaged page that is found, even if the
// damage stops the service.
func (s *Service) reportStoreDamage(ctx context.Context) error {
	select {
	case <-ctx.Done():
		if len(s.store.Damage()) == 0 {
			return nil
		}
		return s.reportStoreDamage(context.WithoutCancel(ctx))
	case cause := <-s.store.Damage():
		s.env.Log.Error("the store is damaged", "error", cause)
		s.directNotice(locale.New("service:store_damaged", "error", cause)).send(context.WithoutCancel(ctx))
		return nil
	}
}
