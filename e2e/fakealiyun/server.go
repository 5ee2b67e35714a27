// Package fakealiyun is a strict stand-in for Aliyun's SendSms. It checks the signature
// with code of its own, and the numbers, signature name, template and variables.
package fakealiyun

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// The account, and what was approved for it: the template has the variables job and summary.
const (
	KeyID        = "LTAIfake"
	KeySecret    = "fake-key-secret"
	SignName     = "数据质量"
	TemplateCode = "SMS_100001"
)

const (
	maxNumbers  = 1000
	maxVariable = 35 // characters
	// MaxDaily is how many notices of one signature and template a number gets in a day.
	MaxDaily = 50
	maxSkew  = 15 * time.Minute
)

var (
	variables = []string{"job", "summary"}
	mobile    = regexp.MustCompile(`^(?:\+?86|0086)?1\d{10}$`)
	link      = regexp.MustCompile(`://|[a-zA-Z0-9]\.[a-zA-Z]{2,}`)
)

// SMS is one that was accepted.
type SMS struct {
	Phones []string
	Params map[string]string
}

// Fault is an answer given in place of the usual one.
type Fault struct {
	Status int // 200 if zero
	Code   string
}

// Server is the service.
type Server struct {
	URL string

	mu       sync.Mutex
	nonces   map[string]bool
	faults   []Fault
	sent     []SMS
	received map[string]int // by number; a test is less than a day
}

// New starts a service that lasts as long as the test.
func New(t testing.TB) *Server {
	s := &Server{nonces: map[string]bool{}, received: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config is the value of the config's `aliyun` key.
func (s *Server) Config() string {
	return fmt.Sprintf("{access_key_id: %s, access_key_secret: %s, api_url: %q}", KeyID, KeySecret, s.URL)
}

// Fail spoils the next calls, one fault each.
func (s *Server) Fail(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

// Sent returns what was accepted, oldest first.
func (s *Server) Sent() []SMS {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sent)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // what is lost fails the signature
	s.mu.Lock()
	defer s.mu.Unlock()
	verdict := Fault{http.StatusBadRequest, s.authenticate(r.Method, r.Form)}
	if verdict.Code == "" && len(s.faults) > 0 {
		verdict, s.faults = s.faults[0], s.faults[1:]
	} else if verdict.Code == "" {
		verdict = Fault{Code: s.send(r.Form)}
	}
	message := verdict.Code
	if verdict.Code == "SignatureDoesNotMatch" {
		message = "Specified signature is not matched with our calculation. server string to sign is:" + toSign(r.Method, r.Form)
	}
	w.WriteHeader(cmp.Or(verdict.Status, http.StatusOK))
	_ = json.NewEncoder(w).Encode(struct{ Code, Message string }{verdict.Code, message})
}

func (s *Server) authenticate(method string, form url.Values) (code string) {
	at, err := time.Parse("2006-01-02T15:04:05Z", form.Get("Timestamp"))
	nonce := form.Get("SignatureNonce")
	switch {
	case form.Get("Action") != "SendSms" || form.Get("Version") != "2017-05-25" || form.Get("Format") != "JSON":
		return "InvalidAction.NotFound"
	case form.Get("AccessKeyId") != KeyID:
		return "InvalidAccessKeyId.NotFound"
	case form.Get("SignatureMethod") != "HMAC-SHA1" || form.Get("SignatureVersion") != "1.0" || form.Get("Signature") != Sign(method, form, KeySecret):
		return "SignatureDoesNotMatch"
	case err != nil || time.Since(at).Abs() > maxSkew:
		return "InvalidTimeStamp.Expired"
	case nonce == "" || s.nonces[nonce]:
		return "SignatureNonceUsed"
	}
	s.nonces[nonce] = true
	return ""
}

func (s *Server) send(form url.Values) (code string) {
	sms := SMS{Phones: strings.Split(form.Get("PhoneNumbers"), ",")}
	switch {
	case len(sms.Phones) > maxNumbers:
		return "isv.MOBILE_COUNT_OVER_LIMIT"
	case slices.ContainsFunc(sms.Phones, func(phone string) bool { return !mobile.MatchString(phone) }):
		return "isv.MOBILE_NUMBER_ILLEGAL"
	case form.Get("SignName") != SignName:
		return "isv.SMS_SIGNATURE_ILLEGAL"
	case form.Get("TemplateCode") != TemplateCode:
		return "isv.SMS_TEMPLATE_ILLEGAL"
	case json.Unmarshal([]byte(form.Get("TemplateParam")), &sms.Params) != nil:
		return "isv.INVALID_JSON_PARAM"
	}
	if slices.ContainsFunc(sms.Phones, func(phone string) bool { return s.received[phone] >= MaxDaily }) {
		return "isv.BUSINESS_LIMIT_CONTROL"
	}
	for _, name := range variables {
		switch value := sms.Params[name]; {
		case value == "":
			return "isv.TEMPLATE_MISSING_PARAMETERS"
		case utf8.RuneCountInString(value) > maxVariable:
			return "isv.PARAM_LENGTH_LIMIT"
		case link.MatchString(value):
			return "isv.PARAM_NOT_SUPPORT_URL"
		}
	}
	for _, phone := range sms.Phones {
		s.received[phone]++
	}
	s.sent = append(s.sent, sms)
	return "OK"
}

// Sign returns the signature that the parameters must carry.
func Sign(method string, form url.Values, secret string) string {
	mac := hmac.New(sha1.New, []byte(secret+"&"))
	mac.Write([]byte(toSign(method, form)))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func toSign(method string, form url.Values) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if name != "Signature" {
			pairs = append(pairs, percent(name)+"="+percent(form.Get(name)))
		}
	}
	return method + "&" + percent("/") + "&" + percent(strings.Join(pairs, "&"))
}

// percent encodes all but RFC 3986's unreserved characters.
func percent(text string) string {
	const unreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.~"
	var encoded strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(unreserved, c) >= 0 {
			encoded.WriteByte(c)
		} else {
			fmt.Fprintf(&encoded, "%%%02X", c)
		}
	}
	return encoded.String()
}
