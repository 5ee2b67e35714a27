package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/browser"
	"github.com/sluicebot/sluice/e2e/harness"
)

var screenshots = flag.String("screenshots", "", "a folder in which TestConsolePages leaves a picture of each page")

// startDemo plays the demo as far as its alert, and returns the sign-in link that it prints.
func startDemo(t *testing.T) (link string) {
	cmd := harness.New(t, "").Command(t.Context(), "demo", "--dir", "demo")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil || inErr != nil || outErr != nil {
		t.Fatal(err, inErr, outErr)
	}
	t.Cleanup(func() {
		in.Close()
		_ = cmd.Wait() // the test's context has ended it
	})
	lines := bufio.NewScanner(out)
	for link == "" && lines.Scan() {
		link = signInLink.FindString(lines.Text())
	}
	go func() {
		for lines.Scan() { // a full pipe would stop the demo
		}
	}()
	if link == "" {
		t.Fatal("the demo printed no sign-in link")
	}
	return link
}

func TestConsolePlaysTheDemo(t *testing.T) {
	t.Parallel()
	for _, screen := range []browser.Screen{browser.Desktop, browser.Phone} {
		t.Run(screen.Name, func(t *testing.T) {
			b := browser.New(t, screen)
			b.Open(startDemo(t))
			b.Tap("button", "Continue as lin")
			b.Sees("#needs", "orders_quality", "25 of 5,000 rows")

			b.Tap("#grid a", "build_mart")
			b.Sees("#why", "orders_quality", "root cause")
			b.Tap("#why a", "orders_quality")
			b.Sees("#rules .data", "customer_id", "-59.9", "138****")
			b.Sees("#rules .data th.hit:nth-child(2)", "customer_id", "amount")
			b.Tap("#rules .rule:first-child a", "See more rows")
			if rows := b.Eval(`document.querySelectorAll("tbody tr").length`); rows != "25" {
				t.Errorf("the page of bad rows has %s", rows)
			}

			b.Tap(".menu a", "Chat")
			b.Sees(".message", "25 of 5,000 rows", ".xlsx", "@lin")
			b.Type(".composer [name=command]", "run fix_orders")
			b.Tap(".composer button", "Send")
			b.Sees(".message.good", "fix_orders") // it arrives by itself
			b.Tap(".message button[value^='rerun orders_quality']", "Rerun")
			b.Sees(".message.good", "orders_quality")
			b.Tap(".message.bad button[value^='approve orders_quality']", "Approve")
			b.Sees(".message", "That button is stale")

			b.Tap(".menu a", "Lineage")
			b.Tap(".placed .node", "build_mart")
			b.Sees(".node.good", "build_mart")
			b.Tap(".placed .node", "orders_quality")
			b.Sees(".reach", "orders_quality", "build_mart")
			b.Tap("button", "Rerun downstream")
			b.Sees("#answer", "lin is rerunning 2 runs")
			b.Tap("#picked h2 a", "orders_quality")
			b.Sees("#verdict", "Passed", "Attempt 3, asked for by lin")
			b.Tap(".attempts a", "#1")
			b.Sees("#verdict", "Not passed", "The latest is attempt 3")

			b.Tap(".menu a", "Audit")
			b.Sees("#entries", "run fix_orders", "room", "--downstream", "console", "refused")
			b.Tap("header button", "Sign out")
			b.Sees("h1", "Sign in")
		})
	}
}

