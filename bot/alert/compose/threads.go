package compose

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// posted returns this address's messages on a topic, oldest first.
func (w *writer) posted(topic string) []outbox.Posted {
	all, err := w.store.Posted(topic)
	w.fail(err)
	return slices.DeleteFunc(all, func(p outbox.Posted) bool { return p.To != w.To || p.Place.Chat != w.can.Chat })
}

// toKeep returns how to remember a message that may be edited or replied to.
func (w *writer) toKeep(topic string, run jobs.Ref) *outbox.Posted {
	return &outbox.Posted{Topic: topic, Run: run, Place: jobs.Origin{Platform: w.can.Platform, Chat: w.can.Chat}}
}

// replace makes a letter the edit of an earlier message.
func replace(letter *outbox.Letter, earlier outbox.Posted) {
	letter.Edit = earlier.Place.Thread
	letter.Keep = &earlier
}

// placeInThread puts the letter of one item in its thread, or in place of the message that it replaces.
func placeInThread(w *writer, letter *outbox.Letter, m *message, item outbox.Item) {
	e := item.Event
	if item.Topic == "" && e.By != nil && w.can.Threads {
		letter.Thread = e.By.Origin.Thread
	}
	if item.Topic == "" || !w.can.Threads && !w.can.Edits {
		return
	}
	// An earlier try may have posted this very message, and others may have overtaken its files.
	// Only what came before it counts, so that the remaining files go to the same thread.
	earlier := w.posted(item.Topic)
	if own := slices.IndexFunc(earlier, func(p outbox.Posted) bool { return p.Place.Thread == w.Ref }); own >= 0 {
		earlier = earlier[:own]
	}
	if m.run.ID != 0 || e.Kind == jobs.EventBackfill {
		letter.Keep = w.toKeep(item.Topic, m.run)
	}
	// A person's action or a new attempt goes in the thread. A late alert or an escalation would be missed there.
	isReply := e.By != nil
	if m.run.ID != 0 {
		isReply = !slices.ContainsFunc(earlier, func(p outbox.Posted) bool { return p.Run == m.run })
	}
	switch {
	case len(earlier) == 0:
	case e.Kind == jobs.EventBackfill && w.can.Edits:
		replace(letter, earlier[0])
	case w.can.Threads && isReply:
		letter.Thread = earlier[0].Place.Thread
	}
}

// editSummaries updates a run's messages: the first, which people see without opening the
// thread, and those that are recent enough to still have buttons.
func editSummaries(w *writer, item outbox.Item) (letters []outbox.Letter) {
	latest, found := w.reads.Run(item.Event.Run().ID)
	posted := w.posted(item.Topic)
	if !found || len(posted) == 0 {
		return nil
	}
	streak := w.incident(item.Event).Streak
	oldest := posted[len(posted)-1].Run.Attempt
	if attempt := item.Event.Run().Attempt; attempt > 0 {
		oldest = min(oldest, attempt-1) // newer messages may have overtaken this edit
	}
	for i, p := range posted {
		run, found := w.reads.Attempt(p.Run)
		if !found || i > 0 && p.Run.Attempt < oldest || hasOwnPost(w, run) {
			continue
		}
		m := summary(w, run, latest)
		if streak.NotifiedRun == run.ID && streak.Count > 1 && run.Attempt == latest.Attempt {
			m.Foot = append(m.Foot, streak.Text().In(w.l))
		}
		letter := w.letter(m, w.Items)
		replace(&letter, p)
		letters = append(letters, letter)
	}
	return letters
}

// editBundle updates a message that lists several items.
func editBundle(w *writer, e jobs.Event) []outbox.Letter {
	bundle, found, err := w.store.Bundle(uint64(jobs.PayloadOf[jobs.BundleID](e)))
	w.fail(err)
	posted := w.posted(bundle.Topic())
	if !found || len(posted) == 0 {
		return nil
	}
	w.bundleName = bundle.Name()
	m := w.write(bundle.Group, bundle.Items)
	if m == nil {
		return nil
	}
	letter := w.letter(m, bundle.Items)
	replace(&letter, posted[0])
	return []outbox.Letter{letter}
}
