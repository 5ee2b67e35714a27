package alert

import (
	"fmt"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// handleGuarded handles an event, or gives it up if that has panicked.
func (s *Service) handleGuarded(b *batch, e jobs.Event) {
	s.guard(b, fmt.Sprintf("event %d (%s %s)", e.Seq, e.Kind, e.Job()), func() { b.handle(e) }, func() {})
}

// ringGuarded does what is due for an incident, or forgets the incident if that has panicked.
func (s *Service) ringGuarded(b *batch, incident *Incident) {
	name := fmt.Sprintf("the timer of %s at %s", incident.Key, incident.due())
	s.guard(b, name, func() { b.ring(incident) }, func() { *b.edit(incident.Key) = Incident{Key: incident.Key} })
}

// guard does one piece of a batch's work. If that panics, the batch may be half changed, so it
// fails and is worked out again, with giveUp and a notice in that piece's place. The work comes
// from the store, and would otherwise end the service again after each restart.
func (s *Service) guard(b *batch, name string, work, giveUp func()) {
	caught := panics.Try(func() {
		earlierPanics := s.panics[name]
		if earlierPanics == 0 {
			work()
			return
		}
		giveUp()
		if earlierPanics == 1 { // after that, it is the notice that panics, and only the log has it
			b.notice(jobs.Event{Kind: jobs.EventNotice, At: b.now, Subject: jobs.ServiceSubject{}, Payload: jobs.Notice{Text: locale.Textf(
				"A message was lost to an internal error. Jobs go on as usual; check `status`. The service's log has the details for a bug report.",
				"因内部错误，有一条消息未能生成。任务不受影响，请用 status 查看当前状态。详情见服务日志，请据此反馈问题。")}})
		}
	})
	if caught != nil {
		s.log.Error("an alert panicked", "at", name, "panic", caught.Value, "stack", string(caught.Stack))
		s.panics[name]++
		b.fail(fmt.Errorf("%s panicked", name))
	}
}
