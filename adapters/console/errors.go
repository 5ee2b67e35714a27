package console

import (
	"errors"
	"io/fs"
	"net/http"

	"github.com/sluicebot/sluice/jobs/locale"
)

// problem is an error whose text is safe to show on a page.
type problem struct {
	Status int
	Text   locale.Text
}

func (p *problem) Error() string { return p.Text.String() }

var (
	// errNotFound is used both for a thing that is hidden and for one that does not exist, so that
	// the page does not reveal which it is.
	errNotFound = fs.ErrNotExist
	errForged   = &problem{http.StatusForbidden, locale.New("console:forged")}
)

// fail shows an error page, and stops the remaining handlers.
func (v *visit) fail(err error) {
	v.Abort()
	p, shown := errors.AsType[*problem](err)
	if errors.Is(err, errNotFound) {
		p = &problem{http.StatusNotFound, locale.New("console:not_found")}
	} else if !shown {
		if v.Request.Context().Err() == nil {
			v.console.Log.Error("a page could not be served", "path", v.Request.URL.Path, "error", err)
		}
		p = &problem{http.StatusServiceUnavailable, locale.New("console:unavailable")}
	}
	if v.render(p.Status, "problem", p) != nil {
		http.Error(v.Writer, p.Text.In(v.language), p.Status)
	}
}
