package app

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/report"
	"github.com/sluicebot/sluice/jobs"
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
			s.notify(ctx, jobs.Textf("The store can be written again, and the work goes on.", "存储已恢复写入，任务继续运行。"))
		}
	}
}

// tellOfStall returns when the stall is over, and reports whether anyone heard of it.
// It goes around the outbox, which stores a message before it sends it.
func (s *Service) tellOfStall(ctx context.Context) (told bool) {
	const blip, retry = 3 * time.Second, time.Minute
	routes, key := s.config().Routes, rand.Text()
	untold, next := routes.Operators(""), time.Now().Add(blip)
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
		text := jobs.Textf("Sluice cannot write its store, so no job runs and no alert is sent until it can: %s",
			"Sluice 无法写入存储，恢复之前不会运行任务或发送告警：%s", s.env.Secrets.Redact(cause.Error()))
		untold = slices.DeleteFunc(untold, func(name string) bool {
			channel := routes.Channel(name)
			err := sendNow(ctx, channel.Parts(chat.Post{Key: key + name, Severity: jobs.Critical, Message: report.Notice(text, channel.Language)}))
			told = told || err == nil
			return err == nil || errors.Is(err, chat.ErrPermanent)
		})
		next = time.Now().Add(retry)
	}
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
