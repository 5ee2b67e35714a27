package e2e

import (
	"archive/zip"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

// runFromAPI returns a job's latest run with its log. The API uses the service's language.
func runFromAPI(p *pipeline, job string) (run harness.Run) {
	p.t.Helper()
	p.Get("/api/v1/runs/"+p.Latest(job).ID, &run)
	if len(run.Log) == 0 {
		p.t.Fatalf("the run of %s has no log", job)
	}
	return run
}

// runInConsole returns the page and the full log of a job's latest run, as a viewer who has chosen
// a language sees them.
func runInConsole(p *pipeline, job, language string) (page, log string) {
	p.t.Helper()
	viewer := newVisitor(p.t, p.URL, "")
	viewer.post("/login", url.Values{"token": {p.Token()}})
	viewer.post("/language", url.Values{"language": {language}})
	path := "/runs/" + p.Latest(job).ID
	return html.UnescapeString(viewer.get(path).want(p.t, 200).body), viewer.get(path+"/log").want(p.t, 200).body
}

func TestAStoredRunIsShownInTheReadersLanguage(t *testing.T) {
	const config = `
jobs:
  rows:   {schedule: "0 1 * * *", check: {source: db, tables: [{table: orders, rules: [not_null: id]}]}}
  marker: {schedule: "0 1 * * *", wait_file: {source: in, path: day/done, attempts: 1}}
language: `
	reason := map[string]string{"en": "there is no folder day", "zh": "目录 day 不存在"}
	rule := map[string]string{"en": "id is not null", "zh": "id 不为空"}
	planLabel := map[string]string{"en": "<h3>path</h3>", "zh": "<h3>路径</h3>"}
	for stored, other := range map[string]string{"en": "zh", "zh": "en"} {
		t.Run("stored in "+stored, func(t *testing.T) {
			p := newPipeline(t, "2027-01-01T00:30:00Z", config+stored)
			p.exec("create table orders (id integer); insert into orders values (1), (null)")
			p.Start().At("2027-01-01T01:00:00Z").Await("rows", "not_passed")
			p.Await("marker", "not_passed")
			holds(t, runFromAPI(p, "marker").Reason, reason[stored])

			// The console follows the viewer, whatever the service's language is.
			page, log := runInConsole(p, "marker", other)
			holds(t, page, reason[other], "!"+reason[stored], planLabel[other])
			holds(t, log, reason[other], "!"+reason[stored])
			page, _ = runInConsole(p, "rows", other)
			holds(t, page, rule[other], "!"+rule[stored])

			p.Stop()
			p.Configure(pipelineConfig(config + other))
			p.Start()
			marker := runFromAPI(p, "marker")
			holds(t, marker.Reason, reason[other], "!"+reason[stored])
			holds(t, marker.Log[0].Text, reason[other], "!"+reason[stored])
			holds(t, runFromAPI(p, "rows").Rules[0].Name, rule[other])
		})
	}
}

// Format 1 stored finished sentences: a reason in both languages, and a log line only in the
// service's language. The expected texts are what the release that wrote the fixture shows.
func TestTextStoredInFormat1IsShownAsItWas(t *testing.T) {
	const logLine = "approved.01-01 is absent; gave up (1 look)"
	for language, reason := range map[string]string{"en": logLine, "zh": "approved.01-01 不存在，已停止等待（检查 1 次）"} {
		t.Run(language, func(t *testing.T) {
			p, _ := fixtureService(t, "2027-01-01T01:30:00Z")
			archive, err := zip.OpenReader("testdata/stores/format-1.zip")
			if err != nil {
				t.Fatal(err)
			}
			defer archive.Close()
			if err := os.CopyFS(filepath.Join(p.Dir, "data"), archive); err != nil {
				t.Fatal(err)
			}
			config, err := os.ReadFile(filepath.Join(p.Dir, "sluice.yaml"))
			if err != nil {
				t.Fatal(err)
			}
			p.WriteFile("sluice.yaml", string(config)+"\nlanguage: "+language)
			p.Start()

			if run := runFromAPI(p, "approved"); run.Reason != reason || run.Log[0].Text != logLine {
				t.Errorf("got the reason %q and the log %q", run.Reason, run.Log)
			}
			page, log := runInConsole(p, "approved", language)
			holds(t, page, reason, "已知问题")
			holds(t, log, logLine)
			page, _ = runInConsole(p, "bad", language)
			holds(t, page, "编号", "1 of 1 rules did not pass")
		})
	}
}
