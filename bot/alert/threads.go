package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// posted returns the messages on a topic that this address has, oldest first.
func (w *writer) posted(topic string) []outbox.Posted {
	all, err := w.store.Posted(topic)
	w.fail(err)
	return slices.DeleteFunc(all, func(p outbox.Posted) bool { return p.To != w.to || p.Place.Chat != w.channel.Abilities().Chat })
}

// place puts a letter of one item in its thread, or over the message it replaces, and
// has it remembered if it may need an edit.
func (w *writer) place(letter *outbox.Letter, p piece, item outbox.Item) {
	can, e := w.channel.Abilities(), item.Event
	if !can.Threads && !can.Edits {
		return
	}
	if item.Topic == "" {
		if e.By != nil && can.Threads {
			letter.Thread = e.By.Origin.Thread
		}
		return
	}
	// Less its own message, so that files left for a later try go to the same thread.
	earlier := slices.DeleteFunc(w.posted(item.Topic), func(p outbox.Posted) bool { return p.Place.Thread == w.own })
	if p.run.ID != 0 || e.Kind == jobs.EventBackfill {
		letter.Keep = &outbox.Posted{Topic: item.Topic, Run: p.run, Place: jobs.Origin{Platform: can.Platform, Chat: can.Chat}}
	}
	switch {
	case len(earlier) == 0:
	case e.Kind == jobs.EventBackfill && can.Edits:
		letter.Edit, letter.Keep = earlier[0].Place.Thread, &earlier[0]
	case can.Threads && answers(p, e, earlier):
		letter.Thread = earlier[0].Place.Thread
	}
}

// answers reports whether a message belongs under the run's first. One that calls for
// attention anew, such as a late alert or an escalation, would be missed there.
func answers(p piece, e jobs.Event, earlier []outbox.Posted) bool {
	if p.run.ID == 0 {
		return e.By != nil
	}
	return !slices.ContainsFunc(earlier, func(other outbox.Posted) bool { return other.Run == p.run })
}

// edits brings a run's messages up to date: the first, which people see without
// opening the thread, and those recent enough to still have buttons.
func (w *writer) edits(item outbox.Item) (letters []outbox.Letter) {
	latest, ok := w.latest(item.Event.Run().ID)
	posted := w.posted(item.Topic)
	if !ok || len(posted) == 0 {
		return nil
	}
	incident, oldest := w.incident(item.Event), posted[len(posted)-1].Run.Attempt
	if attempt := item.Event.Run().Attempt; attempt > 0 {
		oldest = min(oldest, attempt-1) // newer messages may have overtaken this edit
	}
	for i, p := range posted {
		run, ok := w.attempt(p.Run)
		if !ok || i > 0 && p.Run.Attempt < oldest || w.madeItself(run) {
			continue
		}
		summary := w.summary(run, latest, true)
		if streak := incident.Streak; streak.NotifiedRun == run.ID && streak.Count > 1 && run.Attempt == latest.Attempt {
			summary.Foot = append(summary.Foot, streak.Text().In(w.l))
		}
		summary.files = nil
		letter := w.envelope(summary, []outbox.Item{item})
		letter.Edit, letter.Keep = p.Place.Thread, &p
		letters = append(letters, letter)
	}
	return letters
}