func TestConsolePages(t *testing.T) {
	t.Parallel()
	nights := 2
	if *screenshots != "" {
		nights = 14
	}
	s := startConsoleNight(t, nights)
	b := browser.New(t, browser.Phone)
	look := func(name, path string, screen browser.Screen, variant string) {
		b.Open(s.URL + path)
		if b.Eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			t.Errorf("%s is wider than a %s (%s)", path, screen.Name, variant)
		}
		if title := b.Eval("document.title"); !strings.HasSuffix(title, "· Sluice") || b.Eval(`document.querySelector("main script, [src=x], h3 b")`) != "null" {
			t.Errorf("%s took text for markup", path)
		}
		if *screenshots != "" {
			if err := os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%s.png", name, screen.Name, variant)), b.Screenshot(screen, 1500), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	lookAtAll := func(pages [][2]string) {
		for _, variant := range [][3]string{{"en", "light", "中文"}, {"zh", "dark", "English"}} {
			b.Prefer(variant[1])
			for _, screen := range []browser.Screen{browser.Desktop, browser.Phone} {
				b.Resize(screen)
				for _, page := range pages {
					// Each language on one screen is enough for a test.
					if *screenshots != "" || (variant[0] == "en") == (screen == browser.Phone) {
						look(page[0], page[1], screen, variant[0])
					}
				}
			}
			b.Tap("header button", variant[2])
		}
	}
	signIn := func(token string) {
		b.Type("[name=token]", token)
		b.Tap("main button", "Sign in")
	}

	lookAtAll([][2]string{{"login", "/login"}})
	signIn("new-token")
	lookAtAll([][2]string{{"none-overview", "/"}, {"none-lineage", "/lineage"}, {"none-health", "/health"}, {"none-audit", "/audit"}})
	b.Tap("header button", "Sign out")

	// A link from chat, on a phone that is not signed in.
	b.Open(s.URL + "/runs/" + s.Latest("refunds_quality").ID)
	signIn("lin-token")
	b.Sees("main", "refunds_quality", "<b>notes</b> / 备注")
	b.Sees("main > p", markup)
	b.Sees("#rules td", markup)
	lookAtAll(s.pages())

	b.Open(s.URL + "/runs/" + s.Latest("orders_quality").ID)
	b.Type("[name=note]", "@Mei said --date -x is late\r") // Enter presses no button
	b.Tap("#verdict button", "Approve")
	b.Sees("#verdict", "Approved by lin: @Mei said --date -x is late")

	b.Open(s.URL)
	b.Sees("#needs", "risk_scores", "publish_prices", "dw.main.payments", "undelivered message")
	s.MustDo("approve risk_scores")
	b.Sees("#day .tile.warn b", "2") // with no reload
	b.Tap("#needs a", "dw.main.payments")
	b.Sees(".verdict", "Late", "sales_report")
	b.Tap(".menu a", "Health")
	b.Tap(".switch[value$='dw.main']", "")
	b.Tap("#answer button", "Confirm")
	b.Sees("#schemas", "switched off by lin")
	b.Tap(".menu a", "Audit")
	b.Tap("#dead button", "Send again")
	b.Sees("#answer", "lin is sending")

	b.Tolerate("net::ERR_")
	s.Stop()
	b.Sees("#stale", "out of date")
}

func TestConsoleListsEachProblemOnce(t *testing.T) {
	p := startPipeline(t, "2027-01-15T00:00:00Z", `
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [all], projects: [default]}]
jobs:
  slow: {schedule: "0 1 * * *", HANG}
  behind_slow: {after: [slow], due: "02:00", LOAD}
  further_behind_slow: {after: [behind_slow], due: "02:00", LOAD}
  wrong: {schedule: "0 1 * * *", GATE}
  between: {after: [wrong], LOAD}
  behind_wrong: {after: [between], due: "02:00", LOAD}`)
	lin := newVisitor(t, p.URL, "lin-token")
	needs := func() string {
		text, _, _ := strings.Cut(lin.get("/").body, "</section>")
		return text
	}
	holds(t, needs(), "Nothing needs attention")

	p.At("2027-01-15T03:00:00Z")
	run := p.Await("wrong", "not_passed")
	for _, project := range []string{"default", "other"} {
		if status, answer := p.Request(p.Token(), "POST", "/api/v1/alerts", `{"key": "disk", "title": "Disk of `+project+`", "project": "`+project+`"}`); status/100 != 2 {
			t.Fatalf("%d: %s", status, answer)
		}
	}
	p.awaitPost("Disk of other")
	p.awaitPost("Disk of default")
	holds(t, needs(), ">wrong<", ">behind_slow<", "Disk of default", "!further_behind_slow", "!behind_wrong", "!Disk of other")
	lin.get("/chat").want(t, 200, "# oncall", "!Disk of other")

	ack := lin.form("ack wrong")
	ack.Set("note", "looking --yes")
	lin.post("/do", ack)
	says(t, p.Do("audit"), 200, "ack wrong looking --yes")
	harness.Eventually(t, "the ack to show", func() bool { return strings.Contains(lin.get("/runs/"+run.ID).body, "Acknowledged by lin: looking") })
	holds(t, needs(), "Acknowledged by lin: looking --yes")
	lin.get("/?date=soon").want(t, 400, "is not a date")
	lin.get("/?page=99&state=waiting").want(t, 200, ">between<")
}

func TestConsolePreviewsAButtonForAnotherJob(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", `
jobs:
  gate: {schedule: "0 1 * * *", GATE}
  load: {after: [gate], LOAD}`)
	p.At("2027-01-01T01:00:00Z").Await("gate", "not_passed")
	viewer := newVisitor(t, p.URL, p.Token())
	viewer.get("/runs/"+p.Latest("gate").ID).want(t, 200, `value="approve gate`, "!--preview")

	page := viewer.get("/runs/"+p.Await("load", "waiting").ID).want(t, 200)
	approve := regexp.MustCompile(`value="(approve gate[^"]*)"`).FindStringSubmatch(page.body)
	if approve == nil {
		t.Fatalf("there is no button to approve the upstream run:\n%s", page.body)
	}
	viewer.post("/do", viewer.form(approve[1])).want(t, 200, "--confirm")
	if by := p.Latest("gate").ApprovedBy; by != "" {
		t.Errorf("one tap on the page of load approved gate as %s", by)
	}
}
