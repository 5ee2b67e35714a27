package database

import (
	"context"
	"database/sql"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// slowLogins is a server that takes ten seconds over each login, as one does whose DNS is down.
type slowLogins struct{ *clickHouse }

func (e slowLogins) attach(ctx context.Context, _ *sql.Conn, _ bool) (link, error) {
	select {
	case <-time.After(10 * time.Second):
		return &clickHouseLink{engine: e.clickHouse}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestWaitingForTheFirstLoginDoesNotUseUpTheTimeOfTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSource("db", slowLogins{&clickHouse{}}, 4, time.UTC, nil, mask.Exit{})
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
