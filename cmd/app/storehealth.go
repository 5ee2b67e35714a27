package app

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// reportStoreOutages notifies the operators when the store cannot be written. All work and all
// alerts wait during such an outage, so nobody would know about it otherwise.
func (s *Service) reportStoreOutages(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.engine.Stalled():
		}
		if s.reportOutage(ctx) {
			s.notify(ctx, locale.New("service:store_recovered"))
		}
	}
}

// reportOutage returns when the outage is over, and reports whether any channel was notified.
func (s *Service) reportOutage(ctx context.Context) (notified bool) {
	const shortestReported, retry = 3 * time.Second, time.Minute
	next := time.Now().Add(shortestReported)
	var notice directNotice
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		cause := s.engine.Healthy()
		if cause == nil {
			return notified
		}
		if time.Now().Before(next) {
			continue
		}
		if notice == nil {
			notice = s.directNotice(locale.New("service:store_unwritable", "error", cause))
		}
		notified = notice.send(ctx) || notified
		next = time.Now().Add(retry)
	}
}

// reportStoreDamage notifies the operators of the first damaged page that is found, even if the
// damage stops the service.
func (s *Service) reportStoreDamage(ctx context.Context) error {
	select {
	case <-ctx.Done():
		if len(s.store.Damage()) == 0 {
			return nil
		}
		return s.reportStoreDamage(context.WithoutCancel(ctx))
	case cause := <-s.store.Damage():
		s.env.Log.Error("the store is damaged", "error", cause)
		s.directNotice(locale.New("service:store_damaged", "error", cause)).send(context.WithoutCancel(ctx))
		return nil
	}
}
