package slack

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

const callTimeout = 15 * time.Second

// postLimit is Slack's limit of one post a second in a channel, with the short bursts that it
// allows.
var postLimit = chat.Limit{Count: 20, Per: 20 * time.Second}

// channel is a conversation, or a user's direct messages. A message's reference is its ts.
type channel struct {
	*Platform
	id string
}

// Abilities implements chat.Channel.
func (c *channel) Abilities() chat.Abilities {
	return chat.Abilities{Platform: chat.Slack, Chat: c.id, Threads: true, Edits: true, Images: true, MaxFile: maxFile}
}

// Parts implements chat.Channel: the message, then each file in its thread.
func (c *channel) Parts(post chat.Post) []chat.Part {
	if !c.spec.listens() {
		post.Message = post.Message.WithTypedButtons("sluice do ")
	}
	var parts []chat.Part
	if post.Message.Plain() != "" || len(post.Message.Buttons) > 0 {
		parts = append(parts, chat.Part{Name: "message", Send: func(ctx context.Context, _ string) (string, error) {
			return c.deliver(ctx, place{c.id, post.Thread}, post)
		}})
	}
	for i, file := range post.Files {
		file.Name = chat.OneLine(file.Name)
		name := "file " + strconv.Itoa(i+1)
		parts = append(parts, chat.Part{Name: name, Send: func(ctx context.Context, ref string) (string, error) {
			marker := markerOf(post.Key, post.InDoubt, name)
			marker.file, marker.after = file, ref
			return ref, c.attach(ctx, place{c.id, cmp.Or(post.Thread, ref)}, file, marker, post.Message.Language)
		}})
	}
	return parts
}

// conversation turns a user's id into the id of their direct messages. Only posting accepts a
// user's id.
func (p *Platform) conversation(ctx context.Context, id string) (string, error) {
	if !strings.HasPrefix(id, "U") && !strings.HasPrefix(id, "W") {
		return id, nil
	}
	if direct, ok := p.directs.Get(id); ok {
		return direct, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	opened, _, _, err := p.api.OpenConversationContext(ctx, &slackgo.OpenConversationParameters{Users: []string{id}})
	if err == nil && opened == nil {
		err = errors.New("the answer names no conversation")
	}
	if err != nil {
		return "", classify("open direct messages with "+id, err)
	}
	p.directs.Add(id, opened.ID)
	return opened.ID, nil
}

// deliver edits the message that the post names, or posts a new one if that is not possible.
func (p *Platform) deliver(ctx context.Context, at place, post chat.Post) (string, error) {
	marker := markerOf(post.Key, post.InDoubt)
	if post.Edit != "" {
		conversation, err := p.conversation(ctx, at.conversation)
		if err == nil {
			err = p.updates.Take(p.clock.Now())
		}
		if err != nil {
			return "", err
		}
		ts, err := p.send(ctx, conversation, post.Message, marker.id, slackgo.MsgOptionUpdate(post.Edit))
		if !hasCode(err, cannotEdit) {
			return ts, classify("edit a message in "+at.conversation, err)
		}
	}
	return p.postWithinLimit(ctx, at, post.Message, marker)
}

func (p *Platform) postWithinLimit(ctx context.Context, at place, m chat.Message, marker postMarker) (string, error) {
	window := chat.NewWindow(postLimit)
	if kept, ok, _ := p.posts.PeekOrAdd(at.conversation, window); ok {
		window = kept
	}
	if err := window.Take(p.clock.Now()); err != nil {
		return "", err
	}
	return p.post(ctx, at, m, marker)
}

// post sends a message, unless an earlier try is found to have arrived.
func (p *Platform) post(ctx context.Context, at place, m chat.Message, marker postMarker) (string, error) {
	if ts, err := p.arrived(ctx, at, marker); ts != "" || err != nil {
		return ts, err
	}
	ts, err := p.send(ctx, at.conversation, m, marker.id, inThread(at.thread))
	if at.thread != "" && hasCode(err, threadGone) {
		return p.post(ctx, place{conversation: at.conversation}, m, marker)
	}
	return ts, classify("post to "+at.conversation, err)
}

// send makes one chat call with the message as blocks, or as text if Slack refuses those. It
// returns the library's error unclassified.
func (p *Platform) send(ctx context.Context, conversation string, m chat.Message, blockID string, how ...slackgo.MsgOption) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	method := slackgo.MsgOptionCompose(how...)
	_, ts, _, err := p.api.SendMessageContext(ctx, conversation, method, card(m, blockID).options())
	if hasCode(err, needsSimpler) {
		p.log.Warn("Slack refused a message's layout, so it goes as text", "error", err)
		_, ts, _, err = p.api.SendMessageContext(ctx, conversation, method, simple(m).options())
	}
	if err == nil && ts == "" {
		err = errNoTimestamp
	}
	return ts, err
}

func inThread(ts string) slackgo.MsgOption {
	if ts == "" {
		return slackgo.MsgOptionCompose()
	}
	return slackgo.MsgOptionTS(ts)
}
