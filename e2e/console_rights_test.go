package e2e

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/browser"
	"github.com/sluicebot/sluice/e2e/harness"
)

var pageLink = regexp.MustCompile(`<a [^>]*href="([^"]+)"`)

// crawl follows every link from the overview, but for those to other days, and returns the pages by path.
func (v *visitor) crawl() map[string]visited {
	pages := map[string]visited{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if _, seen := pages[path]; seen || strings.Contains(path, "date=") && !strings.Contains(path, "date=2027-01-15") {
			continue
		}
		pages[path] = v.get(path).want(v.t, 200)
		for _, link := range pageLink.FindAllStringSubmatch(pages[path].body, -1) {
			queue = append(queue, "/"+strings.TrimLeft(strings.TrimPrefix(html.UnescapeString(link[1]), v.root), "./"))
		}
	}
	return pages
}

func TestConsoleShowsNothingOfAnotherProject(t *testing.T) {
	t.Parallel()
	s := startConsoleNight(t, 1)
	s.MustDo("pause risk_scores")
	lin, mei, nobody := newVisitor(t, s.URL, "lin-token"), newVisitor(t, s.URL, "mei-token"), newVisitor(t, s.URL, "")

	own := mei.crawl()
	for path, page := range own {
		if strings.Contains(page.body, "risk") || strings.Contains(page.body, "oncall") {
			t.Errorf("%s tells mei of the other project:\n%s", path, page.body)
		}
	}
	own["/runs/"+s.Latest("coupons").ID].want(t, 200, "A job that you may not see")
	own["/chat"].want(t, 200, "# shop", "orders_quality", ".xlsx")

	// Every address that lin can reach, typed in by mei and by someone who is not signed in.
	refused := 0
	for path, page := range lin.crawl() {
		if got := nobody.get(path); !strings.HasPrefix(got.path, "/login?") || strings.Contains(got.body, "Sign out") {
			t.Errorf("%s is served without a session", path)
		}
		got := mei.get(path)
		if got.status == http.StatusNotFound {
			refused++
		} else if strings.Contains(page.header.Get("Content-Disposition"), "risk") {
			t.Errorf("mei got the file %s", path)
		}
		if !strings.Contains(path, "risk") && strings.Contains(got.body, "risk") || strings.Contains(got.body, "risk_loans<") || strings.Contains(got.body, "risk_scores<") {
			t.Errorf("%s tells mei of the other project:\n%s", path, got.body)
		}
	}
	run := "/runs/" + s.Latest("risk_scores").ID
	hidden := []string{
		run, run + "/log", s.filePath("risk_scores"), s.rowsPath("risk_scores"), "/job?name=risk_scores", "/lineage?job=risk_scores",
		"/lineage?table=riskdb.main.risk_loans", "/table?name=riskdb.main.risk_loans", "/chat?room=oncall",
	}
	for _, path := range hidden {
		lin.get(path).want(t, 200)
		mei.get(path).want(t, 404)
	}
	if refused < len(hidden) {
		t.Errorf("only %d of lin's pages were refused", refused)
	}
	mei.get("/lineage?q=ris").want(t, 200, "!risk")
	mei.get("/runs/"+s.Latest("orders_quality").ID+"/files/..%2f..%2f..%2fadmin.token").want(t, 404)

	// The API hides what the console does.
	for _, path := range []string{run, s.filePath("risk_scores"), "/tables?schema=riskdb.main"} {
		for token, want := range map[string]int{"lin-token": 200, "mei-token": 404, "": 401} {
			if status, _ := s.Request(token, "GET", "/api/v1"+path, ""); status != want {
				t.Errorf("%s with %q got %d, want %d", path, token, status, want)
			}
		}
	}
	for _, path := range []string{"/runs", "/runs?job=risk_scores", "/runs/" + s.Latest("coupons").ID, "/tables", "/backup"} {
		if _, answer := s.Request("mei-token", "GET", "/api/v1"+path, ""); strings.Contains(string(answer), "risk") {
			t.Errorf("%s tells mei of the other project:\n%s", path, answer)
		}
	}
	nobody.get("/metrics").want(t, 200, `sluice_watch_tables{state="unhealthy"} 1`, `sluice_watch_anomalies{kind="freshness"} 1`,
		"sluice_watch_schemas 2\n", "sluice_watch_schemas_unreadable 0\n", "sluice_watch_oldest_read_seconds 0\n", "!risk", "!payments")

	mei.post("/do", mei.form("approve orders_quality")).want(t, 200, "You lack the approve right")
	mei.post("/do", mei.form("rerun risk_scores")).want(t, 200, "There is no job")
	inRoom := mei.form("status")
	inRoom.Set("room", "oncall")
	mei.post("/do", inRoom).want(t, 404)
	says(t, s.Do("audit"), 200, "mei (console): approve orders_quality → refused", "mei (console): rerun risk_scores → refused")

	b := browser.New(t, browser.Phone)
	b.Tolerate("404")
	b.Open(signInLink.FindString(s.DoAs("mei-token", "login").Text))
	b.Tap("button", "Continue as mei")
	b.Sees("#grid", "coupons")
	holds(t, b.Eval("document.documentElement.outerHTML"), "!risk")
	b.Open(s.URL + run)
	b.Sees("main", "does not exist, or you may not see it")
}

