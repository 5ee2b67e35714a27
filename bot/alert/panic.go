package alert

import (
	"fmt"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// guard does one piece of a batch's work. After a panic the batch may be half changed, so it fails
// and is done again. The second time, a notice takes the place of that work, and its incident, if
// one is given, is dropped. The work comes from the store, and would otherwise panic for ever.
func (b *batch) guard(name string, incident *Incident, work func()) {
	caught := panics.Try(func() {
		earlierPanics := b.panics[name]
		if earlierPanics == 0 {
			work()
			return
		}
		if incident != nil {
			b.edit(incident).drop()
		}
		if earlierPanics == 1 { // if there are more, it is the notice that panics, and only the log has it
			notice := jobs.Notice{Text: locale.New("alert:lost_to_panic")}
			onNotice(b, jobs.Event{Kind: jobs.EventNotice, At: b.now, Subject: jobs.ServiceSubject{}, Payload: notice}, nil)
		}
	})
	// After a failure the state is unreliable, and later work is not to blame if it panics too.
	if caught != nil && b.err == nil && b.reads.Err() == nil {
		b.log.Error("an alert panicked", "at", name, "panic", caught.Value, "stack", string(caught.Stack))
		b.panics[name]++
		b.fail(fmt.Errorf("%s panicked", name))
	}
}
