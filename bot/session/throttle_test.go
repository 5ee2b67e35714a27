package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	shortRight = "lin-token"
	longRight  = "0123456789abcdef0123"
)

func newTestThrottle() *Throttle {
	return NewThrottle(func(token string) (string, bool) { return "lin", token == shortRight || token == longRight })
}

// from is a request as a proxy on this machine passes it on. It is never sent.
func from(client string) *http.Request {
	return &http.Request{RemoteAddr: "127.0.0.1:4000", Header: http.Header{"X-Forwarded-For": {client}}}
}

func TestWhichCorrectTokensPassAThrottledAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle := newTestThrottle()
		want := func(why, client, token string, want error) {
			t.Helper()
			if _, err := throttle.Identify("api", from(client), token); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", why, err, want)
			}
		}
		exhaust := func(client string) {
			for i := range addressBurst {
				want("within the burst", client, fmt.Sprint(client, "-", i), ErrWrong)
			}
			want("past the burst", client, "one-more", ErrThrottled)
		}
		exhaust("192.0.2.1")
		want("a long token", "192.0.2.1", longRight, nil)
		want("a short token that could be a lucky guess", "192.0.2.1", shortRight, ErrThrottled)
		want("another client of the proxy", "192.0.2.2", shortRight, nil)
		exhaust("192.0.2.2")
		want("a short token that has worked from there", "192.0.2.2", shortRight, nil)
		time.Sleep(RetryAfter)
		want("after the wait", "192.0.2.1", shortRight, nil)

		for range 100 {
			_, _ = throttle.Identify("api", from("192.0.2.3"), "outdated")
		}
		want("a client that repeats an outdated token", "192.0.2.3", "outdated", ErrThrottled)
		want("beside that client", "192.0.2.3", shortRight, nil)
	})
}

func TestManyAddressesShareOneLimitInBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, checked := newTestThrottle(), 0
		for i := range 3 * maxEntries {
			if _, err := throttle.Identify("api", from(fmt.Sprintf("2001:db8:%x::1", i)), fmt.Sprint("wrong-", i)); errors.Is(err, ErrWrong) {
				checked++
			}
		}
		if checked != totalBurst || throttle.addresses.Len() > maxEntries {
			t.Errorf("%d tokens were checked, and %d addresses are remembered", checked, throttle.addresses.Len())
		}
	})
}

func TestForwardedForIsTrustedOnlyFromAPrivateAddress(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"127.0.0.1:1", "198.51.100.9, 192.0.2.1", "192.0.2.1"},
		{"10.0.0.2:1", "not an address", "10.0.0.2"},
		{"203.0.113.5:1", "192.0.2.1", "203.0.113.5"},
		{"[2001:db8::7]:1", "", "2001:db8::/64"},
	} {
		r := from(c.forwarded)
		r.RemoteAddr = c.peer
		if got := addressOf(r); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestADayOfWrongTokensIsCountedInFewReports(t *testing.T) {
	for _, every := range []time.Duration{10 * time.Second, 7 * time.Minute, 125 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			throttle := newTestThrottle()
			ctx, stop := context.WithCancel(t.Context())
			var sent int64
			var counted, reports atomic.Int64
			go throttle.Report(ctx, "api", func(f Failures) {
				counted.Add(int64(f.Count))
				reports.Add(1)
			})
			for start := time.Now(); time.Since(start) < 24*time.Hour; time.Sleep(every) {
				_ = throttle.Refuse("api", from("192.0.2.1"))
				sent++
				synctest.Wait()
				if reports.Load() == 0 {
					t.Fatal("the first was not reported at once")
				}
			}
			stop()
			synctest.Wait()
			if counted.Load() != sent || reports.Load() >= 100 {
				t.Errorf("every %s: %d reports counted %d of %d", every, reports.Load(), counted.Load(), sent)
			}
		})
	}
}
