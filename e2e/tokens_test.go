package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestWrongTokensAreThrottledLoggedAndAudited(t *testing.T) {
	s := startForSignIn(t)
	says(t, s.DoAs("lin-token", "whoami"), http.StatusOK)
	browser := newVisitor(t, s.URL, "lin-token")

	statuses := map[int]int{}
	for i := range 200 {
		status, _ := s.Request(fmt.Sprint("mistyped-", i), http.MethodGet, "/api/v1/runs", "")
		statuses[status]++
	}
	if statuses[http.StatusUnauthorized] == 0 || statuses[http.StatusTooManyRequests] == 0 || len(statuses) != 2 {
		t.Errorf("200 wrong tokens got %v", statuses)
	}
	var throttled visited
	harness.Eventually(t, "a sign-in to be throttled", func() bool {
		throttled = newVisitor(t, s.URL, "").post("/login", url.Values{"token": {"mistyped-form"}})
		return throttled.status != http.StatusUnauthorized
	})
	throttled.want(t, http.StatusTooManyRequests, "Too many wrong")
	if throttled.header.Get("Retry-After") == "" {
		t.Error("the answer does not say when to try again")
	}

	// All of this comes from the same address, as it would behind a proxy.
	says(t, s.DoAs("lin-token", "whoami"), http.StatusOK)
	browser.get("/").want(t, http.StatusOK, "Sign out")
	newVisitor(t, s.URL, s.Token())

	var audit string
	harness.Eventually(t, "both to be audited", func() bool {
		audit = s.MustDo("audit").Text
		return strings.Contains(audit, "(api): sign in → refused") && strings.Contains(audit, "(console): sign in → refused")
	})
	holds(t, audit, "127.0.0.1", "!mistyped")
	holds(t, s.Log(), "wrong tokens", "!mistyped")
	if entries := strings.Count(audit, "sign in"); entries > 4 {
		t.Errorf("the audit log has %d entries:\n%s", entries, audit)
	}
}

func TestATokenThatIsChangedBackRevivesNoSession(t *testing.T) {
	s := startForSignIn(t)
	changed := strings.Replace(signInConfig, "lin-token", "new-token", 1)
	for name, change := range map[string]func(config string){
		"reload": func(config string) { s.Reload(config) },
		"restart": func(config string) {
			s.Stop()
			s.Configure(config)
			s.Start()
		},
	} {
		lin, admin := newVisitor(t, s.URL, "lin-token"), newVisitor(t, s.URL, s.Token())
		code := signInLink.FindStringSubmatch(s.DoAs("lin-token", "login").Text)[1]
		change(changed)
		change(signInConfig)
		if strings.Contains(lin.get("/").body, "Sign out") {
			t.Errorf("the session came back after a %s", name)
		}
		lin.post("/login", url.Values{"code": {code}}).want(t, http.StatusUnauthorized)
		admin.get("/").want(t, http.StatusOK, "Sign out")
	}
}

func TestSigningInAsSomeoneElseEndsTheFirstSession(t *testing.T) {
	s := startForSignIn(t)
	root, _ := url.Parse(s.URL)
	browser := newVisitor(t, s.URL, s.Token())
	first := browser.client.Jar.Cookies(root)
	browser.post("/login", url.Values{"token": {"wrong"}}).want(t, http.StatusUnauthorized)
	browser.get("/").want(t, http.StatusOK, "Sign out")
	browser.post("/login", url.Values{"token": {"lin-token"}}).want(t, http.StatusOK, "Sign out")
	browser.client.Jar.SetCookies(root, first)
	if strings.Contains(browser.get("/").body, "Sign out") {
		t.Error("the first session still works")
	}
}

func TestWrongTokensJustBeforeAStopAreAudited(t *testing.T) {
	s := startForSignIn(t)
	s.Request("mistyped", http.MethodGet, "/api/v1/runs", "")
	harness.Eventually(t, "the first to be audited", func() bool { return strings.Contains(s.MustDo("audit").Text, "links: 1,") })
	for range 3 {
		s.Request("mistyped", http.MethodGet, "/api/v1/runs", "")
	}
	s.Stop()
	s.Start()
	holds(t, s.MustDo("audit").Text, "links: 3,")
}