const signInConfig = `
timezone: UTC
sources: {db: {url: "sqlite:db"}}
channels: {oncall: {room: oncall}}
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [all]}]
jobs: {load: {check: {source: db, rules: [{bad_rows: "select 1 as id"}]}}}`

func startForSignIn(t *testing.T) *harness.Sluice {
	t.Parallel()
	s := harness.New(t, signInConfig).At("2027-01-15T03:00:00Z")
	s.WriteFile("db", "")
	return s.Start()
}

func TestConsoleSignInLink(t *testing.T) {
	s := startForSignIn(t)
	invite := func() (link string, form url.Values) {
		found := signInLink.FindStringSubmatch(s.DoAs("lin-token", "login").Text)
		return found[0], url.Values{"code": {found[1]}}
	}
	link, form := invite()
	scanner, phone := newVisitor(t, s.URL, ""), newVisitor(t, s.URL, "")
	scanner.get(link).want(t, 200, "Continue as lin")
	scanner.get("/").want(t, 200, "Sign in to Sluice")

	phone.get("/job?name=load").want(t, 200, "Sign in to Sluice")
	phone.get(link).want(t, 200, "Continue as lin")
	if got := phone.post("/login", form); got.path != "/job?name=load" {
		t.Errorf("the link led to %s, not to the page that asked for it", got.path)
	}
	scanner.post("/login", form).want(t, 401, "has already been used")

	_, late := invite()
	s.Advance(11 * time.Minute)
	scanner.post("/login", late).want(t, 401, "has expired")

	inRoom := phone.form("login")
	inRoom.Set("room", "oncall")
	phone.post("/do", inRoom).want(t, 200, "Anyone here could use the link", "!code=")

	s.Stop()
	store, err := os.ReadFile(filepath.Join(s.Dir, "data", "sluice.db"))
	if err != nil {
		t.Fatal(err)
	}
	root, _ := url.Parse(s.URL)
	for _, secret := range []string{form.Get("code"), late.Get("code"), phone.client.Jar.Cookies(root)[0].Value} {
		if strings.Contains(string(store)+s.Log(), secret) {
			t.Errorf("%s is in the store or the log", secret)
		}
	}
}

