package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/sluicebot/sluice/e2e/harness"
)

// hostileMarkup is markup that, taken for markup, would make an element, attribute or address with zq in it.
func hostileMarkup(random *rand.Rand) string {
	pieces := []string{
		"<zq>", `"><zq `, `'><zq>`, `" zq="1`, `' zq='1`, "</title><zq>", "</pre></svg><zq>", "--><zq>", "<!--", "&lt;zq&gt;",
		"javascript:zq", "{{.}}", `\`, "%s%!", "＜zq＞", "订单", " ",
	}
	text := "T"
	for range 4 {
		text += pieces[random.IntN(len(pieces))]
	}
	return text + "T"
}

// takenForMarkup parses a page as a browser would.
func takenForMarkup(page string) string {
	root, _ := html.Parse(strings.NewReader(page)) // it fails only where reading does
	for n := range root.Descendants() {
		if n.Type == html.CommentNode || n.Type == html.ElementNode && strings.Contains(n.Data, "zq") {
			return "<" + n.Data
		}
		for _, a := range n.Attr {
			address := a.Key == "href" || a.Key == "src" || a.Key == "action"
			if strings.Contains(a.Key, "zq") || address && strings.HasPrefix(a.Val, "javascript") || strings.Contains(a.Val, "ZgotmplZ") {
				return a.Key + "=" + a.Val
			}
		}
	}
	return ""
}

func TestConsoleKeepsTextAsText(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 1))
	var planted []string
	plant := func() string {
		planted = append(planted, hostileMarkup(random))
		return planted[len(planted)-1]
	}
	quoted := func(text string) string { data, _ := json.Marshal(text); return string(data) }
	config, _, _ := strings.Cut(signInConfig, "jobs:")
	config += "routes: [{to: [oncall]}]\njobs:\n"
	const each = 3
	for i := range each {
		query := fmt.Sprintf(`select '%s' as "%s"`, strings.ReplaceAll(plant(), "'", "''"), strings.ReplaceAll(plant(), `"`, `""`))
		config += fmt.Sprintf("  check%d: {description: %s, check: {source: db, rules: [{name: %s, bad_rows: %s}]}}\n", i, quoted(plant()), quoted(plant()), quoted(query))
		config += fmt.Sprintf("  script%d: {shell: {run: 'printf %%s \"$SAID\"; false', env: {SAID: %s}}}\n", i, quoted(plant()))
	}
	s := harness.New(t, config).At("2027-01-15T03:00:00Z")
	s.WriteFile("db", "")
	lin := newVisitor(t, s.Start().URL, "lin-token")
	for i := range each {
		s.MustDo(fmt.Sprint("run check", i))
		s.MustDo(fmt.Sprint("run script", i))
		s.Await(fmt.Sprint("check", i), "not_passed")
		s.Await(fmt.Sprint("script", i), "failed")
		if status, answer := s.Request(s.Token(), "POST", "/api/v1/alerts", fmt.Sprintf(`{"title": %s, "text": %s}`, quoted(plant()), quoted(plant()))); status != 200 {
			t.Fatalf("%d: %s", status, answer)
		}
		typed := lin.form(hostileMarkup(random))
		typed.Set("room", "oncall")
		lin.post("/do", typed).want(t, 200)
	}
	harness.Eventually(t, "the alerts to show", func() bool { return strings.Count(lin.get("/").body, `value="ack `) == each })

	pages := lin.crawl()
	for _, path := range []string{"/?q=", "/?project=", "/?state=", "/?date=", "/lineage?q=", "/health?q=", "/audit?job=", "/job?name=", "/chat?room=", "/login?code="} {
		pages[path] = lin.get(path + url.QueryEscape(hostileMarkup(random)))
	}
	pages["next"] = newVisitor(t, s.URL, "").get("/login?next=" + url.QueryEscape(hostileMarkup(random)))
	var all strings.Builder
	for path, page := range pages {
		if !strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
			continue
		}
		if found := takenForMarkup(page.body); found != "" {
			t.Errorf("%s has %s", path, found)
		}
		all.WriteString(html.UnescapeString(page.body))
	}
	for _, text := range planted {
		if !strings.Contains(all.String(), text) {
			t.Errorf("no page shows %q as it is", text)
		}
	}
}
