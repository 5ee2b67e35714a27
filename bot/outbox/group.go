package outbox

import (
	"maps"
	"slices"
	"time"
)

const (
	// A group goes when nothing has joined it for groupWait, or after maxGroupWait.
	groupWait    = 2 * time.Second
	maxGroupWait = 30 * time.Second
	// groupInterval is how long a group's follow-ups wait after its last message.
	groupInterval = 30 * time.Minute
)

// announcement records the last message of a group.
type announcement struct {
	at       time.Time
	critical bool // this message or an earlier one had a critical item
}

// isGroup reports whether the entry stands for several items with one cause, such as the runs of an outage.
func (e *entry) isGroup() bool { return e.Group != "" && len(e.Items) > 1 }

// gather merges each group that is due into one entry, and leaves the other groups out.
func (q *queue) gather(entries []*entry) (due []*entry) {
	groups := map[string][]*entry{}
	for _, e := range entries {
		if e.Group != "" && e.mergeable() {
			groups[e.Group] = append(groups[e.Group], e)
		}
	}
	for _, e := range entries {
		group := groups[e.Group]
		if e.Group == "" || !e.mergeable() {
			due = append(due, e)
		} else if e == group[0] && !q.arriving(group, groupWait, maxGroupWait) && len(filter(group, q.waitsForInterval)) < len(group) {
			e = q.merge(group)
			if e.Class != FollowUp { // the cause has come back, so its earlier interval is over
				delete(q.announced, e.RateLimit+e.Group)
			}
			due = append(due, e)
		}
	}
	return due
}

// waitsForInterval reports whether an entry must wait for its group's next message. The
// first critical one does not.
func (q *queue) waitsForInterval(e *entry) bool {
	last := q.announced[e.RateLimit+e.Group]
	return e.Class == FollowUp && e.mergeable() && (last.critical || !e.critical()) && q.within(last.at, groupInterval)
}

// startInterval notes that an entry has arrived. A group's first message starts the group
// interval only if it had several items, since a single one does not name the common cause.
func (q *queue) startInterval(e *entry) {
	key := e.RateLimit + e.Group
	maps.DeleteFunc(q.announced, func(_ string, last announcement) bool { return !q.within(last.at, groupInterval) })
	if last, found := q.announced[key]; found || e.isGroup() {
		q.announced[key] = announcement{q.now, last.critical || e.critical()}
	}
}

// dropOutdated removes a waiting follow-up once there is a newer message about its run, which
// would otherwise have to wait behind it.
func (q *queue) dropOutdated() {
	if len(q.announced) == 0 {
		return
	}
	var outdated []*entry
	hasNewer := map[string]bool{}
	for _, e := range slices.Backward(q.entries) {
		if len(e.Items) == 1 && hasNewer[e.Items[0].Topic] && q.waitsForInterval(e) {
			outdated = append(outdated, e)
		}
		for _, item := range e.Items {
			hasNewer[item.Topic] = hasNewer[item.Topic] || !e.optional()
		}
	}
	q.remove(outdated...)
}
