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
	Code, Invited string // a link's code that still works, and whom it is for
	Next, Problem string
}

// loginPage changes nothing, whoever fetches it. Only its button uses a link's code up.
func loginPage(v *visit) error {
	form := loginForm{Code: v.param("code"), Next: v.param("next")}
	user, invited := v.console.Sessions.Peek(form.Code)
	switch {
	case invited:
		form.Invited = nameOf(user)
	case v.user != "":
		return v.redirect(form.Next)
	case form.Code != "":
		form.Problem = v.spentLink()
	case form.Next != "":
		v.setCookie(returnCookie, form.Next, time.Hour)
	}
	return v.showLogin(http.StatusOK, form)
}

func (v *visit) spentLink() string {
	return v.say("That link has been used, or has expired. Send login to the bot for another.", "该链接已被使用或已过期，请向机器人发送“登录”重新获取。")
}

func (v *visit) showLogin(status int, form loginForm) error {
	return v.render(status, page{name: "login", Title: v.say("Sign in", "登录"), Data: form, Back: here.At("login", "code", form.Code, "next", form.Next)})
}

// signingIn returns whom the form's link code or token signs in, and what to say if it is wrong.
func (v *visit) signingIn() (user, problem string, err error) {
	code := v.PostForm("code")
	if code == "" {
		user, err = v.console.Throttle.Identify(chat.Console, v.Request, strings.TrimSpace(v.PostForm("token")))
		return user, v.say("That token is neither a person's nor the one in admin.token.", "该令牌既不属于任何人，也不是 admin.token 中的令牌。"), err
	}
	user, known := v.console.Sessions.Redeem(code)
	if !known {
		err = v.console.Throttle.Refuse(chat.Console, v.Request)
	}
	return user, v.spentLink(), err
}

func logIn(v *visit) error {
	user, problem, err := v.signingIn()
	form := loginForm{Next: v.PostForm("next"), Problem: problem}
	if errors.Is(err, session.ErrThrottled) {
		v.Header("Retry-After", fmt.Sprint(session.RetryAfter.Seconds()))
		form.Problem = v.say("Too many wrong tokens have been sent. Try again in a moment, or send login to the bot for a new link, which always works.",
			"错误的令牌过多，请稍后再试；也可以向机器人发送“登录”获取新链接，链接不受此限制。")
		return v.showLogin(http.StatusTooManyRequests, form)
	} else if err != nil {
		return v.showLogin(http.StatusUnauthorized, form)
	}
	// The browser is about to forget its session, which a copy of the cookie must not outlive.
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
