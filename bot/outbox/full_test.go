package outbox_test

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

type fullStore struct {
	outbox.Store
	full *atomic.Bool
}

func (s fullStore) SaveDeliveries(change outbox.Change) error {
	if s.full.Load() {
		return errors.New("no space left on device")
	}
	return s.Store.SaveDeliveries(change)
}

func TestWhatArrivedOnAFullDiskIsRecordedOnceThereIsRoom(t *testing.T) {
	withPost(t, func(context.Context, call) error { return nil }, func(p *post) {
		p.stop()
		store := fullStore{p.store, new(atomic.Bool)}
		store.full.Store(true)
		var err error
		if p.box, err = outbox.Open(store, p, jobs.SystemClock{}, slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(p.t.Context())
		p.stop = cancel
		go p.box.Run(ctx)
		p.add("a", "", 1, outbox.Policy{})
		p.expect(time.Minute, "1.text@0", "1.file@0")
		store.full.Store(false)
		time.Sleep(2 * time.Second)
		if waiting, _, err := p.store.Deliveries(); len(waiting) > 0 || err != nil {
			t.Errorf("a restart would send %d again: %v", len(waiting), err)
		}
	})
}
