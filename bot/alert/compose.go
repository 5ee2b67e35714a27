package alert

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// composer implements outbox.Composer.
type composer struct{ *Service }

func (c composer) Redact(text string) string { return c.config().Secrets.Redact(text) }

func (c composer) Mourn(dead outbox.Delivery) (notices []outbox.Delivery) {
	if dead.To.Channel == "" {
		return nil // one person's chat, which is no business of the channels
	}
	config := c.config()
	for _, name := range config.Routes.Operators(dead.To.Channel) {
		e := jobs.Event{Kind: jobs.EventUndelivered, At: dead.Died, Subject: jobs.ServiceSubject{}}
		if config.mayKnowOf(name, dead) {
			e.Payload = jobs.Undelivered{Channel: dead.To.Channel, Error: dead.Error}
		}
		notices = append(notices, outbox.Delivery{
			To: outbox.Address{Channel: name}, Items: []outbox.Item{{Severity: jobs.Warning, Event: e}}, Pace: outbox.Pace{Flow: flowNews, Optional: true},
		})
	}
	return notices
}

func (c composer) Compose(d outbox.Delivery) (outbox.Draft, error) {
	config := c.config()
	channel, err := config.channel(d.To)
	if err != nil {
		return outbox.Draft{}, err
	}
	w := &writer{Config: config, store: c.store, log: c.log, now: c.clock.Now(), to: d.To, channel: channel, l: channel.Language, crowded: d.Crowded, own: d.Ref}
	letters := w.letters(d)
	for i := range letters {
		letters[i].Message = letters[i].Message.Cleaned()
		if slices.ContainsFunc(d.Items, func(item outbox.Item) bool { return item.Vital }) && len(channel.Parts(letters[i].Post)) == 0 {
			w.fail(chat.Permanent("it reaches only `owners`, and this alert has none; name a person in its list, or give the job owners"))
		}
	}
	return outbox.Draft{Channel: channel, Letters: letters, Scratch: w.scratch}, w.err
}

// channel returns the channel at an address. A direct chat gets the default settings.
func (c *Config) channel(to outbox.Address) (*route.Channel, error) {
	if channel := c.Routes.Channel(to.Channel); channel != nil {
		return channel, nil
	}
	for _, listener := range c.Listeners {
		if direct, ok := listener.Chat(to.Chat); ok && to.Channel == "" {
			return &route.Channel{Channel: direct, Language: c.Routes.Language(to.Chat), Details: route.Attach}, nil
		}
	}
	return nil, chat.Permanent("%s is no longer in the config", to)
}

// writer words one delivery. After the first error from the store it goes on with
// zero values, and nothing is sent.
type writer struct {
	*Config
	store   Store
	log     *slog.Logger
	now     time.Time
	to      outbox.Address
	channel *route.Channel
	l       locale.Language
	crowded bool   // the channel is flooded
	own     string // the reference of this delivery's message, if an earlier try posted it

	name    string // its bundle's, once that is stored
	scratch string
	err     error
}

func (w *writer) fail(err error) { w.err = cmp.Or(w.err, err) }

// found passes a read's value on, and keeps its error.
func found[T any](w *writer, read func() (T, bool, error)) (T, bool) {
	value, ok, err := read()
	w.fail(err)
	return value, ok && err == nil
}

func (w *writer) attempt(ref jobs.Ref) (jobs.Run, bool) {
	return found(w, func() (jobs.Run, bool, error) { return w.store.Attempt(ref) })
}

func (w *writer) latest(id jobs.RunID) (jobs.Run, bool) {
	return found(w, func() (jobs.Run, bool, error) { return w.store.Run(id) })
}

func (w *writer) incident(e jobs.Event) Incident {
	incident, _ := found(w, func() (Incident, bool, error) { return w.store.Incident(e.Subject.IncidentKey()) })
	return incident
}

// sees reports whether the message may name a job. by is whose direct chat it goes to, if any.
func (w *writer) sees(subject jobs.Owned, by *jobs.Decision) bool {
	if w.to.Channel != "" || by == nil {
		return w.shows(subject)
	}
	profile := subject.Profile()
	return profile.ReportsToChannels() && (slices.Contains(profile.Owners, by.By) || w.Grants.In(by.By, profile.Project))
}

// piece is one item in words.
type piece struct {
	render.Entry
	files  func(*chat.Message) []chat.File // may be nil; may add a note
	attach bool                            // one line would lose what it has to say
	run    jobs.Ref                        // the attempt whose summary it is, if any
}

