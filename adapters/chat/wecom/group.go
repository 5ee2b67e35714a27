package wecom

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// byWebhook is the reference of a summary that the webhook delivered, pings included.
const byWebhook = "webhook"

// botPatience is how long a post waits for a bot that is connected and yet cannot
// deliver, before it takes the webhook.
const botPatience = 30 * time.Second

// group is a chat that the bot posts to, or its webhook, or the bot with the webhook behind it.
type group struct {
	env     chat.Env
	to      address // empty where no bot listens
	bot     *socketBot
	webhook *webhook
}

// Abilities implements chat.Channel.
func (g *group) Abilities() chat.Abilities {
	abilities := chat.Abilities{Images: true, MaxFile: maxFile}
	if g.to.ID != "" {
		abilities.Platform, abilities.Chat = chat.WeComBot, g.to.ID
	}
	return abilities
}

// Parts implements chat.Channel: the summary, a card for its buttons, a ping for its owners,
// and the files. Each chooses its own way, so a bot that fails midway holds nothing back.
func (g *group) Parts(post chat.Post) []chat.Part {
	m := post.Message
	_, pings := pingPayload(m, func(chat.Person) bool { return false })
	pings = pings && g.webhook != nil
	// A terse post is three sends, its summary pinging those who have an id. An owner known
	// by phone needs a fourth, for which a post about many jobs gives up its card.
	_, byPhone := pingPayload(m, func(p chat.Person) bool { return p.IDs[chat.WeComApp] != "" })
	spared := post.Terse && post.Job == "" && pings && byPhone && len(post.Files) > 0
	var parts []chat.Part
	if m.Plain() != "" || len(m.Buttons) > 0 || len(post.Files) == 0 {
		parts = append(parts, chat.Part{Name: "summary", Send: func(ctx context.Context, _ string) (string, error) {
			return g.summary(ctx, post, post.Terse && pings && !byPhone)
		}})
	}
	if card := buttonCard(m, digest(post.Key, g.to.ID)); card != nil && g.bot != nil && !spared {
		parts = append(parts, part("card", func(ctx context.Context) error { return g.card(ctx, card) }))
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

// summary tries the webhook first if that spares a ping, and otherwise the bot, which takes more text.
func (g *group) summary(ctx context.Context, post chat.Post, webhookFirst bool) (ref string, err error) {
	hook := func() error {
		err := g.webhook.send(ctx, markdownPayload(g.webhookText(post.Message)))
		if err == nil {
			ref = byWebhook
		}
		return err
	}
	if webhookFirst && g.bot != nil && hook() == nil {
		return ref, nil
	}
	err = g.either(ctx, func() error {
		return g.bot.post(ctx, digest(post.Key), g.to, markdownPayload(botText(post.Message, g.to.Type == directChat)))
	}, hook)
	return ref, err
}

func (g *group) card(ctx context.Context, c *card) error {
	err := g.bot.post(ctx, c.TaskID, g.to, cardPayload(c))
	if cardIsHopeless(err) || g.webhook != nil && g.botIsOut(ctx, err) {
		leaveCardOut(g.env, err)
		return nil
	}
	return err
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
	return g.either(ctx,
		func() error { return g.bot.postFile(ctx, key, g.to, f) },
		func() error { return g.webhook.sendFile(ctx, key, f) })
}

// either sends by the bot, and by the webhook if there is no bot or no use in waiting for it.
func (g *group) either(ctx context.Context, byBot, byWebhook func() error) error {
	if g.bot == nil {
		return byWebhook()
	}
	botErr := byBot()
	if g.webhook == nil || !g.botIsOut(ctx, botErr) {
		return botErr
	}
	switch err := byWebhook(); {
	case err == nil:
		g.env.Log.Warn("sent by the webhook, since the bot could not", "chat", g.to.ID, "error", botErr)
		return nil
	case isPermanent(err):
		// The bot may still come back, so its failure says whether to try again.
		return fmt.Errorf("bot: %w; webhook: %s", botErr, err.Error())
	default:
		return fmt.Errorf("bot: %s; webhook: %w", botErr.Error(), err)
	}
}

// botIsOut notes how a call of the bot's ended, and reports whether to stop waiting for it.
func (g *group) botIsOut(ctx context.Context, err error) bool {
	if wait, limited := chat.WaitOf(err); limited {
		return wait > 2*time.Minute // the limit of an hour
	}
	failing := g.bot.room(g.to.ID).failingFor(g.env.Clock.Now(), err)
	return err != nil && ctx.Err() == nil && !errors.Is(err, errStopped) &&
		(isPermanent(err) || errors.Is(err, errDown) || refused(err, codeCannotPush) || failing >= botPatience)
}
