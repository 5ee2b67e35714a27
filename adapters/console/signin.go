package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/configs"
)

const (
	sessionCookie  = "sluice_session"
	languageCookie = "sluice_language"
	// returnCookie remembers the page that asked for a sign-in while the person fetches a link from chat.
	returnCookie = "sluice_return"
)

type loginForm struct {
	Code, Invited string // a valid code from a link, and the person it is for
	Next, Problem string
}

// loginPage does not use up a link's code, because link previews fetch it too. Only its button does.
func loginPage(v *visit) error {
	form := loginForm{Code: v.query("code"), Next: v.query("next")}
	user, invited := v.console.Sessions.Peek(form.Code)
	switch {
	case invited:
		form.Invited = nameOf(user)
	case v.user != "":
		return v.redirect(form.Next)
	case form.Code != "":
		form.Problem = v.say("console:link_expired")
	case form.Next != "":
		v.setCookie(returnCookie, form.Next, time.Hour)
	}
	return form.show(v, http.StatusOK)
}

func (form loginForm) show(v *visit, status int) error {
	v.back = here.At("login", "code", form.Code, "next", form.Next)
	return v.render(status, "login", form)
}

// authenticate returns the user whose code or token is in the form, and the message to show if it is wrong.
func authenticate(v *visit) (user, problem string, err error) {
	code := v.PostForm("code")
	if code == "" {
		user, err = v.console.Throttle.Identify(chat.Console, v.Request, strings.TrimSpace(v.PostForm("token")))
		return user, v.say("console:wrong_token"), err
	}
	user, known := v.console.Sessions.Redeem(code)
	if !known {
		err = v.console.Throttle.Refuse(chat.Console, v.Request)
	}
	return user, v.say("console:link_expired"), err
}

func logIn(v *visit) error {
	user, problem, err := authenticate(v)
	form := loginForm{Next: v.PostForm("next"), Problem: problem}
	if errors.Is(err, session.ErrThrottled) {
		v.Header("Retry-After", fmt.Sprint(session.RetryAfter.Seconds()))
		form.Problem = v.say("console:throttled")
		return form.show(v, http.StatusTooManyRequests)
	} else if err != nil {
		return form.show(v, http.StatusUnauthorized)
	}
	// Close the browser's old session, so that a copy of its cookie stops working too.
	if v.secret != "" {
		if err := v.console.Sessions.Close(v.secret); err != nil {
			return err
		}
	}
	secret, err := v.console.Sessions.Open(user)
	if err != nil {
		return err
	}
	v.console.Log.Info("signed in to the console", "user", nameOf(user))
	v.setCookie(sessionCookie, secret, session.Life)
	v.setCookie(returnCookie, "", -time.Second)
	return v.redirect(cmp.Or(form.Next, v.cookie(returnCookie)))
}

func logOut(v *visit) error {
	if err := v.console.Sessions.Close(v.secret); err != nil {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.redirect(here.At("login"))
}

func setLanguage(v *visit) error {
	v.setCookie(languageCookie, v.PostForm("language"), 365*configs.Day)
	return v.redirect(v.PostForm("back"))
}
