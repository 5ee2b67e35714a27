package console

import (
	"errors"
	"io/fs"
	"net/http"
	"strconv"

	"github.com/sluicebot/sluice/jobs/locale"
)

// problem is an error whose text is safe to show on a page.
type problem struct {
	status int
	text   locale.Text
}

func (p *problem) Error() string { return p.text.String() }

var (
	// errNotFound does not reveal whether a thing is hidden or does not exist.
	errNotFound = &problem{http.StatusNotFound, locale.New("console:not_found")}
	errForged   = &problem{http.StatusForbidden, locale.New("console:forged")}
)

// fail shows an error page, and stops the remaining handlers.
func (v *visit) fail(err error) {
	v.Abort()
	p, shown := errors.AsType[*problem](err)
	if errors.Is(err, fs.ErrNotExist) {
		p = errNotFound
	} else if !shown {
		if v.Request.Context().Err() == nil {
			v.console.Log.Error("a page could not be served", "path", v.Request.URL.Path, "error", err)
		}
		p = &problem{http.StatusServiceUnavailable, locale.New("console:unavailable")}
	}
	text := p.text.In(v.language)
	if v.render(p.status, page{name: "problem", Title: v.say("console:error_title", "status", strconv.Itoa(p.status)), Data: text}) != nil {
		http.Error(v.Writer, text, p.status)
	}
}
