package dolphin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// The API's times have no zone, and up to three zones are involved. Responses use
// spring.jackson.time-zone, which is UTC by default. The masters use their own zone. From 3.2 on, a
// backfill's date is read in the zone of the token's user.

// cachedZone is the zone that responses use, and the time when it was found.
type cachedZone struct {
	zone  *time.Location
	asked time.Time
}

// responseZone works out the zone of responses from the server's clock, which is part of its
// database status. If the server does not show that, it returns the configured zone.
func (s *Source) responseZone(ctx context.Context) (*time.Location, error) {
	const maxAge = 10 * time.Minute
	if cached := s.detected.Load(); cached != nil && time.Since(cached.asked) < maxAge {
		return cached.zone, nil
	}
	var databases []struct{ Date string }
	if err := s.call(ctx, http.MethodGet, "/monitor/databases", nil, &databases); unreachable(err) {
		return nil, err
	}
	zone := s.zone
	if len(databases) > 0 {
		zone = zoneOf(databases[0].Date, time.Now(), s.zone)
	}
	s.detected.Store(&cachedZone{zone, time.Now()})
	return zone, nil
}

// zoneOf returns the zone in which the current time is the given clock reading. It prefers the
// likely zone, which knows about daylight saving time and tolerates a clock that is a few minutes
// off.
func zoneOf(clock string, now time.Time, likely *time.Location) *time.Location {
	const step = 15 * time.Minute // every zone's offset is a multiple of this
	reading := parse(clock, time.UTC)
	if reading.IsZero() || parse(clock, likely).Sub(now).Abs() < step {
		return likely
	}
	return time.FixedZone("", int(reading.Sub(now).Round(step).Seconds()))
}

// inResponseZone converts a date from the zone of the token's user to the zone of responses.
func (s *Source) inResponseZone(ctx context.Context, date string) (string, error) {
	var user struct{ TimeZone string }
	if err := s.call(ctx, http.MethodGet, "/users/get-user-info", nil, &user); unreachable(err) {
		return "", err
	}
	own, unknown := time.LoadLocation(user.TimeZone)
	if user.TimeZone == "" || unknown != nil {
		return date, nil //nolint:nilerr // a name such as GMT+08:00 is the server's default, so the user has not chosen a zone
	}
	answers, err := s.responseZone(ctx)
	if err != nil {
		return "", err
	}
	return parse(date, own).In(answers).Format(time.DateTime), nil
}

func unreachable(err error) bool {
	_, down := errors.AsType[*jobs.Unreachable](err)
	return down
}

// parse returns the zero time for an empty text, such as the schedule time of a manual run.
func parse(text string, zone *time.Location) time.Time {
	t, _ := time.ParseInLocation(time.DateTime, text, zone)
	return t
}
