package sms

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
)

// numberLimited means that a number has reached its limit for the minute, hour or day.
const numberLimited = "isv.BUSINESS_LIMIT_CONTROL"

// Aliyun's codes, grouped by how they are handled. Any other code needs an operator.
var (
	needsPlainer = []string{"isv.PARAM_LENGTH_LIMIT", "isv.PARAM_NOT_SUPPORT_URL", "isv.TEMPLATE_PARAMS_ILLEGAL", "isv.SMS_CONTENT_ILLEGAL", "isv.BLACK_KEY_CONTROL_LIMIT"}
	temporary    = []string{"isp.SYSTEM_ERROR", "isp.GATEWAY_ERROR", numberLimited, "SignatureNonceUsed", "InternalError", "ServiceUnavailable"}
)

type channel struct {
	*Platform
	sms smsSpec
	to  chat.Recipients
}

// answer is Aliyun's response. It often reports an error with HTTP 200.
type answer struct{ Code, Message string }

func (a answer) Error() string {
	// After a wrong signature, the message quotes the whole request, including phone numbers.
	message, _, _ := strings.Cut(a.Message, "server string to sign")
	return fmt.Sprintf("Aliyun said %s: %s", a.Code, chat.Clip(chat.OneLine(message), 200))
}

// Abilities implements chat.Channel.
func (c *channel) Abilities() chat.Abilities { return chat.Abilities{} }

// Parts implements chat.Channel. Each number gets its own call, because one number that is
// malformed, blocked or over its limit fails the whole call.
func (c *channel) Parts(post chat.Post) (parts []chat.Part) {
	phones, unreachable := c.to.For(post)
	if unreachable != nil {
		return []chat.Part{chat.NewPart("sms", func(context.Context) error { return unreachable })}
	}
	for _, phone := range phones {
		// The name is stored, so it does not show the number.
		name := fmt.Sprintf("sms %.8x", sha256.Sum256([]byte(post.Key+phone)))
		parts = append(parts, chat.NewPart(name, func(ctx context.Context) error {
			err := c.send(ctx, post, phone)
			if reply, _ := errors.AsType[answer](err); reply.Code == numberLimited && len(phones) > 1 {
				return fmt.Errorf("%w: %w", chat.ErrRecipient, err)
			}
			return classify(err)
		}))
	}
	return parts
}

func (c *channel) send(ctx context.Context, post chat.Post, phone string) error {
	err := c.call(ctx, phone, usual.params(c.sms.Params, post))
	if reply, _ := errors.AsType[answer](err); slices.Contains(needsPlainer, reply.Code) {
		c.log.Warn("Aliyun refused an SMS's text, so it is sent with only letters and digits", "error", err)
		err = c.call(ctx, phone, plainest.params(c.sms.Params, post))
	}
	if err != nil {
		return fmt.Errorf("to the number that ends in %s: %w", phone[len(phone)-4:], err)
	}
	return nil
}

func classify(err error) error {
	reply, answered := errors.AsType[answer](err)
	switch {
	case strings.HasPrefix(reply.Code, "Throttling"):
		return &chat.RetryAfter{Wait: time.Minute}
	case answered && !slices.Contains(temporary, reply.Code):
		return chat.Permanent("%w", err)
	default:
		return err
	}
}

// call posts a form, which keeps the numbers out of the logs of any proxy.
func (c *channel) call(ctx context.Context, phone, params string) error {
	form := url.Values{
		"Action": {"SendSms"}, "Version": {"2017-05-25"}, "Format": {"JSON"},
		"PhoneNumbers": {strings.TrimPrefix(phone, "+")}, "SignName": {c.sms.SignName}, "TemplateCode": {c.sms.TemplateCode}, "TemplateParam": {params},
		"AccessKeyId": {strings.TrimSpace(c.spec.AccessKeyID)}, "Timestamp": {time.Now().UTC().Format(time.RFC3339)},
		"SignatureNonce": {rand.Text()}, "SignatureMethod": {"HMAC-SHA1"}, "SignatureVersion": {"1.0"},
	}
	form.Set("Signature", sign(http.MethodPost, form, strings.TrimSpace(string(c.spec.AccessKeySecret))))
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	res, body, err := chat.PostHTTP(ctx, c.http, c.spec.APIURL, header, []byte(form.Encode())) //nolint:bodyclose // PostHTTP closes it
	if err != nil {
		return fmt.Errorf("call Aliyun: %w", err)
	}
	var reply answer
	switch err := json.Unmarshal(body, &reply); {
	case err != nil || reply.Code == "" || res.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("call Aliyun: HTTP %d without a result code", res.StatusCode)
	case reply.Code != "OK":
		return reply
	default:
		return nil
	}
}

// sign computes the signature of Aliyun's RPC style, version 1.0.
func sign(method string, params url.Values, secret string) string {
	// Go writes a space as +, where RFC 3986 has %20; a + of the text is %2B by now.
	canonical := strings.ReplaceAll(params.Encode(), "+", "%20")
	mac := hmac.New(sha1.New, []byte(secret+"&"))
	mac.Write([]byte(method + "&%2F&" + url.QueryEscape(canonical)))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
