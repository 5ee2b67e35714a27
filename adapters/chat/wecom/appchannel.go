package wecom

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// byUserID gives ids in lower case, since WeCom's plain ids ignore case.
var byUserID = chat.AddressKind{Key: "wecom", Example: "LinWei", Of: func(p chat.Person) string { return strings.ToLower(p.IDs[chat.WeComApp]) }}

// appChannel is a list of people to whom the app sends direct messages.
type appChannel struct {
	app   *app
	users func(chat.Post) ([]string, error)
}

// Abilities implements chat.Channel. Only a channel of exactly one person counts as a chat.
func (c *appChannel) Abilities() chat.Abilities {
	abilities := chat.Abilities{Images: true, MaxFile: maxFile, OneFile: true}
	if named, _ := c.users(chat.Post{}); len(named) == 1 && c.app.spec.hasCallbacks() {
		abilities.Platform, abilities.Chat = chat.WeComApp, named[0]
	}
	return abilities
}

// Reaches implements chat.Distributor.
func (c *appChannel) Reaches(direct jobs.Origin, owners []chat.Person) bool {
	users, _ := c.users(chat.Post{Owners: owners}) // an error comes with no users
	return direct.Platform == chat.WeComApp && slices.Contains(users, strings.ToLower(direct.Chat))
}

// Parts implements chat.Channel.
func (c *appChannel) Parts(post chat.Post) []chat.Part {
	users, err := c.users(post)
	if err != nil {
		return []chat.Part{chat.NewPart("summary", func(context.Context) error { return err })}
	}
	if len(users) == 0 {
		return nil
	}
	id := digest(append([]string{post.Key}, users...)...)
	// Without the stamp, WeCom would drop a second post with the same text as a duplicate.
	l := layout{bytes: appBytes, typing: typeElsewhere, stamp: `<font color="comment">#` + id[:6] + `</font>`}
	m := post.Message
	var buttons *card
	if c.app.spec.hasCallbacks() {
		l.typing = typeHere
		buttons = buttonCard(m, id)
		m = beforeCard(m)
	}
	parts := []chat.Part{chat.NewPart("summary", func(ctx context.Context) error {
		return c.app.post(ctx, users, markdownPayload(l.one(m)))
	})}
	if buttons != nil {
		parts = append(parts, chat.NewPart("card", func(ctx context.Context) error {
			err := c.app.post(ctx, users, cardPayload(buttons))
			if cardIsHopeless(err) {
				return c.app.post(ctx, users, markdownPayload(l.one(insteadOfCard(c.app.env, post.Message, err))))
			}
			return err
		}))
	}
	return append(parts, fileParts(post, func(ctx context.Context, key string, f chat.File) error {
		return c.app.files.send(ctx, key, f, func(message payload) error { return c.app.post(ctx, users, message) })
	})...)
}
