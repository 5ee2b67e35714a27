package compose

import (
	"slices"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// postedStore is a store that has only these posted messages.
type postedStore struct {
	Store
	posted []outbox.Posted
}

func (s postedStore) Posted(string) ([]outbox.Posted, error) { return slices.Clone(s.posted), nil }

func TestFilesThatAreSentLateGoToTheThreadOfTheirMessage(t *testing.T) {
	first, second := jobs.Ref{ID: 1, Attempt: 1}, jobs.Ref{ID: 1, Attempt: 2}
	store := postedStore{posted: []outbox.Posted{
		{Run: first, Place: jobs.Origin{Thread: "first summary"}},
		{Run: second, Place: jobs.Origin{Thread: "reply"}},
		{Run: second, Place: jobs.Origin{Thread: "escalation"}},
	}}
	for name, c := range map[string]struct {
		run        jobs.Ref
		wantThread string
	}{
		"first summary": {first, ""},
		"reply":         {second, "first summary"},
		"escalation":    {second, ""},
	} {
		w := &writer{Composer: &Composer{store: store}, Delivery: outbox.Delivery{Ref: name}, can: chat.Abilities{Threads: true}}
		var letter outbox.Letter
		placeInThread(w, &letter, &message{run: c.run}, outbox.Item{Topic: "run 1"})
		if letter.Thread != c.wantThread {
			t.Errorf("the files of the %s go under %q, want %q", name, letter.Thread, c.wantThread)
		}
	}
}
