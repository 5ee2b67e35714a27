package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// Undelivered is the dead letters of one address.
type Undelivered struct {
	To     string
	Count  int
	Died   time.Time    // when delivery of the newest one was given up
	Error  string       // why it failed
	Events []jobs.Event // what the newest few were about
}

// DeadLetters returns the dead letters, oldest first, each with only the items that the viewer
// may view. A letter that has none is left out.
func (v Alerts) DeadLetters() ([]outbox.Delivery, error) {
	dead, err := v.store.DeadLetters()
	for i, letter := range dead {
		// Everyone in a channel would have read what was sent to it.
		if channel := v.Routes.Channel(letter.To.Channel); channel == nil || !channel.At(v.Origin) {
			dead[i].Items = slices.DeleteFunc(letter.Items, func(item outbox.Item) bool { return !v.seesEvent(item.Event) })
		}
	}
	return slices.DeleteFunc(dead, func(letter outbox.Delivery) bool { return len(letter.Items) == 0 }), err
}

// Undelivered sums up DeadLetters by address, starting with the address that has the newest letter.
func (v Alerts) Undelivered() ([]Undelivered, error) {
	const listed = 10
	dead, err := v.DeadLetters()
	var all []Undelivered
	for _, d := range slices.Backward(dead) {
		i := slices.IndexFunc(all, func(u Undelivered) bool { return u.To == d.To.String() })
		if i < 0 {
			i = len(all)
			all = append(all, Undelivered{To: d.To.String(), Died: d.Died, Error: d.Error})
		}
		all[i].Count++
		for _, item := range d.Items[:min(len(d.Items), listed-len(all[i].Events))] {
			all[i].Events = append(all[i].Events, item.Event)
		}
	}
	return all, err
}

// SeesChannel reports whether there is a channel of this name that the viewer may know about:
// they are in it, or a job or schema that they may view reports to it.
func (v Alerts) SeesChannel(name string) bool {
	channel := v.Routes.Channel(name)
	if channel == nil {
		return false
	}
	return v.seesProject("") || channel.At(v.Origin) || v.anyReportsTo(channel, true)
}
