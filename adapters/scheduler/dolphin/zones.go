package dolphin

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// No time in the API carries a zone, and up to three are in play: the one that answers
// are worded in (spring.jackson.time-zone, UTC as shipped), the masters' own, and from
// 3.2 on that of the token's user, in which a backfill's date is read.

// answerZone remembers the zone that answers are worded in.
type answerZone struct {
	mu    sync.Mutex
	zone  *time.Location
	asked time.Time
}

// zoneOfAnswers tells the zone by the server's clock, which comes with the state of its
// database. If the server keeps that to itself, the configured zone stands.
func (s *Source) zoneOfAnswers(ctx context.Context) (*time.Location, error) {
	const fresh = 10 * time.Minute
	s.answers.mu.Lock()
	zone, asked := s.answers.zone, s.answers.asked
	s.answers.mu.Unlock()
	if time.Since(asked) < fresh {
		return zone, nil
	}
	var databases []struct{ Date string }
	if err := s.call(ctx, http.MethodGet, "/monitor/databases", nil, &databases); unanswered(err) {
		return nil, err
	}
	if zone = s.zone; len(databases) > 0 {
		zone = zoneOf(databases[0].Date, time.Now(), s.zone)
	}
	s.answers.mu.Lock()
	defer s.answers.mu.Unlock()
	s.answers.zone, s.answers.asked = zone, time.Now()
	return zone, nil
}

// zoneOf returns the zone in which a clock reads so now. It prefers the likely one, which
// also knows its summer time and is not thrown by a clock that is some minutes out.
func zoneOf(clock string, now time.Time, likely *time.Location) *time.Location {
	const step = 15 * time.Minute // of all zones' offsets
	reading := parse(clock, time.UTC)
	if reading.IsZero() || parse(clock, likely).Sub(now).Abs() < step {
		return likely
	}
	return time.FixedZone("", int(reading.Sub(now).Round(step).Seconds()))
}

// asRead returns how answers word a date that was read in the zone of the token's user.
func (s *Source) asRead(ctx context.Context, date string) (string, error) {
	var user struct{ TimeZone string }
	if err := s.call(ctx, http.MethodGet, "/users/get-user-info", nil, &user); unanswered(err) {
		return "", err
	}
	own, unknown := time.LoadLocation(user.TimeZone)
	if user.TimeZone == "" || unknown != nil {
		return date, nil //nolint:nilerr // a name such as GMT+08:00 is the server's default, and no user's choice
	}
	answers, err := s.zoneOfAnswers(ctx)
	if err != nil {
		return "", err
	}
	return parse(date, own).In(answers).Format(time.DateTime), nil
}

func unanswered(err error) bool {
	_, down := errors.AsType[*jobs.Unreachable](err)
	return down
}

// parse returns the zero time for none, as a run started by hand has.
func parse(text string, zone *time.Location) time.Time {
	t, _ := time.ParseInLocation(time.DateTime, text, zone)
	return t
}
