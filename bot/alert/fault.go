package alert

import (
	"fmt"
	"runtime/debug"

	"github.com/sluicebot/sluice/jobs"
)

// handleGuarded handles an event. If that panics, the batch may be half changed, so it fails
// and is worked out again with a notice in the event's place. The event is stored, and
// would otherwise end the service again after each restart.
func (s *Service) handleGuarded(b *batch, e jobs.Event) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("an event panicked", "kind", e.Kind, "job", e.Job, "panic", cause, "stack", string(debug.Stack()))
			s.panics[e.Seq]++
			b.fail(fmt.Errorf("an event of the kind %s panicked", e.Kind))
		}
	}()
	switch s.panics[e.Seq] {
	case 0:
		b.handle(e)
	case 1:
		b.handle(jobs.Event{Seq: e.Seq, Kind: jobs.EventNotice, At: e.At, Text: jobs.Textf(
			"A message was lost to an internal error. Jobs go on as usual; check `status`. The service's log has the details for a bug report.",
			"因内部错误，有一条消息未能生成。任务不受影响，请用 status 查看当前状态。详情见服务日志，请据此反馈问题。")})
	default: // the notice panicked too, so only the log has it
	}
}
