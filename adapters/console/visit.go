package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// here makes addresses relative to the console's root, which each page names as its
// <base>. A proxy can then serve the console below any path.
const here render.Pages = "."

// visit is one request, with what its sender may look at.
type visit struct {
	*view.View
	console  *Console
	w        http.ResponseWriter
	r        *http.Request
	query    url.Values
	language locale.Language
	user     string // empty without a session
	secret   string // the session's
}

func (c *Console) newVisit(w http.ResponseWriter, r *http.Request) (v *visit, err error) {
	v = &visit{console: c, w: w, r: r, query: r.URL.Query()}
	if v.secret = v.cookie(sessionCookie); v.secret != "" {
		v.user, _, err = c.Sessions.User(v.secret)
	}
	v.View = c.Commands.View(v.request(""))
	v.language = v.Routes.Language(v.Origin)
	if strings.HasPrefix(r.Header.Get("Accept-Language"), string(locale.Chinese)) {
		v.language = locale.Chinese
	}
	if chosen := locale.Language(v.cookie(languageCookie)); chosen == locale.English || chosen == locale.Chinese {
		v.language = chosen
	}
	return v, err
}

func (v *visit) request(text string) chat.Request {
	return chat.Request{Origin: jobs.Origin{Platform: chat.Console}, User: v.user, Text: text, Language: v.language}
}

// nameOf is a user's name for people.
func nameOf(user string) string {
	if user == command.AdminUser {
		return people.Admin
	}
	return user
}

func (v *visit) say(en, zh string, args ...any) string { return v.language.Sprintf(en, zh, args...) }

// param returns a value of the query, without the spaces that a phone's keyboard adds.
func (v *visit) param(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// root leads from this request's path to the console's root.
func (v *visit) root() string {
	return cmp.Or(strings.Repeat("../", strings.Count(v.r.URL.EscapedPath(), "/")-1), "./")
}

// address is this page's own.
func (v *visit) address() string { return "." + v.r.URL.RequestURI() }

// with is this page's address with other values in its query. Any other list starts at its first page.
func (v *visit) with(pairs ...string) string {
	query := v.r.URL.Query()
	query.Del("page")
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix("."+v.r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

// redirect sends the browser to an address of the console. Any other means the overview.
func (v *visit) redirect(address string) error {
	if !strings.HasPrefix(address, "./") || strings.ContainsAny(address, "\\\r\n\t") {
		address = "./"
	}
	// Not http.Redirect, which would make it absolute, and lose a proxy's path.
	v.w.Header().Set("Location", v.root()+address)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// day returns the start of the day that ?date= names, or of today.
func (v *visit) day() (time.Time, error) {
	d, err := schedule.ParseDate(cmp.Or(v.param("date"), "today"), v.Now)
	if err != nil {
		return time.Time{}, &problem{http.StatusBadRequest, locale.Textf("%q is not a date; write one such as 2027-01-02.", "%q 不是日期，请写成 2027-01-02。", chat.Clip(v.param("date"), 40))}
	}
	return jobs.DayStart(d.Time, 0), nil
}

// pager is the way through a long list.
type pager struct {
	From, To, Total int // counted from 1; Total is zero where it is not known
	Previous, Next  string
}

// skip returns how many items of a list come before the page that ?page= names.
func (v *visit) skip(size int) int {
	n, _ := strconv.ParseUint(v.param("page"), 10, 20) // anything else is the first page
	return (max(int(n), 1) - 1) * size
}

func (v *visit) pager(skip, shown, size int, more bool) pager {
	p := pager{From: skip + 1, To: skip + shown}
	if skip > 0 {
		p.Previous = v.with("page", strconv.Itoa(skip/size))
	}
	if more {
		p.Next = v.with("page", strconv.Itoa(skip/size+2))
	}
	return p
}

// pageOf returns the part of a list that ?page= names, or its last page.
func pageOf[T any](v *visit, all []T, size int) ([]T, pager) {
	skip := min(v.skip(size), max(len(all)-1, 0)/size*size)
	shown := firstOf(all[skip:], size)
	p := v.pager(skip, len(shown), size, skip+size < len(all))
	p.Total = len(all)
	return shown, p
}

func firstOf[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// contains is a search box's test.
func contains(text, typed string) bool {
	return typed == "" || strings.Contains(strings.ToLower(text), strings.ToLower(typed))
}
