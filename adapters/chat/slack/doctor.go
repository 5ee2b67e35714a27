package slack

import (
	"context"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Diagnose implements doctor.Diagnoser.
func (p *Platform) Diagnose(ctx context.Context) []doctor.Finding {
	if !p.configured {
		return nil
	}
	_, err := p.api.AuthTestContext(ctx)
	found := doctor.Outcome(classify("try bot_token", err), "Slack accepts bot_token", "correct slack.bot_token")
	if p.spec.AppToken != "" {
		// This only asks for an address. A connection would receive some of the running service's
		// commands.
		_, _, err := p.api.StartSocketModeContext(ctx)
		found = append(found, doctor.Outcome(classify("try app_token", err), "Slack accepts app_token", "correct slack.app_token, and turn Socket Mode on")...)
	}
	return found
}

// Diagnose implements doctor.Diagnoser. Only a member can read a channel, so reading it shows
// whether the bot is a member. The scope for reading is optional, so other refusals prove nothing.
func (c *channel) Diagnose(ctx context.Context) []doctor.Finding {
	conversation, err := c.conversation(ctx, c.id)
	if err == nil && conversation == c.id {
		_, err = c.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: c.id, Limit: 1})
		if codeOf(err) != "" && !hasCode(err, noAccess) {
			return nil
		}
		err = classify("read "+c.id, err)
	}
	if _, limited := chat.RateLimitWait(err); limited {
		return nil
	}
	return doctor.Outcome(err, "the bot can reach "+c.id, "check the channel's id, and that the bot is in it")
}
