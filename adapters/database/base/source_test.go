package base

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// fakeEngine is a server that needs some time for each login. It is its own connector and connection.
type fakeEngine struct {
	Engine
	driver.Conn
	loginTime time.Duration
}

func (e fakeEngine) Connector(bool) driver.Connector              { return e }
func (e fakeEngine) Connect(context.Context) (driver.Conn, error) { return e, nil }
func (fakeEngine) Driver() driver.Driver                          { return nil }
func (fakeEngine) Close() error                                   { return nil }
func (fakeEngine) Dropped(error) bool                             { return false }
func (fakeEngine) Diagnose(error) Diagnosis                       { return Diagnosis{} }

func (e fakeEngine) Attach(ctx context.Context, conn *sql.Conn, _ bool) (Link, error) {
	select {
	case <-time.After(e.loginTime):
		return &SQLLink{Conn: conn}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestWaitingForTheFirstLoginDoesNotUseUpTheTimeOfTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource("db", fakeEngine{loginTime: 10 * time.Second}, 4, time.UTC, nil, mask.Exit{})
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
	s := newSource("db", fakeEngine{}, 4, time.UTC, nil, mask.Exit{})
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
