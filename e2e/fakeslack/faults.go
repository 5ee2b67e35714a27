package fakeslack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// The names of the two calls that are no Web API method, for Fail and Calls.
const (
	Upload  = "upload"       // the bytes of a file
	Respond = "response_url" // an answer to a command or a tap
)

// Fault is what happens to one call in place of its usual answer.
type Fault struct {
	Error      string // {"ok":false,"error":…} inside HTTP 200
	Status     int    // an HTTP status, such as 429 or 503
	RetryAfter int    // seconds, beside a Status of 429
	Body       string // sent as it is
	// Done makes the call take effect all the same. With nothing else set, the
	// connection is then cut: a lost acknowledgement.
	Done bool
	// Hold keeps the call waiting until it is closed, and then lets it go on.
	Hold <-chan struct{}
}

type switches struct {
	dead    bool
	faults  map[string][]Fault
	refused map[string]string
	revoked []string
	lost    []time.Time
}

// LostAcks returns when each call ended that took effect under a Fault, in real time.
func (s *Server) LostAcks() (times []time.Time) {
	s.read(func() { times = slices.Clone(s.lost) })
	return times
}

// Fail spoils the next calls of a method, one fault each.
func (s *Server) Fail(method string, faults ...Fault) {
	s.update(func() { s.faults[method] = append(s.faults[method], faults...) })
}

// SetDead makes Slack cut every connection unanswered, or brings it back.
func (s *Server) SetDead(dead bool) {
	s.update(func() { s.dead = dead })
	if dead {
		s.DropSockets()
	}
}

// Refuse makes every call about a channel end in an error, such as not_in_channel
// or is_archived. An empty one lifts that.
func (s *Server) Refuse(channel, code string) { s.update(func() { s.refused[channel] = code }) }

// Revoke takes scopes from the bot's token.
func (s *Server) Revoke(scopes ...string) {
	s.update(func() { s.revoked = append(s.revoked, scopes...) })
}

// Delete removes one of the bot's messages, as an admin can.
func (s *Server) Delete(m Message) {
	s.update(func() {
		s.messages = slices.DeleteFunc(s.messages, func(other *Message) bool { return other.TS == m.TS })
	})
}

// answer is a response's JSON, whose keys differ from method to method.
type answer map[string]any

// result is a response. A body that is not JSON is in text.
type result struct {
	status     int
	retryAfter int
	json       answer
	text       string
}

func ok(fields answer) result {
	fields["ok"] = true
	return result{json: fields}
}

func refuse(code string, details ...string) result {
	fields := answer{"ok": false, "error": code}
	if len(details) > 0 {
		fields["response_metadata"] = answer{"messages": details}
	}
	return result{json: fields}
}

// serve applies the switches around a handler, which runs under the lock.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, method string, handle func(*http.Request) result) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	fault, dead := s.nextFault(method)
	if dead {
		panic(http.ErrAbortHandler)
	}
	if fault.Hold != nil {
		select {
		case <-fault.Hold:
		case <-r.Context().Done():
			return
		}
	}
	spoilt := fault.Error != "" || fault.Status != 0 || fault.Body != ""
	var res result
	if !spoilt || fault.Done {
		s.update(func() {
			if res = handle(r); fault.Done {
				s.lost = append(s.lost, time.Now())
			}
			if code, refused := res.json["error"].(string); refused || res.status != 0 {
				s.rejected = append(s.rejected, method+": "+cmp.Or(code, res.text))
			}
		})
	}
	switch {
	case spoilt:
		res = result{status: fault.Status, retryAfter: fault.RetryAfter, text: fault.Body}
		if fault.Error != "" {
			res.json = refuse(fault.Error).json
		}
	case fault.Done:
		panic(http.ErrAbortHandler)
	}
	res.write(w)
}

func (s *Server) nextFault(method string) (fault Fault, dead bool) {
	s.update(func() {
		s.calls[method]++
		if dead = s.dead; !dead && len(s.faults[method]) > 0 {
			fault, s.faults[method] = s.faults[method][0], s.faults[method][1:]
		}
	})
	return fault, dead
}

func (r result) write(w http.ResponseWriter) {
	body := []byte(r.text)
	if r.json != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		body, _ = json.Marshal(r.json)
	}
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(r.retryAfter))
	}
	w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	_, _ = w.Write(body)
}

// rate is at most count calls in any stretch of per.
type rate struct {
	count int
	per   time.Duration
}

type limiter struct {
	unlimited bool
	recent    map[string][]time.Time
}

// LiftRateLimits is for tests whose service runs on a clock that Slack does not share.
func (s *Server) LiftRateLimits() { s.update(func() { s.unlimited = true }) }

// admit counts a call, or returns the 429 that refuses it.
func (l *limiter) admit(key string, limit rate, now time.Time) (result, bool) {
	if l.unlimited {
		return result{}, true
	}
	calls := slices.DeleteFunc(l.recent[key], func(at time.Time) bool { return now.Sub(at) >= limit.per })
	l.recent[key] = calls
	if len(calls) >= limit.count {
		res := refuse("ratelimited")
		res.status, res.retryAfter = http.StatusTooManyRequests, int(math.Ceil(calls[0].Add(limit.per).Sub(now).Seconds()))
		return res, false
	}
	l.recent[key] = append(calls, now)
	return result{}, true
}
