package console

import (
	"cmp"
	"mime"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/render"
)

// here makes addresses relative to the console's root, which each page names as its
// <base>. A proxy can then serve the console under any path.
const here render.Pages = "."

// request is the HTTP side of a visit: its query, its address and its cookies.
type request struct{ *gin.Context }

// query returns a value of the URL's query, without the spaces that a phone's keyboard adds.
func (r request) query(name string) string { return strings.TrimSpace(r.Query(name)) }

// root returns the relative path from this page to the console's root.
func (r request) root() string {
	return cmp.Or(strings.Repeat("../", strings.Count(r.Request.URL.EscapedPath(), "/")-1), "./")
}

// address returns this page's address, relative to the console's root.
func (r request) address() string { return "." + r.Request.URL.RequestURI() }

// withQuery returns this page's address with a value set in its query. An empty value removes the
// name. The page number is dropped, because the list is now a different one.
func (r request) withQuery(name, value string) string {
	query := r.Request.URL.Query()
	query.Del("page")
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return strings.TrimSuffix("."+r.Request.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// toggleState returns the address that filters this page by a state, or that removes the filter if
// it is already set.
func (r request) toggleState(state string) string {
	if r.query("state") == state {
		state = ""
	}
	return r.withQuery("state", state)
}

// redirect ends the request by sending the browser to a page of the console. An address outside
// the console is replaced by the overview.
func (r request) redirect(address string) error {
	if !strings.HasPrefix(address, "./") || strings.ContainsAny(address, "\\\r\n\t") {
		address = "./"
	}
	// Context.Redirect would make the address absolute, and lose a proxy's path.
	r.Header("Location", r.root()+address)
	r.AbortWithStatus(http.StatusSeeOther)
	return nil
}

// cookie returns "" for a cookie that is missing or damaged.
func (r request) cookie(name string) string {
	value, _ := r.Cookie(name)
	return value
}

// setCookie removes the cookie if its lifetime is negative.
func (r request) setCookie(name, value string, lifetime time.Duration) {
	secure := r.Request.TLS != nil || r.GetHeader("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.GetHeader("Origin"), "https://")
	r.SetSameSite(http.SameSiteLaxMode) // with Strict, every link from chat would arrive signed out
	r.SetCookie(name, value, int(lifetime.Seconds()), "/", "", secure, true)
}

// download sends a file as an attachment, so that the browser never shows it as a page.
func (r request) download(path, name string, modified time.Time) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	http.ServeContent(r.Writer, r.Request, name, modified, file)
	return nil
}
