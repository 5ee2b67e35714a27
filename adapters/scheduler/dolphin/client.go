// Package dolphin starts and follows workflows in Apache DolphinScheduler 3.1 to 3.3, through its
// HTTP API.
package dolphin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
)

const (
	product  = "DolphinScheduler"
	pageSize = 100
	maxPages = 200

	// The API of version 3.3 uses the word "workflow" wherever earlier versions use "process".
	before33 = "process"
	since33  = "workflow"
)

type settings struct {
	Token       configs.Secret `yaml:"token,required"`
	Timezone    string         `yaml:"timezone"`
	Tenant      string         `yaml:"tenant"`
	WorkerGroup string         `yaml:"worker_group"`
	Environment int64          `yaml:"environment_code"`
}

// Source is a DolphinScheduler API server.
type Source struct {
	trigger.Endpoint
	settings settings
	zone     *time.Location // the zone of the times in its responses, unless its clock shows another
	detected atomic.Pointer[cachedZone]
}

// Schemes lists the URL schemes that Open serves.
func Schemes() []string { return []string{"dolphinscheduler+http", "dolphinscheduler+https"} }

// Open reads an entry of `sources`.
func Open(n configs.Node, env jobs.SourceEnv) jobs.Source {
	s := &Source{settings: settings{Tenant: "default", WorkerGroup: "default", Environment: -1}, zone: env.Zone}
	s.Endpoint = trigger.OpenEndpoint(n, env, &s.settings)
	if s.settings.Timezone != "" {
		var err error
		if s.zone, err = time.LoadLocation(s.settings.Timezone); err != nil {
			n.Key("timezone").Errorf("%q is not a time zone; use a name such as Asia/Shanghai or UTC", s.settings.Timezone)
		}
	}
	return s
}

// Product implements trigger.Scheduler.
func (*Source) Product() trigger.Product { return trigger.Product{Name: product, HasProjects: true} }

// Ping tests the token.
func (s *Source) Ping(ctx context.Context) error {
	return s.call(ctx, http.MethodGet, "/projects", url.Values{"pageNo": {"1"}, "pageSize": {"1"}}, nil)
}

// refusal is an error that the API reports inside HTTP 200.
type refusal struct {
	code    int
	message string
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s says: %s (code %d)", product, r.message, r.code)
}

// Fault implements the interface that jobs.FaultOf looks for.
func (r refusal) Fault() jobs.Fault { return jobs.Faultf("code %d", r.code) }

// Is classifies the codes. The generic ones are used for any exception, which may have happened
// after the work was passed to a master, so the outcome is unknown.
func (r refusal) Is(target error) bool {
	const internalError, noInstance, startError, executeError = 10000, 50001, 50014, 50015
	switch r.code {
	case noInstance:
		return target == trigger.ErrNoRun
	case internalError, startError, executeError:
		return target == jobs.ErrUnknownOutcome
	}
	return false
}

func (s *Source) call(ctx context.Context, method, path string, form url.Values, data any) error {
	header := http.Header{"Token": {strings.TrimSpace(string(s.settings.Token))}}
	var body []byte
	if method == http.MethodPost {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		body = []byte(form.Encode())
	} else if len(form) > 0 {
		path += "?" + form.Encode()
	}
	status, answer, err := s.Call(ctx, method, path, header, body)
	if err != nil {
		return err
	}
	var result struct {
		Code *int
		Msg  string
		Data json.RawMessage
	}
	switch {
	case status == http.StatusUnauthorized:
		return s.Down(errors.New("the token is wrong or has expired; create one under Security, Token Manage"))
	case json.Unmarshal(answer, &result) != nil || result.Code == nil:
		return s.Garbled(method, status, product)
	case *result.Code != 0 && method == http.MethodGet && !errors.Is(refusal{code: *result.Code}, trigger.ErrNoRun):
		return errors.New(refusal{*result.Code, result.Msg}.Error()) // a read changes nothing, so its outcome is never unknown
	case *result.Code != 0:
		return refusal{*result.Code, result.Msg}
	case data != nil && len(result.Data) > 0 && json.Unmarshal(result.Data, data) != nil:
		return s.Garbled(method, status, product)
	}
	return nil
}

// listPages reads a paged list. It stops after the first page on which no entry is wanted.
func listPages[T any](ctx context.Context, s *Source, path string, query url.Values, wanted func(T) bool) (all []T, err error) {
	query.Set("pageSize", strconv.Itoa(pageSize))
	for number := 1; number <= maxPages; number++ {
		var page struct {
			TotalList []T
			TotalPage int
		}
		query.Set("pageNo", strconv.Itoa(number))
		if err := s.call(ctx, http.MethodGet, path, query, &page); err != nil {
			return nil, err
		}
		all = append(all, page.TotalList...)
		if number >= page.TotalPage || !slices.ContainsFunc(page.TotalList, wanted) {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%s lists more than %d entries; delete old ones there", path, maxPages*pageSize)
}

// named is a project or a workflow.
type named struct {
	Code int64
	Name string
}

// findCode returns the code of the entry with this name or, if there is none, with this code.
func findCode(entries []named, what, name string) (string, error) {
	var names []string
	var byCode string
	for _, e := range entries {
		code := strconv.FormatInt(e.Code, 10)
		if e.Name == name {
			return code, nil
		}
		names = append(names, e.Name)
		if code == name {
			byCode = code
		}
	}
	if byCode != "" {
		return byCode, nil
	}
	hint := "check the name, and that the token's user is granted the project"
	if near, ok := configs.Nearest(name, names); ok {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return "", fmt.Errorf("%s has no %s %q; %s", product, what, name, hint)
}

// Resolve implements trigger.Scheduler.
func (s *Source) Resolve(ctx context.Context, project, name string) (w trigger.Workflow, err error) {
	projects, err := s.Projects(ctx)
	if err != nil {
		return w, err
	}
	code, err := findCode(projects, "project", project)
	if err != nil {
		return w, err
	}
	w, workflows, err := s.list(ctx, code)
	if err == nil {
		w.ID, err = findCode(workflows, "workflow", name)
	}
	return w, err
}

// route returns a path under the project. It replaces %s with the word that the server's version
// uses.
func route(w trigger.Workflow, path string) string {
	return "/projects/" + w.Project + "/" + strings.ReplaceAll(path, "%s", w.API)
}
