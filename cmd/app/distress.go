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
)

// callForHelp tells the operators when the store cannot be written. All work waits then,
// and so does every alert, so without this the night would pass in silence.
func (s *Service) callForHelp(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.engine.Stalled():
		}
		if s.tellOfStall(ctx) {
			s.notify(ctx, locale.Textf("The store can be written again, and the work goes on.", "存储已恢复写入，任务继续运行。"))
		}
	}
}

// tellOfStall returns when the stall is over, and reports whether anyone heard of it.
func (s *Service) tellOfStall(ctx context.Context) (told bool) {
	const blip, retry = 3 * time.Second, time.Minute
	next := time.Now().Add(blip)
	var call *distress
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		cause := s.engine.Healthy()
		if cause == nil {
			return told
		} else if time.Now().Before(next) {
			continue
		}
		if call == nil {
			call = s.distress(locale.Textf("Sluice cannot write its store, so no job runs and no alert is sent until it can: %s",
				"Sluice 无法写入存储，恢复之前不会运行任务或发送告警：%s", cause))
		}
		told, next = call.send(ctx) || told, time.Now().Add(retry)
	}
}

// tellOfDamage tells the operators of the first damaged page that is met, even if that stops the service.
func (s *Service) tellOfDamage(ctx context.Context) error {
	select {
	case <-ctx.Done():
		if len(s.store.Damage()) == 0 {
			return nil
		}
		return s.tellOfDamage(context.WithoutCancel(ctx))
	case cause := <-s.store.Damage():
		s.env.Log.Error("the store is damaged", "error", cause)
		s.distress(locale.Textf("Jobs and alerts may stop: %s", "存储已损坏，任务和告警可能中断：%s", cause)).send(context.WithoutCancel(ctx))
		return nil
	}
}

// distress is a notice that goes around the outbox, which stores a message before it sends it.
type distress struct {
	untold map[*route.Channel]chat.Post
}

func (s *Service) distress(text locale.Text) *distress {
	routes, d := s.config().Routes, &distress{map[*route.Channel]chat.Post{}}
	for _, name := range routes.Operators("") {
		channel := routes.Channel(name)
		d.untold[channel] = chat.Post{Key: rand.Text(), Severity: jobs.Critical, Message: render.Notice(text.Map(s.env.Secrets.Redact), channel.Language)}
	}
	return d
}

// send tries the channels that have yet to hear, and reports whether any did.
func (d *distress) send(ctx context.Context) (heard bool) {
	maps.DeleteFunc(d.untold, func(channel *route.Channel, post chat.Post) bool {
		err := sendNow(ctx, channel.Parts(post))
		heard = heard || err == nil
		return err == nil || errors.Is(err, chat.ErrPermanent)
	})
	return heard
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
