package wecom

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// NeedsService implements doctor.Hosted. Only the service can test the bot, because WeCom would
// disconnect the service if another process connected.
func (p *Platform) NeedsService() bool { return p.bot != nil }

// Diagnose implements doctor.Diagnoser. It never opens the bot's connection.
func (p *Platform) Diagnose(ctx context.Context) (found []doctor.Finding) {
	if p.bot != nil {
		found = append(found, p.bot.link.diagnose(ctx))
	}
	if p.callback != nil {
		found = append(found, doctor.Good("the bot receives callbacks at /wecom/bot; WeCom tests the URL when an admin saves it"))
	}
	if p.app != nil {
		_, err := p.app.accessToken(ctx, "")
		found = append(found, doctor.Outcome(err, "the app's secret is accepted", "check corp_id and secret under wecom.app")...)
	}
	return found
}

func (l *link) diagnose(ctx context.Context) doctor.Finding {
	l.mu.Lock()
	started := l.started
	l.mu.Unlock()
	if !started {
		return doctor.Warning("the bot was not tried, because WeCom allows it only one connection, which is reserved for the service", "start `sluice serve`, and run this again")
	}
	if _, err := l.session(ctx); err != nil {
		return doctor.Failure(err, "fix wecom.bot and reload; the service's log shows each attempt to connect")
	}
	return doctor.Good("the service's bot is connected")
}

// NeedsService implements doctor.Hosted.
func (g *group) NeedsService() bool { return g.bot != nil }

// Diagnose implements doctor.Diagnoser. It tests the webhook's key with an upload, which shows
// nothing in the group.
func (g *group) Diagnose(ctx context.Context) []doctor.Finding {
	if g.webhook == nil {
		return nil
	}
	_, err := g.webhook.upload(ctx, file{kind: fileKind, name: "sluice.txt", data: []byte("sluice doctor\n")})
	if err != nil {
		err = fmt.Errorf("test the webhook: %w", err)
	}
	return doctor.Outcome(err, "WeCom accepts the webhook", "check wecom_webhook against the address that the group's robot shows")
}
