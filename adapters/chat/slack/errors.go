package slack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
)

// Slack's error codes, grouped by how they are handled.
var (
	tooFast      = []string{"ratelimited", "rate_limited", "message_limit_exceeded"}
	temporary    = []string{"service_unavailable", "request_timeout", "internal_error", "fatal_error", "team_added_to_org", "org_login_required"}
	needsSimpler = []string{"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text"}
	cannotEdit   = []string{"message_not_found", "cant_update_message", "edit_window_closed"}
	noAccess     = []string{"not_in_channel", "channel_not_found", "is_archived"}
	threadGone   = []string{
		"thread_not_found", "cannot_reply_to_message", "invalid_thread_ts",
		"restricted_action_non_threadable_channel", "restricted_action_thread_locked",
	}
)

const newToken = "copy the token from the app's settings into the config again"

var remedies = map[string]string{
	"invalid_auth":      newToken,
	"not_authed":        newToken,
	"token_revoked":     newToken,
	"token_expired":     "turn token rotation off, and " + newToken,
	"account_inactive":  "install the app again, and " + newToken,
	"not_in_channel":    "invite the bot to the channel with /invite",
	"channel_not_found": "check the channel's id, and invite the bot to it with /invite",
	"is_archived":       "unarchive the channel, or configure another",
	"restricted_action": "ask a Slack admin to let the app post there",
}

// defaultWait is for a rate limit that comes without Retry-After.
const defaultWait = 30 * time.Second

// errNoTimestamp is for an answer such as {}, which the library treats as success.
var errNoTimestamp = errors.New("the answer names no message")

func codeOf(err error) string {
	refusal, _ := errors.AsType[slackgo.SlackErrorResponse](err)
	return refusal.Err
}

func hasCode(err error, codes []string) bool { return slices.Contains(codes, codeOf(err)) }

// classify turns the library's error into one that the outbox can act on.
func classify(doing string, err error) error {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*slackgo.RateLimitedError](err); ok {
		return &chat.RetryAfter{Wait: max(limited.RetryAfter, time.Second)}
	}
	status, hasStatus := errors.AsType[slackgo.StatusCodeError](err)
	refusal, refused := errors.AsType[slackgo.SlackErrorResponse](err)
	switch {
	case hasCode(err, tooFast), status.Code == http.StatusTooManyRequests:
		return &chat.RetryAfter{Wait: defaultWait}
	case refused && !hasCode(err, temporary):
		return chat.Permanent("%s: Slack said %w%s", doing, refusal, remedy(refusal))
	case hasStatus && chat.PermanentStatus(status.Code):
		return chat.Permanent("%s: HTTP %d; check api_url and any proxy on the way to Slack", doing, status.Code)
	default:
		return fmt.Errorf("%s: %w", doing, chat.WithoutURL(err))
	}
}

func remedy(refusal slackgo.SlackErrorResponse) string {
	code := refusal.Err
	if strings.HasPrefix(code, "restricted_action") {
		code = "restricted_action"
	}
	switch {
	case code == "missing_scope":
		return fmt.Sprintf("; add the scope %s to the app and install it again", refusal.Needed)
	case remedies[code] != "":
		return "; " + remedies[code]
	default:
		return ""
	}
}

// mayHaveArrived reports whether a call that returned this classified error may still have taken
// effect.
func mayHaveArrived(err error) bool {
	_, limited := chat.RateLimitWait(err)
	return err != nil && !limited && !errors.Is(err, chat.ErrPermanent)
}
