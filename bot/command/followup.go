package command

import (
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

// followUpLife is how long the label of a follow-up button can be typed in place of a tap.
const followUpLife = 10 * time.Minute

// followUps remembers the buttons that continue each person's last command in each chat: Confirm,
// Next page, and the choices of a question. Such a label has no target of its own, so typing it
// needs this context. They are kept only in memory; the buttons themselves work after a restart too.
type followUps struct{ byConversation sync.Map }

type conversation struct{ platform, chat, user string }

type offer struct {
	buttons []chat.Button
	at      time.Time
}

func conversationOf(req chat.Request) conversation {
	return conversation{req.Origin.Platform, req.Origin.Chat, req.User}
}

// remember replaces a sender's follow-ups with those among an answer's buttons.
func (f *followUps) remember(req chat.Request, buttons []chat.Button, now time.Time) {
	if !req.FromChat() {
		return // scripts may share an API token, and must not confirm each other's previews
	}
	buttons = slices.DeleteFunc(slices.Clone(buttons), func(b chat.Button) bool { return b.Typed == "" })
	if len(buttons) == 0 {
		f.byConversation.Delete(conversationOf(req))
	} else {
		f.byConversation.Store(conversationOf(req), offer{buttons, now})
	}
}

// labelled returns the follow-up whose label, in either language, is the text of a request.
func (f *followUps) labelled(req chat.Request, now time.Time) (chat.Button, bool) {
	value, _ := f.byConversation.Load(conversationOf(req))
	last, _ := value.(offer)
	for _, b := range last.buttons {
		typed := syntax.Says(req.Text, b.Label().In(locale.English)) || syntax.Says(req.Text, b.Label().In(locale.Chinese))
		if typed && now.Sub(last.at) <= followUpLife {
			return b, true
		}
	}
	return chat.Button{}, false
}
