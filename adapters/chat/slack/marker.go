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

// postMarker identifies a post, or one part of it. Slack has no idempotency key, so the marker is
// put into the message. Before a retry, the conversation is searched for it.
type postMarker struct {
	id      string // a block id; empty if the message never has to be found again
	inDoubt bool

	// A shared file has no blocks, so it is recognised by its name, its size and its place after
	// its post's message.
	file  chat.File
	after string
}

const markerPrefix = "sluice-"

func markerOf(key string, inDoubt bool, part ...string) postMarker {
	if key == "" {
		return postMarker{}
	}
	sum := sha256.Sum256([]byte(key + "\x00" + strings.Join(part, "\x00")))
	return postMarker{id: markerPrefix + hex.EncodeToString(sum[:12]), inDoubt: inDoubt}
}

// markerOn returns a message's marker, or "" if it has none.
func markerOn(m slackgo.Message) string {
	if blocks := m.Blocks.BlockSet; len(blocks) > 0 && strings.HasPrefix(blocks[0].ID(), markerPrefix) {
		return blocks[0].ID()
	}
	return ""
}

// findIn returns the ts of the message or file with this marker, or "".
func (marker postMarker) findIn(messages []slackgo.Message) string {
	if i := slices.IndexFunc(messages, func(m slackgo.Message) bool { return marker.id != "" && markerOn(m) == marker.id }); i >= 0 {
		return messages[i].Timestamp
	}
	// Every attempt's files have the same names, and a later post can overtake an earlier one's
	// files. A file therefore counts only if no other post in the thread can be its owner.
	otherOwners := 0
	for _, m := range messages {
		i := slices.IndexFunc(m.Files, func(f slackgo.File) bool { return f.Title == marker.file.Name })
		switch {
		case marker.after == "" || m.Timestamp == marker.after:
		case markerOn(m) != "":
			otherOwners++
		case i < 0:
		case m.Timestamp < marker.after:
			otherOwners = max(otherOwners-1, 0)
		case otherOwners == 0 && int64(m.Files[i].Size) == marker.file.Size:
			return m.Timestamp
		}
	}
	return ""
}

// arrived returns the ts of the message with this marker, if an earlier try may have sent one and
// it can be found.
func (p *Platform) arrived(ctx context.Context, at place, marker postMarker) (string, error) {
	if !marker.inDoubt {
		return "", nil
	}
	messages, err := p.history(ctx, at)
	if ts := marker.findIn(messages); ts != "" {
		return ts, nil
	}
	// Without the history scopes the error is permanent. Any other error is retried once, without
	// pausing the channel, because a late alert is worse than a duplicate.
	if p.uncheckedMarkers.Remove(marker.id) || err == nil || errors.Is(err, chat.ErrPermanent) {
		return "", nil
	}
	p.uncheckedMarkers.Add(marker.id, struct{}{})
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
