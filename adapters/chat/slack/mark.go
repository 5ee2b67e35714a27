package slack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

// place is a conversation, or a thread in one. A user's id stands for their direct messages.
type place struct{ conversation, thread string }

// mark tells a post, or a part of it, from all others. Slack has no idempotency key, so the
// mark goes into the message, and a place is read back for one that may have arrived.
type mark struct {
	id      string // for a block; empty for what need not be recognised
	inDoubt bool

	// A shared file takes no block. It is known by its name and size, and by coming later
	// than the message of its post, since each attempt's files have the same names.
	file  chat.File
	after string
}

func markOf(key string, inDoubt bool, part ...string) mark {
	if key == "" {
		return mark{}
	}
	sum := sha256.Sum256([]byte(key + "\x00" + strings.Join(part, "\x00")))
	return mark{id: "sluice-" + hex.EncodeToString(sum[:12]), inDoubt: inDoubt}
}

func (k mark) isOn(m slackgo.Message) bool {
	if len(m.Blocks.BlockSet) > 0 && m.Blocks.BlockSet[0].ID() == k.id {
		return true
	}
	return k.after != "" && m.Timestamp > k.after && slices.ContainsFunc(m.Files, func(f slackgo.File) bool {
		return f.Title == k.file.Name && int64(f.Size) == k.file.Size
	})
}

// arrived returns the ts of the message with a mark that is in doubt, if Slack lets us know of one.
func (p *Platform) arrived(ctx context.Context, at place, k mark) (string, error) {
	if !k.inDoubt {
		return "", nil
	}
	messages, err := p.history(ctx, at)
	if i := slices.IndexFunc(messages, k.isOn); i >= 0 {
		return messages[i].Timestamp, nil
	}
	// Without the history scopes the error is permanent. Any other is worth one more try
	// to be sure, but no more, nor a pause of the whole channel: late is worse than twice.
	if p.unread.Remove(k.id) || err == nil || errors.Is(err, chat.ErrPermanent) {
		return "", nil
	}
	p.unread.Add(k.id, struct{}{})
	return "", fmt.Errorf("see whether it has arrived: %s", err.Error())
}

func (p *Platform) history(ctx context.Context, at place) ([]slackgo.Message, error) {
	const doing, page = "read the conversation", 200
	ctx, cancel := context.WithTimeout(ctx, callTimeout/3)
	defer cancel()
	conversation, err := p.conversation(ctx, at.conversation)
	if err != nil {
		return nil, err
	}
	if at.thread != "" {
		messages, _, _, err := p.api.GetConversationRepliesContext(ctx,
			&slackgo.GetConversationRepliesParameters{ChannelID: conversation, Timestamp: at.thread, Limit: page})
		return messages, classify(doing, err)
	}
	latest, err := p.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: conversation, Limit: page})
	if err != nil {
		return nil, classify(doing, err)
	}
	return latest.Messages, nil
}
