package wecom

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// byWebhook is the reference of a summary that the webhook delivered, including its mentions.
const byWebhook = "webhook"

// fallbackDelay is how long a connected bot may keep failing before posts use the webhook instead.
const fallbackDelay = 30 * time.Second

// group is a group chat. Posts reach it through the bot, through a webhook, or through the bot with
// the webhook as a fallback.
type group struct {
	env     chat.Env
	to      address // empty if no bot is in the chat
	bot     *socketBot
	webhook *webhook
}

// Abilities implements chat.Channel.
func (g *group) Abilities() chat.Abilities {
	abilities := chat.Abilities{Images: true, MaxFile: maxFile, OneFile: true}
	if g.to.ID != "" {
		abilities.Platform, abilities.Chat = chat.WeComBot, g.to.ID
	}
	return abilities
}

// Parts implements chat.Channel. The parts are the summary, a card with its buttons, a ping for its
// owners, and the files. Each part falls back to the webhook by itself, so a bot that fails halfway
// through a post does not block the rest.
func (g *group) Parts(post chat.Post) []chat.Part {
	m := post.Message
	_, pings := pingPayload(m, func(chat.Person) bool { return false })
	pings = pings && g.webhook != nil
	// A terse post should be three sends, so its summary mentions the owners who have an id. An
	// owner known only by phone needs a fourth send. To make room, a post about many jobs omits its
	// card.
	_, byPhone := pingPayload(m, func(p chat.Person) bool { return p.IDs[chat.WeComApp] != "" })
	omitCard := post.Terse && post.Job == "" && pings && byPhone && len(post.Files) > 0
	var parts []chat.Part
	if m.Plain() != "" || len(m.Buttons) > 0 || len(post.Files) == 0 {
		parts = append(parts, chat.Part{Name: "summary", Send: func(ctx context.Context, _ string) (string, error) {
			return g.summary(ctx, post, !omitCard, post.Terse && pings && !byPhone)
		}})
	}
	if card := buttonCard(m, digest(post.Key, g.to.ID)); card != nil && g.bot != nil && !omitCard {
		parts = append(parts, chat.Part{Name: "card", Send: func(ctx context.Context, ref string) (string, error) { return "", g.card(ctx, m, card, ref) }})
	}
	if pings {
		parts = append(parts, chat.Part{Name: "ping", Send: func(ctx context.Context, ref string) (string, error) { return "", g.ping(ctx, m, ref) }})
	}
	return append(parts, fileParts(post, g.file)...)
}

func (g *group) webhookText(m chat.Message) string {
	l := layout{bytes: webhookBytes, typing: typeInGroup, pings: true}
	if g.to.ID == "" {
		l.typing = typeElsewhere
	}
	return l.one(m)
}

// summary tries the webhook first if that saves a separate ping. Otherwise it prefers the bot,
// which accepts longer text.
func (g *group) summary(ctx context.Context, post chat.Post, cardFollows, webhookFirst bool) (ref string, err error) {
	hook := func() error {
		err := g.textByWebhook(ctx, post.Message)
		if err == nil {
			ref = byWebhook
		}
		return err
	}
	if webhookFirst && g.bot != nil && hook() == nil {
		return ref, nil
	}
	m := post.Message
	if cardFollows {
		m = beforeCard(m)
	}
	err = g.withFallback(ctx, func() error { return g.textByBot(ctx, digest(post.Key), m) }, hook)
	return ref, err
}

func (g *group) textByBot(ctx context.Context, key string, m chat.Message) error {
	return g.bot.post(ctx, key, g.to, markdownPayload(botText(m, g.to.Type == directChat)))
}

func (g *group) textByWebhook(ctx context.Context, m chat.Message) error {
	return g.webhook.send(ctx, markdownPayload(g.webhookText(m)))
}

// card sends a message's buttons. If the card cannot be sent, their commands are sent as text,
// unless the summary went by the webhook, which always lists them.
func (g *group) card(ctx context.Context, m chat.Message, c *card, ref string) error {
	err := g.bot.post(ctx, c.TaskID, g.to, cardPayload(c))
	botIsDown := !cardIsHopeless(err) && g.webhook != nil && g.botUnavailable(ctx, err)
	if !cardIsHopeless(err) && !botIsDown {
		return err
	}
	commands := insteadOfCard(g.env, m, err)
	byWebhookInstead := func() error { return g.textByWebhook(ctx, commands) }
	switch {
	case ref == byWebhook:
		return nil
	case botIsDown:
		return byWebhookInstead()
	default:
		return g.withFallback(ctx, func() error { return g.textByBot(ctx, digest(c.TaskID), commands) }, byWebhookInstead)
	}
}

func (g *group) ping(ctx context.Context, m chat.Message, ref string) error {
	var summary string
	if ref == byWebhook {
		summary = g.webhookText(m)
	}
	message, ok := pingPayload(m, func(p chat.Person) bool { return strings.Contains(summary, "<@"+p.IDs[chat.WeComApp]+">") })
	if !ok {
		return nil
	}
	if err := g.webhook.send(ctx, message); err != nil {
		return fmt.Errorf("ping the owners: %w", err)
	}
	return nil
}

func (g *group) file(ctx context.Context, key string, f chat.File) error {
	return g.withFallback(ctx,
		func() error { return g.bot.postFile(ctx, key, g.to, f) },
		func() error { return g.webhook.sendFile(ctx, key, f) })
}

// withFallback sends through the bot. It uses the webhook if there is no bot, or if the bot is
// unavailable.
func (g *group) withFallback(ctx context.Context, byBot, byWebhook func() error) error {
	if g.bot == nil {
		return byWebhook()
	}
	botErr := byBot()
	if g.webhook == nil || !g.botUnavailable(ctx, botErr) {
		return botErr
	}
	switch err := byWebhook(); {
	case err == nil:
		g.env.Log.Warn("sent by the webhook, since the bot could not", "chat", g.to.ID, "error", botErr)
		return nil
	case isPermanent(err):
		// The bot may still recover, so its error decides whether to retry.
		return fmt.Errorf("bot: %w; webhook: %s", botErr, err.Error())
	default:
		return fmt.Errorf("bot: %s; webhook: %w", botErr.Error(), err)
	}
}

// botUnavailable records the result of a call to the bot, and reports whether to stop waiting for
// the bot.
func (g *group) botUnavailable(ctx context.Context, err error) bool {
	if wait, limited := chat.RateLimitWait(err); limited {
		return wait > 2*time.Minute // the hourly limit was reached
	}
	failing := g.bot.chat(g.to.ID).failingFor(g.env.Clock.Now(), err)
	return err != nil && ctx.Err() == nil && !errors.Is(err, errStopped) &&
		(isPermanent(err) || errors.Is(err, errDown) || refused(err, codeCannotPush) || failing >= fallbackDelay)
}