func TestConsoleSessions(t *testing.T) {
	s := startForSignIn(t)
	newVisitor(t, s.URL, "").post("/login", url.Values{"token": {"wrong"}}).want(t, 401, "neither a person")
	newVisitor(t, s.URL, "").post("/login", url.Values{"token": {""}}).want(t, 401)
	for _, next := range []string{"https://example.com/", "//example.com", `./\example.com`} {
		if got := newVisitor(t, s.URL, "").post("/login", url.Values{"token": {" lin-token\n"}, "next": {next}}); got.path != "/" {
			t.Errorf("next=%s led to %s", next, got.path)
		}
	}
	once := newVisitor(t, s.URL, "")
	once.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	header := once.post("/login", url.Values{"token": {"lin-token"}}, "X-Forwarded-Proto", "https").header
	holds(t, header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax", "Secure")
	holds(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "!unsafe")

	lin, admin, gone := newVisitor(t, s.URL, "lin-token"), newVisitor(t, s.URL, s.Token()), newVisitor(t, s.URL, "lin-token")
	lin.post("/do", url.Values{"command": {"pause load"}}).want(t, 403)
	lin.post("/do", admin.form("pause load")).want(t, 403)
	lin.post("/do", lin.form("pause load"), "Sec-Fetch-Site", "cross-site").want(t, 403)
	lin.post("/do", lin.form("pause load"), "Origin", "http://example.com").want(t, 403)
	lin.post("/do", lin.form("pause load"+strings.Repeat(" ", 1<<20))).want(t, 413, "1 MB")
	says(t, s.Do("audit"), 200, "!pause")
	tap := lin.form("run load")
	lin.post("/do", tap).want(t, 200, "attempt 1")
	s.Await("load", "not_passed")
	lin.post("/do", tap).want(t, 200, "attempt 1")
	if runs := s.Runs(""); len(runs) != 1 || runs[0].Attempt != 1 {
		t.Errorf("a button that was tapped twice made %+v", runs)
	}

	root, _ := url.Parse(s.URL)
	cookies := gone.client.Jar.Cookies(root)
	gone.post("/logout", gone.form(""))
	gone.client.Jar.SetCookies(root, cookies)
	gone.get("/").want(t, 200, "Sign in to Sluice")

	// Sessions and rooms outlast a restart, but a session not its token, nor a room the retention.
	harness.Eventually(t, "the post", func() bool { return strings.Contains(s.Log(), "msg=posted room=oncall") })
	s.Stop()
	s.Start()
	file := regexp.MustCompile(`href="\.(/chat/file[^"]+)"`).FindStringSubmatch(lin.get("/chat").want(t, 200, "Not passed").body)
	lin.get(html.UnescapeString(file[1])).want(t, 200, "PK")
	s.Reload(strings.Replace(signInConfig, "lin-token", "new-token", 1))
	lin.get("/").want(t, 200, "Sign in to Sluice")
	admin.get("/").want(t, 200, "Sign out")
	s.Advance(31 * configs.Day)
	admin.get("/").want(t, 200, "Sign in to Sluice")
	harness.Eventually(t, "the room's files to go", func() bool {
		s.Advance(time.Hour)
		left, _ := os.ReadDir(filepath.Join(s.Dir, "data", "rooms"))
		return len(left) == 0
	})
	newVisitor(t, s.URL, "new-token").get("/chat").want(t, 200, "There are no messages yet")
}

func TestConsoleBelowAProxysPath(t *testing.T) {
	s := startForSignIn(t)
	target, _ := url.Parse(s.URL)
	proxy := httptest.NewServer(http.StripPrefix("/tools/sluice", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}))
	defer proxy.Close()
	public := proxy.URL + "/tools/sluice"
	s.Reload(signInConfig + "\npublic_url: " + public)
	says(t, s.MustDo("run load"), 200, public+"/runs/1")
	harness.Eventually(t, "a post with a link", func() bool { return strings.Contains(s.Log(), public+"/runs/1?attempt=1") })

	v := newVisitor(t, public, "")
	holds(t, v.get("/runs/1?attempt=1").path, "/tools/sluice/login?")
	page := v.post("/login", url.Values{"token": {"lin-token"}}, "Origin", proxy.URL).want(t, 200, "Not passed", `<base href="../">`, `!href="/`, `!src="/`, `!action="/`)
	holds(t, page.path, "/tools/sluice/runs/1?attempt=1")
}
