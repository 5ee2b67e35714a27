package login_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs/login"
)

// server counts the logins that reach it.
type server struct {
	guard  *login.Guard
	answer error
	tries  atomic.Int64
}

func refusing() *server {
	return &server{guard: login.NewGuard(nil), answer: &login.Refusal{Err: errors.New("wrong password")}}
}

// crowd has twenty jobs log in at once, and returns how many were refused.
func (s *server) crowd(ctx func() context.Context) int64 {
	var refused atomic.Int64
	var jobs sync.WaitGroup
	for range 20 {
		jobs.Go(func() {
			err := s.guard.Try(ctx(), func() error {
				s.tries.Add(1)
				time.Sleep(time.Millisecond)
				return s.answer
			})
			if login.Refused(err) {
				refused.Add(1)
			}
		})
	}
	jobs.Wait()
	return refused.Load()
}

func TestFiveHoursOfMinutelyJobsMakeSevenTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := refusing()
		for minute := range 300 {
			if refused := s.crowd(t.Context); refused != 20 {
				t.Fatalf("in minute %d, %d of 20 jobs were refused", minute, refused)
			}
			time.Sleep(time.Minute)
		}
		// In the minutes 0, 5, 20, 65, 125, 185 and 245.
		if tries := s.tries.Load(); tries != 7 {
			t.Errorf("%d tries", tries)
		}
	})
}

func TestARerunOfManyJobsMakesOneTry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := refusing()
		s.crowd(t.Context)
		asked := time.Now()
		rerun := func() context.Context { return login.Requested(t.Context(), asked) }
		s.crowd(rerun)
		s.crowd(rerun) // as the jobs' own retries would
		if tries := s.tries.Load(); tries != 2 {
			t.Errorf("%d tries", tries)
		}
		s.answer, asked = nil, time.Now()
		if refused := s.crowd(rerun) + s.crowd(t.Context); refused != 0 {
			t.Errorf("%d were refused after the account was fixed", refused)
		}
	})
}

func TestOtherFailuresPauseNothing(t *testing.T) {
	s := &server{guard: login.NewGuard(nil), answer: errors.New("too many connections")}
	if refused := s.crowd(t.Context); refused != 0 || s.tries.Load() != 20 {
		t.Errorf("%d refused in %d tries", refused, s.tries.Load())
	}
}
