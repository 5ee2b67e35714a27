package wecom

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// NeedsService implements doctor.Hosted: subscribing to try the bot would evict the service.
func (p *Platform) NeedsService() bool { return p.bot != nil }

// Diagnose implements doctor.Diagnoser. It never subscribes.
func (p *Platform) Diagnose(ctx context.Context) (found []doctor.Finding) {
	if p.bot != nil {
		found = append(found, p.bot.link.examine(ctx))
	}
	if p.callback != nil {
		found = append(found, doctor.Good("the bot takes callbacks at /wecom/bot, which WeCom tries when the URL is saved"))
	}
	if p.app != nil {
		_, err := p.app.accessToken(ctx, "")
		found = append(found, doctor.Outcome(err, "the app's secret is accepted", "check corp_id and secret under wecom.app")...)
	}
	return found
}

func (l *link) examine(ctx context.Context) doctor.Finding {
	l.mu.Lock()
	kept := l.kept
	l.mu.Unlock()
	if !kept {
		return doctor.Warning("the bot was not tried, since WeCom allows it one connection, which is the service's", "start `sluice serve`, and run this again")
	}
	if _, err := l.session(ctx); err != nil {
		return doctor.Failure(err, "mend wecom.bot and reload; the service's log has each try")
	}
	return doctor.Good("the service's bot is connected")
}

// NeedsService implements doctor.Hosted.
func (g *group) NeedsService() bool { return g.bot != nil }

// Diagnose implements doctor.Diagnoser. An upload tries the webhook's key, and shows nothing in the group.
func (g *group) Diagnose(ctx context.Context) []doctor.Finding {
	if g.webhook == nil {
		return nil
	}
	_, err := g.webhook.upload(ctx, file{kind: fileKind, name: "sluice.txt", data: []byte("sluice doctor\n")})
	if err != nil {
		err = fmt.Errorf("try the webhook: %w", err)
	}
	return doctor.Outcome(err, "WeCom accepts the webhook", "check wecom_webhook against the address that the group's robot shows")
}
