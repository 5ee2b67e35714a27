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

// refused is a platform that refuses the service until it is mended.
type refused struct {
	chat.Listener
	tries  atomic.Int32
	mended atomic.Bool
}

func (r *refused) Listen(ctx context.Context, _ chat.Handler) error {
	if r.tries.Add(1); !r.mended.Load() {
		return chat.Permanent("invalid_auth")
	}
	<-ctx.Done()
	return nil
}

func TestARefusedPlatformIsToldOfOnceADayAndTriedUntilItIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told atomic.Int32
		platform := &refused{}
		ls := listeners{clock: jobs.SystemClock{}, failed: func(context.Context, error) { told.Add(1) }}
		go ls.listen(t.Context(), platform)
		time.Sleep(25*time.Hour + time.Minute)
		platform.mended.Store(true)
		time.Sleep(time.Hour)
		if told, tries := told.Load(), platform.tries.Load(); told != 2 || tries != 25*12+2 {
			t.Errorf("told %d times in %d tries", told, tries)
		}
	})
}
