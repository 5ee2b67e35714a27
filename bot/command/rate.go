package command

import (
	"golang.org/x/time/rate"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Each command may cost a write, so a script gone wrong must not fill the disk. The
// limits are far above what a team, or a scheduler starting a night's work, sends.
const (
	perSecond = 1000
	burst     = 20_000
)

// admit refuses a sender who is over the limit. All who are not in `people` share one.
func (h *Handler) admit(req chat.Request) error {
	sender := req.User
	if !req.SignedIn() {
		sender, _ = h.Setup().People.Identify(req.Origin.Platform, req.User)
	}
	limiter, known := h.senders.Load(sender)
	if !known {
		limiter, _ = h.senders.LoadOrStore(sender, rate.NewLimiter(perSecond, burst))
	}
	if limiter.(*rate.Limiter).Allow() {
		return nil
	}
	return &refusal{chat.TooFast, locale.Textf("That is more than %d commands a second; slow down.", "命令超过每秒 %d 条，请稍后再试。", perSecond)}
}