// wordings holds how each kind of item is worded. They report false when there is
// nothing left to say.
var wordings = map[jobs.EventKind]func(*writer, jobs.Event) (piece, bool){
	jobs.EventFinished:       (*writer).result,
	jobs.EventApprovalNeeded: (*writer).result,
	jobs.EventApproved:       (*writer).decision,
	jobs.EventRejected:       (*writer).decision,
	jobs.EventLate:           (*writer).lateRun,
	jobs.EventStuck:          (*writer).lateRun,
	jobs.EventHeld:           (*writer).lateRun,
	jobs.EventMissed:         (*writer).missed,
	jobs.EventBackfill:       (*writer).backfill,
	jobs.EventDetails:        (*writer).details,
	jobs.EventChart:          (*writer).chart,
	jobs.EventNotice:         (*writer).notice,
	jobs.EventAlert:          (*writer).outside,
	jobs.EventTable:          (*writer).table,
	jobs.EventSchema:         (*writer).schema,
	jobs.EventAck:            (*writer).quieted,
	jobs.EventMute:           (*writer).quieted,
	jobs.EventUnmute:         (*writer).quieted,
	jobs.EventUndelivered:    (*writer).undelivered,
}

func (w *writer) word(item outbox.Item) (piece, bool) {
	wording := wordings[item.Event.Kind]
	if wording == nil || isWatched(item.Event) && !w.mayTell(w.channel, item.Event) {
		return piece{}, false
	}
	p, ok := wording(w, item.Event)
	p.Severity, p.Lead = item.Severity, append(slices.Clip(p.Lead), w.notes(item)...)
	return p, ok
}

func (w *writer) notes(item outbox.Item) (lines []string) {
	for _, note := range item.Notes {
		lines = append(lines, note.In(w.l))
	}
	return lines
}

func (w *writer) letters(d outbox.Delivery) []outbox.Letter {
	first := d.Items[0]
	switch first.Event.Kind {
	case jobs.EventEditSummary:
		return w.edits(first)
	case jobs.EventEditBundle:
		return w.revision(first)
	case jobs.EventBackfill:
		d.Items = d.Items[:1] // each says how it stands
	}
	p, ok := w.together(d.Group, d.Items)
	var keep *outbox.Posted
	if ok && lists(p, d) {
		// Stored first and worded again, so that no change falls between the two.
		keep = w.bundle(d)
		p, ok = w.together(d.Group, d.Items)
	}
	if !ok {
		return nil
	}
	letter := w.envelope(p, d.Items)
	letter.Keep = keep
	if len(d.Items) == 1 {
		w.place(&letter, p, first)
	}
	return []outbox.Letter{letter}
}

// together words the items of one message.
func (w *writer) together(group string, items []outbox.Item) (piece, bool) {
	switch {
	case len(items) == 1:
		return w.word(items[0])
	case strings.HasPrefix(group, groupOutage):
		return w.outage(strings.TrimPrefix(group, groupOutage), items)
	case strings.HasPrefix(group, groupLate):
		p, ok := w.late(eventsOf(items)...)
		p.Lead = append(p.Lead, w.notes(items[0])...)
		return p, ok
	case group == groupMissed:
		return w.missedAll(eventsOf(items)...)
	default:
		return w.merged(items)
	}
}

func eventsOf(items []outbox.Item) []jobs.Event {
	events := make([]jobs.Event, len(items))
	for i, item := range items {
		events[i] = item.Event
	}
	return events
}

// envelope adds a piece's files, and what the platforms may want to know of its items.
func (w *writer) envelope(p piece, items []outbox.Item) outbox.Letter {
	post := chat.Post{Message: p.Message, Owners: w.owners(eventsOf(items)...), Severity: jobs.Info}
	if p.files != nil {
		post.Files = p.files(&post.Message)
	}
	first := w.profile(items[0].Event)
	post.Job, post.Project = routedName(first), first.Project
	for _, item := range items {
		if item.Severity == jobs.Critical || post.Severity == jobs.Info {
			post.Severity = item.Severity
		}
		subject := w.profile(item.Event)
		if routedName(subject) != post.Job {
			post.Job = ""
		}
		if subject.Project != post.Project {
			post.Project = ""
		}
	}
	post.Message.Link = w.page(post, p, items)
	return outbox.Letter{Post: post}
}

// owners returns each owner of the events' jobs once.
func (w *writer) owners(events ...jobs.Event) []chat.Person {
	var names []string
	seen := map[string]bool{}
	for _, e := range events {
		for _, owned := range w.concerned(e) {
			for _, name := range owned.Profile().Owners {
				if !seen[name] {
					seen[name], names = true, append(names, name)
				}
			}
		}
	}
	return w.People.Persons(names)
}
