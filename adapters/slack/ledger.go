package slack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

// place is a conversation, or a thread in one.
type place struct{ conversation, thread string }

func (p place) key() string { return p.conversation + "/" + p.thread }

// ledger is what is known to have arrived. chat.postMessage has no idempotency key, so
// each post carries a mark, and a place is read back when it may hold one unknown to
// us: after an answer was lost, and once after a start, which may follow a crash.
type ledger struct {
	marks  *chat.Recent[string] // the ts of the message with each mark or file id
	places *chat.Recent[knowledge]
	files  *chat.Recent[string] // by a file's mark, the id of an upload whose end is unknown
}

func newLedger() ledger {
	return ledger{chat.NewRecent[string](), chat.NewRecent[knowledge](), chat.NewRecent[string]()}
}

type knowledge int

const (
	unread knowledge = iota
	upToDate
	inDoubt
)

const markPrefix = "sluice-"

// markOf names a post, or a part of it, within the length of a block's id.
func markOf(key string, part ...string) string {
	if key == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(key + "\x00" + strings.Join(part, "\x00")))
	return markPrefix + hex.EncodeToString(sum[:12])
}

// arrived returns the ts of the message with a mark or a file id, if Slack lets us know of one.
func (p *Platform) arrived(ctx context.Context, at place, mark string) (string, error) {
	if mark == "" {
		return "", nil
	}
	if known, _ := p.ledger.places.Get(at.key()); known != upToDate {
		err := p.readBack(ctx, at)
		// Without the history scopes the error is permanent, and a post may come twice.
		if err == nil || errors.Is(err, chat.ErrPermanent) {
			p.ledger.places.Add(at.key(), upToDate)
		} else if known == inDoubt {
			// It is worth one more try to be sure, but no more: late is worse than twice.
			p.ledger.places.Add(at.key(), unread)
			return "", err
		}
	}
	ts, _ := p.ledger.marks.Get(at.conversation + mark)
	return ts, nil
}

// settle notes the classified outcome of a call that would have put a mark in a place.
func (l *ledger) settle(at place, mark, ts string, err error) {
	if unsure(err) {
		l.places.Add(at.key(), inDoubt)
	} else if err == nil && mark != "" {
		l.marks.Add(at.conversation+mark, ts)
	}
}

func (p *Platform) readBack(ctx context.Context, at place) error {
	messages, err := p.history(ctx, at)
	for _, m := range messages {
		for _, file := range m.Files {
			p.ledger.marks.Add(at.conversation+file.ID, m.Timestamp)
		}
		if all := m.Blocks.BlockSet; len(all) > 0 && strings.HasPrefix(all[0].ID(), markPrefix) {
			p.ledger.marks.Add(at.conversation+all[0].ID(), m.Timestamp)
		}
	}
	return classify("see what has arrived", err)
}

func (p *Platform) history(ctx context.Context, at place) ([]slackgo.Message, error) {
	const latest = 200
	ctx, cancel := context.WithTimeout(ctx, callTimeout/3)
	defer cancel()
	if at.thread != "" {
		messages, _, _, err := p.api.GetConversationRepliesContext(ctx,
			&slackgo.GetConversationRepliesParameters{ChannelID: at.conversation, Timestamp: at.thread, Limit: latest})
		return messages, err
	}
	page, err := p.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: at.conversation, Limit: latest})
	if err != nil {
		return nil, err
	}
	return page.Messages, nil
}
