//go:build linux

package campaign

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// session is a person's browser.
type session struct {
	cookies string
	since   time.Time
}

// signIn opens the sessions that are missing, or old enough to end soon.
func (w *world) signIn() {
	if w.sessions == nil {
		w.sessions = map[string]*session{}
	}
	for _, who := range everyone {
		if s := w.sessions[who]; s != nil && w.latest.Sub(s.since) < 48*time.Hour {
			continue
		}
		res, err := client.PostForm(w.URL+"/login", url.Values{"token": {tokenOf(who)}})
		if err != nil || res.StatusCode != http.StatusSeeOther {
			w.fail("%s cannot sign in: %v %v", who, res, err)
		}
		res.Body.Close()
		s := &session{since: w.Now()}
		for _, cookie := range res.Cookies() {
			s.cookies += cookie.Name + "=" + cookie.Value + "; "
		}
		w.sessions[who] = s
	}
}

// page fetches a page of the console, and checks that no user text has become markup.
func (w *world) page(who, path string) string {
	req, _ := http.NewRequest(http.MethodGet, w.URL+path, nil) // the address is the harness's own
	req.Header.Set("Cookie", w.sessions[who].cookies)
	res, err := client.Do(req)
	if err != nil {
		w.fail("GET %s: %v", path, err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != http.StatusOK {
		w.fail("GET %s as %s got %d: %v", path, who, res.StatusCode, err)
	}
	w.checkHTML(path, string(body))
	return string(body)
}

// checkPages reads a run's page, with its bad rows if it has any, and one other.
func (w *world) checkPages() {
	w.signIn()
	if troubled := w.troubled(); len(troubled) > 0 {
		w.page("lin", "/runs/"+w.runs[pick(w, troubled)][0].ID)
	}
	w.page("lin", pick(w, []string{"/", "/audit", "/health", "/lineage", "/job?name=notes"}))
}

var formField = regexp.MustCompile(`name="(csrf|once|back|command)" value="([^"]*)"`)

// byConsole clicks the button on the run's page. If the page does not have that button, it posts
// what an older page's button would.
func byConsole(w *world, c *command, text string) courier {
	path := "/audit" // which anyone may open
	if may(c.who, c.verb, c.task) {
		path = "/runs/" + w.runs[c.task][0].ID
	}
	form, offered := url.Values{}, []string{}
	for _, field := range formField.FindAllStringSubmatch(w.page(c.who, path), -1) {
		if value := html.UnescapeString(field[2]); field[1] == "command" {
			offered = append(offered, value)
		} else {
			form.Set(field[1], value)
		}
	}
	if form.Get("once") == "" {
		w.fail("%s has no form", path)
	}
	if c.way = "console, posted from an older page"; slices.Contains(offered, c.text()) {
		c.way = "console, clicked"
	}
	form.Set("command", c.text())
	form.Set("note", strings.TrimPrefix(text, c.text()))
	header := http.Header{"Cookie": {w.sessions[c.who].cookies}, "Content-Type": {"application/x-www-form-urlencoded"}}
	return courier{deliver: func() bool { return post(w.URL+"/do", form.Encode(), header) == http.StatusSeeOther }}
}
