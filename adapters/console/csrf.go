package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs/locale"
)

// readForm parses the form of a POST, and refuses one that another site sent.
func readForm(v *visit) error {
	if v.Request.Method != http.MethodPost {
		return nil
	}
	if crossOrigin(v) {
		return errForged
	}
	switch err := v.Request.ParseForm(); {
	case errors.As(err, new(*http.MaxBytesError)):
		return &problem{http.StatusRequestEntityTooLarge, locale.New("console:too_large")}
	case err != nil:
		return errForged
	}
	return nil
}

// crossOrigin reports whether another site's page sent the request.
func crossOrigin(v *visit) bool {
	// A proxy may change the Host header, so the origin of public_url is accepted too.
	origin := v.GetHeader("Origin")
	if origin != "" && strings.HasPrefix(v.Pages.At(""), origin+"/") {
		return false
	}
	return http.NewCrossOriginProtection().Check(v.Request) != nil
}

// csrfToken is in every form of a session, because old browsers do not say where a request came from.
func (v *visit) csrfToken() string { return session.Derive(v.secret, "form") }

// requireSession sends a person without a session to the sign-in page, and refuses a form
// without the session's CSRF token.
func requireSession(v *visit) error {
	posted := v.Request.Method == http.MethodPost
	switch {
	case v.user == "" && posted:
		return v.redirect(here.At("login", "next", v.PostForm("back")))
	case v.user == "":
		return v.redirect(here.At("login", "next", v.address()))
	case posted && subtle.ConstantTimeCompare([]byte(v.PostForm("csrf")), []byte(v.csrfToken())) != 1:
		return errForged
	}
	return nil
}
