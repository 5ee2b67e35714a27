// Package httpapi serves Sluice's HTTP API, and the chat platforms' callbacks.
package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

type engine interface {
	Healthy() error
	Changed() <-chan struct{}
}

// API is what the handlers need.
type API struct {
	Commands *command.Handler
	Engine   engine
	Setup    func() *view.Setup
	Throttle *session.Throttle
	DataDir  string
	Log      *slog.Logger
	Metrics  http.Handler
	Backup   func(io.Writer) error
	// Diagnose tests a platform or channel, and reports whether one with that name exists.
	Diagnose func(ctx context.Context, subject string, send bool) ([]doctor.Finding, bool)
	// Callback returns the platform's handler for a path, or nil. It is called for each request,
	// because a reload can add or remove platforms.
	Callback func(path string) http.Handler
	// Stopping is closed at shutdown, so that requests that wait for a run return at once.
	Stopping <-chan struct{}
}

// Router returns the router with the API's routes, and the middleware that all routes share.
func (a *API) Router() *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.HandleMethodNotAllowed = true
	router.Use(gin.CustomRecoveryWithWriter(nil, a.recovered), func(c *gin.Context) {
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBody)
		c.Header("X-Content-Type-Options", "nosniff")
		c.Header("Cache-Control", "private, no-store")
	})
	router.GET("/healthz", a.health)
	router.GET("/metrics", gin.WrapH(a.Metrics))
	router.NoMethod(func(c *gin.Context) {
		fail(c, http.StatusMethodNotAllowed, "this path does not accept "+c.Request.Method)
	})
	router.NoRoute(a.callback)

	v1 := router.Group("/api/v1", a.authenticate)
	v1.POST("/commands", a.command)
	v1.POST("/alerts", a.raise)
	v1.GET("/tables", a.listTables)
	v1.GET("/runs", a.listRuns)
	v1.GET("/runs/:id", a.getRun)
	v1.GET("/runs/:id/files/:name", a.getFile)
	v1.GET("/backup", a.adminOnly("a backup holds every project, so it"), a.backup)
	v1.POST("/doctor", a.adminOnly("testing a channel"), a.doctor)
	return router
}

func (a *API) callback(c *gin.Context) {
	handler := a.Callback(c.Request.URL.Path)
	if handler == nil {
		fail(c, http.StatusNotFound, "there is no such path")
		return
	}
	c.Status(http.StatusOK) // gin has set 404 by now, which a handler that writes nothing would keep
	handler.ServeHTTP(c.Writer, c.Request)
	c.Writer.WriteHeaderNow()
}

func (a *API) health(c *gin.Context) {
	if a.Engine.Healthy() != nil {
		fail(c, http.StatusServiceUnavailable, "the store cannot be written; the log has the cause")
		return
	}
	c.JSON(http.StatusOK, gin.H{"status": "ok"})
}

const userKey = "user"

func (a *API) authenticate(c *gin.Context) {
	scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		c.Header("WWW-Authenticate", "Bearer")
		fail(c, http.StatusUnauthorized, "send the header Authorization: Bearer TOKEN")
		return
	}
	switch user, err := a.Throttle.Identify(chat.API, c.Request, token); {
	case errors.Is(err, session.ErrThrottled):
		c.Header("Retry-After", fmt.Sprint(session.RetryAfter.Seconds()))
		fail(c, http.StatusTooManyRequests, "too many wrong tokens have been sent; check yours, and try again in a second")
	case err != nil:
		c.Header("WWW-Authenticate", "Bearer")
		fail(c, http.StatusUnauthorized, "that token is neither a person's nor the one in admin.token")
	default:
		c.Set(userKey, user)
	}
}

// adminOnly protects paths that are not commands, and so have no grants or audit entries.
func (a *API) adminOnly(what string) gin.HandlerFunc {
	return func(c *gin.Context) {
		if user := request(c).User; user != command.AdminUser {
			a.Log.Warn("a request for the admin was refused", "path", c.FullPath(), "user", user)
			fail(c, http.StatusForbidden, what+" needs the token in admin.token")
		}
	}
}

// request returns a chat request from the authenticated caller.
func request(c *gin.Context) chat.Request {
	return chat.Request{Origin: jobs.Origin{Platform: chat.API}, User: c.GetString(userKey)}
}

// Failure is the body of every response other than 200.
type Failure struct {
	Error   string             `json:"error"`
	Buttons []chat.ShownButton `json:"buttons,omitempty"`
}

func fail(c *gin.Context, status int, message string) {
	c.AbortWithStatusJSON(status, Failure{Error: message})
}

// unavailable responds to an error on our side.
func (a *API) unavailable(c *gin.Context, err error) {
	if c.Request.Context().Err() == nil {
		a.Log.Error("a request could not be answered", "path", c.FullPath(), "error", err)
	}
	fail(c, http.StatusServiceUnavailable, err.Error())
}

func (a *API) recovered(c *gin.Context, cause any) {
	a.Log.Error("a request panicked", "path", c.Request.URL.Path, "panic", cause, "stack", string(debug.Stack()))
	fail(c, http.StatusInternalServerError, "internal error; the log has the cause")
}

// IdempotencyKey is the header that makes a repeated request take effect only once.
const IdempotencyKey = "Idempotency-Key"

// The limits of a request, in bytes.
const (
	maxBody = 1 << 20
	maxKey  = 200
)

// readPost returns a POST's caller and body. If it cannot, it sends an error response.
func readPost(c *gin.Context) (req chat.Request, body []byte, ok bool) {
	req = request(c)
	req.ID = c.GetHeader(IdempotencyKey)
	body, err := io.ReadAll(c.Request.Body)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		fail(c, http.StatusRequestEntityTooLarge, "the body is larger than 1 MB")
	case err != nil:
		fail(c, http.StatusBadRequest, "the body is incomplete; send it again")
	case len(req.ID) > maxKey:
		fail(c, http.StatusBadRequest, IdempotencyKey+" is longer than 200 bytes")
	}
	// Windows' editors and PowerShell start a file with a byte order mark.
	return req, bytes.TrimPrefix(body, []byte("\ufeff")), !c.IsAborted()
}
