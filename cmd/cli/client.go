package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/adapters/httpapi"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	requestTimeout = time.Minute
	// retryFor is how long `sluice do --wait` keeps retrying while the service is down.
	retryFor = 30 * time.Minute
)

// client calls the service's API.
type client struct {
	server, token string
	language      locale.Language
	retry         bool // retry while the service is down, for example during a restart
	log           io.Writer
}

func serverFlag(cmd *cobra.Command, server *string) {
	cmd.Flags().StringVar(server, "server", "", "the service's `URL` (default: from the config's listen)")
}

func (p *program) newClient(server, token string) *client {
	p.Secrets.Add(token)
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return &client{server: strings.TrimRight(server, "/"), token: strings.TrimSpace(token), language: locale.English, log: p.errOut}
}

// findService reads the config only if --server or SLUICE_TOKEN is missing.
func (p *program) findService(server string) (*client, error) {
	token := os.Getenv("SLUICE_TOKEN")
	if server != "" && token != "" {
		return p.newClient(server, token), nil
	}
	config, err := p.load(app.SettingsOnly)
	if err != nil && !exists(p.Path) {
		return nil, fmt.Errorf("%s does not exist; name the service's config with -c FILE, or give both --server and SLUICE_TOKEN", p.Path)
	} else if err != nil {
		fmt.Fprintln(p.errOut, "the config cannot be read; to reach a running service without it, give both --server and SLUICE_TOKEN")
		return nil, err
	}
	if token == "" {
		if token, err = config.ReadToken(); errors.Is(err, fs.ErrNotExist) {
			return nil, failed(fmt.Errorf("%w; start `sluice serve`, which writes it, or set SLUICE_TOKEN", err))
		} else if err != nil {
			return nil, failed(fmt.Errorf("%w; run this as the service's user, or set SLUICE_TOKEN", err))
		}
	}
	c := p.newClient(cmp.Or(server, config.URL()), token)
	c.language = config.Language
	return c, nil
}

// refusal is an error response that a retry would not change.
type refusal struct{ httpapi.Failure }

func (r *refusal) Error() string { return r.Failure.Error }

// internalError is the response to a request that hit a bug. A retry would hit it again.
type internalError string

func (f internalError) Error() string { return string(f) }

// await waits for the result of an attempt and its automatic retries. With "released", it waits
// until the run passes or someone approves or rejects it.
func (c *client) await(ctx context.Context, a httpapi.Attempt, until string) (jobs.RunJSON, error) {
	if until == "released" {
		a.Attempt = 0 // the latest attempt
	}
	for printed := ""; ; {
		var run jobs.RunJSON
		if err := c.call(ctx, fmt.Sprintf("/api/v1/runs/%s?attempt=%d&wait=%s", a.ID, a.Attempt, until), nil, &run); err != nil {
			return run, err
		}
		settled := run.State == jobs.Passed || run.ApprovedBy != "" || run.RejectedBy != ""
		switch {
		case until == "done" && run.Retried:
			a.Attempt++
		case settled || until == "done" && run.State.Done():
			return run, nil
		}
		if now := fmt.Sprintf("%s, attempt %d: %s %s", run.Job, run.Attempt, run.State, run.Reason); now != printed {
			printed = now
			fmt.Fprintln(c.log, now)
		}
	}
}

// call sends the same idempotency key with every try, so that a command takes effect only once.
func (c *client) call(ctx context.Context, path string, request, into any) error {
	key := rand.Text()
	var giveUp time.Time
	for {
		err := c.try(ctx, path, key, request, into)
		_, refused := errors.AsType[*refusal](err)
		_, internal := errors.AsType[internalError](err)
		if err == nil || refused || internal || !c.retry || ctx.Err() != nil {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(retryFor)
			fmt.Fprintf(c.log, "%v\ntrying again for up to %s\n", err, retryFor)
		} else if time.Now().After(giveUp) {
			return err
		}
		chat.Sleep(ctx, 500*time.Millisecond)
	}
}

func (c *client) try(ctx context.Context, path, key string, request, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return c.exchange(ctx, path, key, request, func(answer io.Reader) error {
		err := json.NewDecoder(answer).Decode(into)
		if _, other := errors.AsType[*json.SyntaxError](err); other { // a truncated response gives another error
			return &refusal{httpapi.Failure{Error: c.server + " answered, but it does not seem to be Sluice; check --server"}}
		}
		return err
	})
}

// errUnreachable means that no service answered.
var errUnreachable = errors.New("the service does not answer; is `sluice serve` running?")

// exchange posts a request as JSON, or sends a GET if the request is nil.
func (c *client) exchange(ctx context.Context, path, key string, request any, read func(io.Reader) error) error {
	method := http.MethodGet
	var body []byte
	if request != nil {
		method = http.MethodPost
		body, _ = json.Marshal(request) // it holds only strings and booleans
	}
	req, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(body))
	if err != nil || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return &refusal{httpapi.Failure{Error: "--server is not a URL; write it as http://127.0.0.1:8080"}}
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(httpapi.IdempotencyKey, key)
	res, err := http.DefaultClient.Do(req)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; anything that the command started keeps running in the service")
	} else if err != nil {
		return fmt.Errorf("%w %w", errUnreachable, err)
	}
	defer res.Body.Close()
	if res.StatusCode == http.StatusOK {
		return read(res.Body)
	}
	var failure httpapi.Failure
	if json.NewDecoder(res.Body).Decode(&failure) != nil || failure.Error == "" {
		failure.Error = "the server answered " + res.Status + ", and it does not seem to be Sluice; check --server"
	} else if res.StatusCode == http.StatusInternalServerError {
		return internalError(failure.Error)
	}
	if res.StatusCode >= http.StatusInternalServerError {
		return errors.New(failure.Error)
	}
	return &refusal{failure}
}
