package console

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// visit is one request, with the person who sent it and the data that they may see.
type visit struct {
	request
	*view.View
	console  *Console
	language locale.Language
	user     string // empty without a session
	secret   string // identifies the session
	back     string // the address that the page's buttons return to
	room     string // the room in which the page's commands are posted, if any
}

const visitKey = "visit"

// startVisit is the middleware that finds the session and the language.
func (c *Console) startVisit(ctx *gin.Context) {
	v := &visit{request: request{ctx}, console: c}
	if ctx.Request.Method != http.MethodPost {
		v.back = v.address()
	}
	var err error
	v.secret = v.cookie(sessionCookie)
	if v.secret != "" {
		v.user, _, err = c.Sessions.User(v.secret)
	}
	v.View = c.Commands.View(v.chatRequest(""))
	v.language = v.Routes.Language(v.Origin)
	if strings.HasPrefix(v.GetHeader("Accept-Language"), string(locale.Chinese)) {
		v.language = locale.Chinese
	}
	if chosen := locale.Language(v.cookie(languageCookie)); chosen == locale.English || chosen == locale.Chinese {
		v.language = chosen
	}
	ctx.Set(visitKey, v)
	if err != nil {
		v.fail(err)
	}
}

func (v *visit) chatRequest(text string) chat.Request {
	return chat.Request{Origin: jobs.Origin{Platform: chat.Console}, User: v.user, Text: text, Language: v.language}
}

// nameOf returns the name by which a user is shown.
func nameOf(user string) string {
	if user == command.AdminUser {
		return people.Admin
	}
	return user
}

func (v *visit) say(code locale.Code, args ...any) string { return v.language.Say(code, args...) }

// day returns the start of the day that ?date= names, or of today.
func (v *visit) day() (time.Time, error) {
	d, err := schedule.ParseDate(cmp.Or(v.query("date"), "today"), v.Now)
	if err != nil {
		return time.Time{}, &problem{http.StatusBadRequest, locale.New("console:bad_date", "text", chat.Clip(v.query("date"), 40))}
	}
	return jobs.DayStart(d.Time, 0), nil
}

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
