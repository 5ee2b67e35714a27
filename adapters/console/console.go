// Package console serves the pages on which people look at runs, bad rows, lineage and
// tables. It reads only through a view.View and acts only through commands, so rights
// and the audit log are the same as in chat.
package console

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
)

type commands interface {
	chat.Handler
	View(chat.Request) *view.View
}

type rooms interface {
	Say(ctx context.Context, handler chat.Handler, from string, req chat.Request) error
}

// Options is what a Console is made from.
type Options struct {
	Commands commands
	Rooms    rooms
	Sessions *session.Keeper
	Throttle *session.Throttle
	Redact   func(string) string
	DataDir  string
	Log      *slog.Logger
}

// Console implements http.Handler.
type Console struct {
	Options
	mux *http.ServeMux
	// answers holds what a session's last command said, until its next page shows it.
	answers *lru.Cache[string, chat.Reply]
}

// New returns the console.
func New(o Options) *Console {
	const maxAnswers = 1000
	c := &Console{Options: o, mux: http.NewServeMux()}
	c.answers, _ = lru.New[string, chat.Reply](maxAnswers) // it fails only for a size below 1
	for pattern, handle := range map[string]func(*visit) error{
		"GET /{$}":                    overview,
		"GET /job":                    jobHistory,
		"GET /runs/{id}":              runPage,
		"GET /runs/{id}/log":          runLog,
		"GET /runs/{id}/rows/{name}":  runRows,
		"GET /runs/{id}/files/{name}": runFile,
		"GET /lineage":                lineagePage,
		"GET /health":                 healthPage,
		"GET /table":                  tablePage,
		"GET /chat":                   chatPage,
		"GET /chat/file":              chatFile,
		"GET /audit":                  auditPage,
		"POST /do":                    do,
		"POST /logout":                logOut,
	} {
		c.mux.Handle(pattern, c.handler(signedIn(handle)))
	}
	c.mux.Handle("GET /login", c.handler(loginPage))
	c.mux.Handle("POST /login", c.handler(logIn))
	c.mux.Handle("POST /language", c.handler(setLanguage))
	c.mux.HandleFunc("GET /static/{name}", serveStatic)
	return c
}

// Serves reports whether a request is for one of the console's paths.
func (c *Console) Serves(r *http.Request) bool {
	_, pattern := c.mux.Handler(r)
	return pattern != ""
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'self'; frame-ancestors 'none'"

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "private, no-store")
	c.mux.ServeHTTP(w, r)
}

func (c *Console) handler(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, err := c.newVisit(w, r)
		if err == nil && r.Method == http.MethodPost {
			err = v.readForm()
		}
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) readForm() error {
	if v.crossOrigin() {
		return errForged
	}
	switch err := v.r.ParseForm(); {
	case errors.As(err, new(*http.MaxBytesError)):
		return &problem{http.StatusRequestEntityTooLarge, locale.Textf("Nothing was done: that is more than 1 MB of text.", "未执行：内容超过 1 MB。")}
	case err != nil:
		return errForged
	}
	return nil
}

// crossOrigin reports whether another site's page sent the request.
func (v *visit) crossOrigin() bool {
	// A proxy may pass on another Host than the one that the browser asked for.
	origin := v.r.Header.Get("Origin")
	if origin != "" && strings.HasPrefix(v.Pages.At(""), origin+"/") {
		return false
	}
	return http.NewCrossOriginProtection().Check(v.r) != nil
}

// problem is an error that the person is shown.
type problem struct {
	status int
	text   locale.Text
}

func (p *problem) Error() string { return p.text.String() }

var (
	// errNotFound reads the same whether a thing is hidden or does not exist.
	errNotFound = &problem{http.StatusNotFound, locale.Pair("There is no such thing that you may look at. It may be of another project, or past its retention.", "没有你可查看的相关内容：它可能属于其他项目，或已过保留期。")}
	errForged   = &problem{http.StatusForbidden, locale.Pair("Nothing was done: that did not come from a current page of the console. Load the page again, and retry.", "未执行：该请求并非来自控制台的当前页面。请刷新后重试。")}
)

func (v *visit) fail(err error) {
	p, shown := errors.AsType[*problem](err)
	if errors.Is(err, fs.ErrNotExist) {
		p = errNotFound
	} else if !shown {
		if v.r.Context().Err() == nil {
			v.console.Log.Error("a page could not be served", "path", v.r.URL.Path, "error", err)
		}
		p = &problem{http.StatusServiceUnavailable, locale.Pair("Sluice could not do that; its log has the cause.", "Sluice 未能完成该请求，原因见日志。")}
	}
	text := p.text.In(v.language)
	if v.render(p.status, page{name: "problem", Title: v.say("Error %s", "错误 %s", strconv.Itoa(p.status)), Data: text}) != nil {
		http.Error(v.w, text, p.status)
	}
}
