package command

import (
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

type offer struct {
	buttons []chat.Button
	at      time.Time
	thread  string
}

func conversationOf(req chat.Request) [3]string {
	return [3]string{req.Origin.Platform, req.Origin.Chat, req.User}
}

// remember keeps the buttons of the latest answer to a sender.
func (f *followUps) remember(req chat.Request, buttons []chat.Button, now time.Time) {
	f.byConversation.Store(conversationOf(req), offer{buttons, now, req.Origin.Thread})
}

// commandFor returns the command of the follow-up whose label, in either language, is the text of a request. It is empty if there is none.
func (f *followUps) commandFor(req chat.Request, store Store, now time.Time) string {
	value, _ := f.byConversation.Load(conversationOf(req))
	last, _ := value.(offer)
	// Under a run's alert, the sender means that run, and not something that they previewed elsewhere.
	if req.Origin.Thread != last.thread {
		if _, underAlert, err := store.ThreadRun(req.Origin); underAlert || err != nil {
			return ""
		}
	}
	for _, b := range last.buttons {
		typed := syntax.Says(req.Text, b.Caption.In(locale.English)) || syntax.Says(req.Text, b.Caption.In(locale.Chinese))
		if typed && now.Sub(last.at) <= followUpLife {
			return b.Typed
		}
	}
	return ""
}
