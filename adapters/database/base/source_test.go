package base

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// fakeConnection is its own connector.
type fakeConnection struct{ driver.Conn }

func (c fakeConnection) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (fakeConnection) Driver() driver.Driver                          { return nil }
func (fakeConnection) Close() error                                   { return nil }

// fakeEngine is a server that needs some time for each login.
func fakeEngine(loginTime time.Duration) *Engine {
	return &Engine{
		Connector: fakeConnection{},
		Diagnose:  func(error) Diagnosis { return Diagnosis{} },
		Attach: func(ctx context.Context, link *SQLLink) (Link, error) {
			Sleep(ctx, loginTime)
			return link, ctx.Err()
		},
	}
}

func TestWaitingForTheFirstLoginDoesNotUseUpTheTimeOfTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource("db", fakeEngine(10*time.Second), 4, time.UTC, nil, mask.Exit{})
		defer s.Close()
		var readers sync.WaitGroup
		for range s.maxQueries {
			readers.Go(func() {
				if err := s.Read(t.Context(), func(warehouse.Session) error { return nil }); err != nil {
					t.Error(err)
				}
			})
		}
		readers.Wait()
	})
}

func TestAClosedSourceStillServesRunningJobsAndKeepsNoPool(t *testing.T) {
	s := newSource("db", fakeEngine(0), 4, time.UTC, nil, mask.Exit{})
	worked := 0
	work := func(warehouse.Session) error {
		worked++
		return nil
	}
	err := errors.Join(s.Read(t.Context(), work), s.Close(), s.Read(t.Context(), work))
	if err != nil || worked != 2 || s.pool != nil {
		t.Errorf("got %v after %d sessions, and the pool %v", err, worked, s.pool)
	}
}
