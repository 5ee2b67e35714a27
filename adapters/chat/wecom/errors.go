package wecom

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// The codes that change what the adapter does next.
const (
	codeBusy          = -1
	codeOverlapping   = 6000
	codeBadMedia      = 40007
	codeBadToken      = 40014
	codeTokenExpired  = 42001
	codeTaskReused    = 42014
	codeRateLimited   = 45009
	codeTooConcurrent = 45033
	codeExpired       = 846604
	codeBadRequestID  = 846605
	codeCannotPush    = 846607
	codeStreamExpired = 846608
	codeNotSubscribed = 846609
)

// temporaryCodes are the errors that are not caused by the message itself.
var temporaryCodes = []int64{codeBusy, codeOverlapping, codeRateLimited, codeTooConcurrent, codeCannotPush, codeNotSubscribed}

// permanentCodes are the errors that a retry cannot fix, each with advice for the operator. Any
// other code is retried, so that an undocumented code does not lose a message.
var permanentCodes = map[int64]string{
	40001:  "check the app's secret",
	40008:  "this kind of message is not accepted here",
	40013:  "check the app's corp_id",
	40016:  "the card's buttons were not accepted",
	40056:  "check the app's agent_id",
	40058:  "a field was not accepted",
	42045:  "the card was not accepted",
	43012:  "set the app's callback URL, which buttons need",
	44001:  "the file is empty",
	48002:  "use the secret of the self-built app itself",
	60020:  "add this machine's public address to the app's trusted IPs",
	81013:  "check the people's `wecom` ids, and that the app is visible to them",
	93000:  "the webhook is wrong or was removed; copy its address again",
	93001:  "the group does not allow pushed messages",
	93004:  "the webhook is disabled; enable it in the group",
	93006:  "check the chat id; `whoami` in the group prints it",
	93008:  "add the bot to the group",
	301002: "the secret belongs to another app; check agent_id",
	600039: "this tenant does not accept cards here",
	853000: "check the bot's id and secret",
}

// refusal is an error that WeCom returned. Its message includes a hint that keeps changing, so only
// the code is compared.
type refusal struct {
	code    int64
	message string
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("WeCom answered %d (%s)", r.code, chat.Clip(chat.OneLine(r.message), 200))
	if r.code == codeCannotPush {
		return text + ": the bot can post only where someone has messaged it; @ it once in that chat"
	}
	if hint, ok := permanentCodes[r.code]; ok {
		return text + ": " + hint
	}
	return text
}

// Unwrap returns the class of the error, by which the outbox decides whether and when to retry.
func (r *refusal) Unwrap() error {
	if r.code == codeRateLimited {
		return &chat.RetryAfter{Wait: time.Minute}
	}
	if _, ok := permanentCodes[r.code]; ok {
		return chat.ErrPermanent
	}
	return nil
}

// refused reports whether err is a refusal. If codes are given, it must have one of them.
func refused(err error, codes ...int64) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && (len(codes) == 0 || slices.Contains(codes, r.code))
}

// ignoreDuplicate treats the refusal of a card that an earlier try delivered as a success.
func ignoreDuplicate(err error) error {
	if refused(err, codeTaskReused) {
		return nil
	}
	return err
}

// status is part of every response from WeCom, over HTTP or the socket.
type status struct {
	Code    *int64 `json:"errcode"`
	Message string `json:"errmsg"`
}

func (s status) err() error {
	switch {
	case s.Code == nil:
		return errors.New("the answer has no errcode, so it may not come from WeCom; check the address and any proxy")
	case *s.Code != 0:
		return &refusal{*s.Code, s.Message}
	default:
		return nil
	}
}

func isPermanent(err error) bool { return errors.Is(err, chat.ErrPermanent) }
