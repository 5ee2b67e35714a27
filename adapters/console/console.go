// Package console serves the web pages that show runs, bad rows, lineage and tables. It reads
// only through a view.View and acts only through commands, so rights and the audit log are
// the same as in chat.
package console

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/session"
)

type rooms interface {
	Say(ctx context.Context, handler chat.Handler, from string, req chat.Request) error
}

// Options are the dependencies of a Console.
type Options struct {
	Commands *command.Handler
	Rooms    rooms
	Sessions *session.Manager
	Throttle *session.Throttle
	Redact   func(string) string
	DataDir  string
	Log      *slog.Logger
}

// Console is the web interface.
type Console struct {
	Options
	// answers holds the reply to each session's last command, until its next page shows it.
	answers *chat.Recent[chat.Reply]
}

// New returns the console.
func New(o Options) *Console { return &Console{Options: o, answers: chat.NewRecent[chat.Reply]()} }

// privatePages lists the pages and downloads that need a session, by path.
var privatePages = map[string]func(*visit) error{
	"/":                     overviewPage,
	"/job":                  jobPage,
	"/runs/:id":             runPage,
	"/runs/:id/log":         runLog,
	"/runs/:id/rows/:name":  runRows,
	"/runs/:id/files/:name": runFile,
	"/lineage":              lineagePage,
	"/health":               healthPage,
	"/table":                tablePage,
	"/chat":                 chatPage,
	"/chat/file":            chatFile,
	"/audit":                auditPage,
}

// Register adds the console's routes to the service's router. The router's own middleware
// recovers from panics, limits the size of bodies, and forbids caching and content sniffing.
func (c *Console) Register(router gin.IRouter) {
	get := []string{http.MethodGet, http.MethodHead}
	root := router.Group("/", securityHeaders)
	root.Match(get, "/static/:name", serveStatic)

	public := root.Group("/", c.startVisit, handle(readForm))
	public.Match(get, "/login", handle(loginPage))
	public.POST("/login", handle(logIn))
	public.POST("/language", handle(setLanguage))

	private := public.Group("/", handle(requireSession))
	for path, serve := range privatePages {
		private.Match(get, path, handle(serve))
	}
	private.POST("/do", handle(do))
	private.POST("/logout", handle(logOut))
}

func securityHeaders(c *gin.Context) {
	c.Header("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "+
		"connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'")
	c.Header("Referrer-Policy", "same-origin")
}

// handle adapts a page or a middleware to gin. An error ends the request with an error page.
func handle(serve func(*visit) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		v := c.MustGet(visitKey).(*visit)
		if err := serve(v); err != nil {
			v.fail(err)
		}
	}
}
