package app

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// refused is a platform that refuses the service until it is fixed.
type refused struct {
	chat.Listener
	tries atomic.Int32
	fixed atomic.Bool
}

func (r *refused) Listen(ctx context.Context, _ chat.Handler) error {
	r.tries.Add(1)
	if !r.fixed.Load() {
		return chat.Permanent("invalid_auth")
	}
	<-ctx.Done()
	return nil
}

func TestARefusedPlatformIsReportedOnceADayAndRetriedUntilItIsFixed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notified atomic.Int32
		platform := &refused{}
		ls := listeners{clock: jobs.SystemClock{}, failed: func(context.Context, error) { notified.Add(1) }}
		go ls.listen(t.Context(), platform)
		time.Sleep(25*time.Hour + time.Minute)
		platform.fixed.Store(true)
		time.Sleep(time.Hour)
		if notified, tries := notified.Load(), platform.tries.Load(); notified != 2 || tries != 25*12+2 {
			t.Errorf("notified %d times in %d tries", notified, tries)
		}
	})
}
