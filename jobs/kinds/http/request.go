// Package http is the `http` job kind: one request to another system.
package http

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/internal/payload"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

const (
	defaultTimeout = 10 * time.Minute
	maxRequests    = 16
	// maxAnswer bytes are read, so that a secret is found whole, although only the start is shown.
	maxAnswer     = 16 << 10
	maxAnswerShow = 300
)

// Spec is the value of a job's `http` key.
type Spec struct {
	URL     schedule.Template            `yaml:"url,required"`
	Method  method                       `yaml:"method"`
	Headers map[string]schedule.Template `yaml:"headers"`
	Body    body                         `yaml:"body"`
}

type method string

func (m *method) UnmarshalText(text []byte) error {
	return configs.OneOf(m, text, http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead)
}

// body is sent as it is written if it is text, and as JSON if it is a mapping or a list.
type body struct {
	text  *schedule.Template
	value *payload.JSON
}

func (b *body) UnmarshalConfig(n configs.Node) {
	if n.IsScalar() {
		b.text = new(schedule.Template)
		n.Decode(b.text)
	} else {
		b.value = new(payload.JSON)
		n.Decode(b.value)
	}
}

var client = payload.NewClient(nil)

type kind struct {
	Spec
	language locale.Language
	secrets  *configs.Secrets
}

// New reads a job's `http` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	k := &kind{language: env.Language, secrets: env.Secrets}
	if !n.Decode(&k.Spec) {
		return nil
	}
	address, err := k.address(time.Time{})
	if err != nil {
		n.Key("url").Errorf("%v", err)
		return nil
	}
	if address.Fragment != "" {
		n.Key("url").Warnf("what follows the # is not sent; if it is part of a value, write the # as %%23")
	}
	password, _ := address.User.Password()
	n.Conceal(password)
	for name, values := range address.Query() {
		n.ConcealByName(name, values[0])
	}
	for _, pair := range n.Key("headers").Pairs() {
		value := strings.TrimSpace(k.Headers[pair.Name].Render(time.Time{}))
		if !httpguts.ValidHeaderFieldName(pair.Name) || !httpguts.ValidHeaderFieldValue(value) {
			pair.Key.Errorf("the header %q needs a name without spaces or colons, and a value on one line", pair.Name)
		}
		n.ConcealByName(pair.Name, value)
	}
	return k
}

var unescaped = regexp.MustCompile(`[^!-~]+`)

func (k *kind) address(slot time.Time) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(k.URL.Render(slot)))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The parser's own error would quote the URL, which may hold a key.
		return nil, errors.New("the url must be one such as https://host/path?day=${yyyymmdd}, with a literal % written as %25")
	}
	// net/http escapes a path, but sends a query as it is, even with spaces or Chinese in it.
	u.RawQuery = unescaped.ReplaceAllStringFunc(u.RawQuery, url.PathEscape)
	return u, nil
}

func (k *kind) Traits() jobs.Traits {
	return jobs.Traits{Pool: "(http)", Limit: maxRequests, Effects: true, StepTimeout: defaultTimeout}
}

var userPassword = regexp.MustCompile(`^(\w+://[^:/?]*:)[^/?]*@`)

func (k *kind) Plan(a jobs.Attempt) (jobs.Plan, error) {
	r, content, err := k.request(context.Background(), a)
	if err != nil {
		return nil, err
	}
	// Secrets are redacted in the text as it was written, because escaping would disguise them.
	address := strings.TrimSpace(k.URL.Render(a.Slot))
	if password, _ := r.URL.User.Password(); password != "" {
		address = userPassword.ReplaceAllString(address, "${1}xxxxx@")
	}
	if k.Body.value != nil {
		content = k.Body.value.Shown(a.Slot, k.secrets)
	}
	plan := jobs.Plan{{Label: locale.Verbatim(r.Method), Text: k.secrets.Redact(address)}}
	if len(content) > 0 {
		plan = append(plan, jobs.PlanItem{Label: locale.New("plan:body"), Text: k.secrets.Redact(string(content))})
	}
	return plan, nil
}

func (k *kind) request(ctx context.Context, a jobs.Attempt) (*http.Request, []byte, error) {
	address, err := k.address(a.Slot)
	if err != nil {
		return nil, nil, err
	}
	var content []byte
	switch {
	case k.Body.text != nil:
		content = []byte(k.Body.text.Render(a.Slot))
	case k.Body.value != nil:
		content = k.Body.value.Render(a.Slot)
	case k.Method != http.MethodGet && k.Method != http.MethodHead:
		content = payload.Cause(a, k.language)
	}
	verb := cmp.Or(k.Method, http.MethodGet)
	if content != nil {
		verb = cmp.Or(k.Method, http.MethodPost)
	}
	r, err := http.NewRequestWithContext(ctx, string(verb), address.String(), bytes.NewReader(content))
	if err != nil {
		return nil, nil, err
	}
	if json.Valid(content) {
		r.Header.Set("Content-Type", "application/json")
	} else if len(content) > 0 {
		r.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	for _, fact := range payload.Facts(a) {
		r.Header.Set("X-Sluice-"+strings.ReplaceAll(fact.Name, "_", "-"), url.PathEscape(fact.Value))
	}
	for name, value := range k.Headers {
		r.Header.Set(name, strings.TrimSpace(value.Render(a.Slot)))
	}
	r.Host = r.Header.Get("Host")
	return r, content, nil
}

// lostBehindGateway lists the statuses with which a gateway reports that its server may have
// received the request and then did not answer. The last two are Cloudflare's.
var lostBehindGateway = []int{http.StatusBadGateway, http.StatusGatewayTimeout, 520, 524}

func (k *kind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	r, _, err := k.request(ctx, a)
	if err != nil {
		return jobs.Outcome{}, err
	}
	// Errors name only the host, because the path or query may contain a key.
	response, err := client.Send(r)
	if err != nil {
		return jobs.Outcome{}, fmt.Errorf("%s to %s: %w", r.Method, r.URL.Host, err)
	}
	defer response.Body.Close()
	out := jobs.Outcome{State: jobs.Failed, Reason: locale.New("action:http_answer", "host", r.URL.Host, "status", payload.Status(response))}
	out.Fault = jobs.Faultf("http %d", response.StatusCode)
	switch code := response.StatusCode; {
	case code/100 == 2:
		out.State = jobs.Passed
	case code/100 == 3:
		out.Reason = locale.New("action:http_redirect", "answer", out.Reason)
	case slices.Contains(lostBehindGateway, code):
		out.State = jobs.Interrupted
		out.Reason = locale.New("action:http_outcome_unknown", "answer", out.Reason)
	}
	if answer := k.excerpt(response.Body); answer != "" && out.State == jobs.Passed {
		out.Log = []locale.Text{locale.Verbatim(answer)}
	} else if answer != "" {
		out.Reason = locale.Join(locale.Lines, out.Reason, locale.Verbatim(answer))
	}
	return out, nil
}

// excerpt returns the start of a response's body. The status alone decides the verdict, so a body
// that breaks off or never ends does no harm.
func (k *kind) excerpt(answer io.ReadCloser) string {
	defer time.AfterFunc(5*time.Second, func() { answer.Close() }).Stop()
	start, _ := io.ReadAll(io.LimitReader(answer, maxAnswer))
	text := []rune(strings.Join(strings.Fields(mask.NewExit(k.secrets.Redact).Text(string(start))), " "))
	if len(text) > maxAnswerShow {
		return string(text[:maxAnswerShow]) + "…"
	}
	return string(text)
}
