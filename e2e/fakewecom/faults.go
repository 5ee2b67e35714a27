package fakewecom

import (
	"fmt"
	"slices"
	"time"
)

// The error codes that the fake gives. Where WeCom's own is not known, BadField is a guess.
const (
	Busy           = -1
	BadSecret      = 40001
	BadMedia       = 40007
	BadMsgType     = 40008
	BadToken       = 40014
	NoButtons      = 40016
	BadField       = 40058
	TokenExpired   = 42001
	TaskReused     = 42014
	BadCardAction  = 42045
	EmptyUpload    = 44001
	RateLimited    = 45009
	NoRecipient    = 81013
	BadWebhook     = 93000
	BadChat        = 93006
	CardsRefused   = 600039
	RequestExpired = 846604
	BadRequestID   = 846605
	CannotPush     = 846607
	NotSubscribed  = 846609
	BadBotSecret   = 853000
)

// Refusal is a call that WeCom did not carry out.
type Refusal struct {
	Via    Via
	Kind   Kind
	Code   int
	Reason string
}

func refuse(code int, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Reason: fmt.Sprintf(format, args...)}
}

// Fault is what goes wrong with the next call that matches.
type Fault struct {
	Via    Via  // empty for any
	Kind   Kind // empty for any message, but not for a subscribe, ping, upload or token
	Always bool // until ClearFaults; otherwise once

	Code    int             // refuse it with this errcode, inside HTTP 200
	Status  int             // refuse it with this HTTP status and a page that is not JSON
	LoseAck bool            // carry it out, and never say so
	Hangup  bool            // carry it out, and close the connection before the answer
	Hold    <-chan struct{} // carry it out, and answer once this is closed: late, and after later calls
}

// Inject adds a fault.
func (s *Server) Inject(f Fault) { s.change(func() { s.faults = append(s.faults, &f) }) }

// RefuseCards makes this a tenant whose bot cannot send cards over the long connection.
func (s *Server) RefuseCards() {
	s.Inject(Fault{Via: Socket, Kind: Card, Always: true, Code: CardsRefused})
}

// ClearFaults removes all faults.
func (s *Server) ClearFaults() { s.change(func() { s.faults = nil }) }

// ExpireTokens ends the app's access tokens before their time, as WeCom may.
func (s *Server) ExpireTokens() {
	s.change(func() {
		for token := range s.tokens {
			s.tokens[token] = s.now()
		}
	})
}

// Refusals lists the calls refused so far, by a limit or by a Fault.
func (s *Server) Refusals() []Refusal {
	return locked(s, func() []Refusal { return slices.Clone(s.refusals) })
}

// LostAcks returns when each call ended whose answer a Fault kept back, in real time.
func (s *Server) LostAcks() []time.Time {
	return locked(s, func() []time.Time { return slices.Clone(s.lost) })
}

// WaitRefusal waits until a call of this kind has been refused.
func (s *Server) WaitRefusal(kind Kind) {
	s.t.Helper()
	s.wait("a refused "+string(kind), func() bool {
		return slices.ContainsFunc(s.refusals, func(r Refusal) bool { return r.Kind == kind })
	})
}

// result is the body of an answer, less errcode and errmsg.
type result struct {
	AccessToken string `json:"access_token,omitempty"`
	ExpiresIn   int    `json:"expires_in,omitempty"`
	UploadID    string `json:"upload_id,omitempty"`
	Type        string `json:"type,omitempty"`
	MediaID     string `json:"media_id,omitempty"`
	CreatedAt   string `json:"created_at,omitempty"`
	InvalidUser string `json:"invaliduser,omitempty"`
}

type status struct {
	Code    int    `json:"errcode"`
	Message string `json:"errmsg"`
}

// call is a request that has been read. do runs under the lock.
type call struct {
	kind Kind
	do   func(*result) *Refusal
}

// carryOut makes a call, unless a fault stands in its way.
func (s *Server) carryOut(via Via, c call) (st status, res result, fault Fault) {
	s.change(func() {
		fault = s.takeFault(via, c.kind)
		refusal := refuse(fault.Code, "injected")
		if fault.Code == 0 && fault.Status == 0 {
			refusal = c.do(&res)
		}
		if fault.LoseAck || fault.Hangup {
			s.lost = append(s.lost, time.Now())
		}
		if st.Message = "ok"; refusal != nil {
			refusal.Via, refusal.Kind = via, c.kind
			s.refusals = append(s.refusals, *refusal)
			st = status{refusal.Code, fmt.Sprintf("%s, hint: [%s], from ip: 127.0.0.1", refusal.Reason, s.newID(""))}
		}
	})
	return st, res, fault
}

func (s *Server) takeFault(via Via, kind Kind) Fault {
	visible := !slices.Contains([]Kind{Subscribe, Ping, Upload, GetToken}, kind)
	for i, f := range s.faults {
		if (f.Via == "" || f.Via == via) && (f.Kind == kind || f.Kind == "" && visible) {
			if !f.Always {
				s.faults = slices.Delete(s.faults, i, i+1)
			}
			return *f
		}
	}
	return Fault{}
}

func (s *Server) hold(f Fault) {
	if f.Hold != nil {
		select {
		case <-f.Hold:
		case <-s.closed:
		}
	}
}
