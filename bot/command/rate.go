package command

import (
	"sync"

	"golang.org/x/time/rate"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Each command may write to the store, so a faulty script could fill the disk. These
// limits are far higher than what a team sends, or a scheduler that starts a night's work.
const (
	perSecond = 1000
	burst     = 20_000
)

// rateLimits has a *rate.Limiter for each sender. All senders who are not in `people` share one.
type rateLimits struct{ bySender sync.Map }

// admit refuses a sender who is over the limit.
func (r *rateLimits) admit(who view.Viewer) error {
	sender := view.Viewer{Person: who.Person, Admin: who.Admin}
	limiter, known := r.bySender.Load(sender)
	if !known {
		limiter, _ = r.bySender.LoadOrStore(sender, rate.NewLimiter(perSecond, burst))
	}
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return &reply.Refusal{Result: chat.TooFast, Text: locale.New("cmd_reply:too_fast", "limit", perSecond)}
}
