// Package airflow starts and follows DAG runs in Apache Airflow 2 and 3, through their REST APIs.
package airflow

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
	"github.com/sluicebot/sluice/jobs/mask"
)

const (
	product  = "Airflow"
	airflow2 = "/api/v1"
	airflow3 = "/api/v2"
)

type settings struct {
	User     string         `yaml:"user"`
	Password configs.Secret `yaml:"password"`
	Token    configs.Secret `yaml:"token"`
}

// Source is an Airflow web or API server.
type Source struct {
	trigger.Endpoint
	settings settings
	exit     mask.Exit

	mu      sync.Mutex
	session string // the token that Airflow 3 issued for the password
}

// Schemes lists the URL schemes that Open serves.
func Schemes() []string { return []string{"airflow+http", "airflow+https"} }

// Open reads an entry of `sources`.
func Open(n configs.Node, env jobs.SourceEnv) jobs.Source {
	s := &Source{exit: mask.NewExit(n.Redact)}
	s.Endpoint = trigger.OpenEndpoint(n, env, &s.settings)
	password, _ := s.User.Password()
	s.settings.User = cmp.Or(s.settings.User, s.User.Username())
	s.settings.Password = cmp.Or(s.settings.Password, configs.Secret(password))
	if n.Has("token") && s.settings.User != "" {
		n.Key("token").Errorf("`token` and a user are two ways to log in; keep one of them")
	} else if n.Has("password") && s.settings.User == "" {
		n.Key("password").Errorf("the password needs a user; add `user`")
	}
	return s
}

// Product implements trigger.Scheduler. Starts are idempotent, because Sluice chooses the run's id
// and Airflow accepts each id only once.
func (*Source) Product() trigger.Product { return trigger.Product{Name: product, Idempotent: true} }

// Ping tests the login.
func (s *Source) Ping(ctx context.Context) error {
	api, err := s.version(ctx)
	if err != nil {
		return err
	}
	return s.call(ctx, api, http.MethodGet, "/dags?limit=1", nil, &struct{}{})
}

// version finds out which API the server has. It sends the configured credentials, because a
// gateway in front of Airflow 2 may reject every request without them, even one for an unknown
// path.
func (s *Source) version(ctx context.Context) (api string, err error) {
	status, _, err := s.Call(ctx, http.MethodGet, airflow3+"/version", authHeader(s.staticCredentials()), nil)
	if status == http.StatusNotFound {
		return airflow2, nil
	}
	return airflow3, err
}

// refusal is a response with a 4xx status.
type refusal struct {
	status int
	detail string
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s says: %s (HTTP %d)", product, r.detail, r.status)
}

// Fault implements the interface that jobs.FaultOf looks for.
func (r refusal) Fault() jobs.Fault { return jobs.Faultf("http %d", r.status) }

func refused(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == status
}

// call logs in again, once, if the session has expired. A refused request has no effect, so this is
// safe even for a start.
func (s *Source) call(ctx context.Context, api, method, path string, body, result any) error {
	credentials, cached, err := s.credentials(ctx, api, false)
	if err != nil {
		return err
	}
	err = s.send(ctx, credentials, method, api+path, body, result)
	if cached && (refused(err, http.StatusUnauthorized) || refused(err, http.StatusForbidden)) {
		if credentials, _, err = s.credentials(ctx, api, true); err != nil {
			return err
		}
		err = s.send(ctx, credentials, method, api+path, body, result)
	}
	switch {
	case refused(err, http.StatusUnauthorized) && api == airflow2:
		return s.Down(errors.New("the login was refused; check `user` and `password`, and that Airflow's [api] auth_backends lists basic_auth"))
	case refused(err, http.StatusUnauthorized):
		return s.Down(errors.New("the login was refused; set `user` and `password`, or a `token` that has not expired"))
	case refused(err, http.StatusForbidden):
		return fmt.Errorf("%w; the user must be allowed to read and edit the DAG and its runs", err)
	}
	return err
}

// staticCredentials returns the Authorization header that needs no login request.
func (s *Source) staticCredentials() string {
	switch {
	case s.settings.Token != "":
		return "Bearer " + strings.TrimSpace(string(s.settings.Token))
	case s.settings.User != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(s.settings.User+":"+string(s.settings.Password)))
	}
	return ""
}

func authHeader(credentials string) http.Header {
	if credentials == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {credentials}}
}

// credentials returns the Authorization header, and whether it comes from an earlier login.
func (s *Source) credentials(ctx context.Context, api string, renew bool) (header string, cached bool, err error) {
	user, password := s.settings.User, string(s.settings.Password)
	if user == "" || api == airflow2 {
		return s.staticCredentials(), false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != "" && !renew {
		return "Bearer " + s.session, true, nil
	}
	var session struct {
		Token string `json:"access_token"`
	}
	err = s.send(ctx, "", http.MethodPost, "/auth/token", map[string]string{"username": user, "password": password}, &session)
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		// Keep only the error's text. A login without an answer must not make a run's outcome
		// unknown.
		return "", false, s.Down(errors.New("log in: " + down.Err.Error()))
	} else if refused(err, http.StatusTooManyRequests) {
		return "", false, s.Down(fmt.Errorf("log in: %w", err))
	} else if err != nil {
		return "", false, s.Down(fmt.Errorf("the login as %s was refused; check `user` and `password`", user))
	}
	s.session = session.Token
	return "Bearer " + s.session, false, nil
}

func (s *Source) send(ctx context.Context, credentials, method, path string, body, result any) error {
	header := authHeader(credentials)
	var content []byte
	if body != nil {
		header.Set("Content-Type", "application/json")
		content, _ = json.Marshal(body) // it holds only simple values
	}
	status, answer, err := s.Call(ctx, method, path, header, content)
	var problem struct {
		Title  string
		Detail json.RawMessage // a string or, in version 3, also an object or a list
	}
	switch {
	case err != nil:
		return err
	case status/100 == 2 && json.Unmarshal(answer, result) == nil:
		return nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return refusal{status, http.StatusText(status)}
	case status/100 == 2 || json.Unmarshal(answer, &problem) != nil || problem.Title == "" && problem.Detail == nil:
		// A 404 from a gateway, or for an API that an upgrade has removed, does not mean that the
		// run is gone.
		return s.Garbled(method, status, product)
	}
	text := string(problem.Detail)
	_ = json.Unmarshal(problem.Detail, &text) // anything but a string is kept as JSON
	if text == "" || text == "null" {
		text = problem.Title
	}
	if _, token, _ := strings.Cut(credentials, " "); token != "" {
		text = strings.ReplaceAll(text, token, configs.Redacted) // a session token is not in the config, so nothing else redacts it
	}
	return refusal{status, fmt.Sprintf("%.300s", s.exit.Text(text))}
}
