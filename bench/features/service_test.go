//go:build bench

package features

import (
	"fmt"

	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
)

const (
	httpTable    = "HTTP"
	serviceTable = "Service"
)

func (t *team) floor(table string) {
	t.repeat(table, "`GET /healthz`", readSamples, func() { t.request("GET", "/healthz", "", "ok") })
}

func readOverHTTP(t *team) {
	t.floor(httpTable)
	gather := t.Latest("gather").ID
	for _, r := range [][3]string{
		{"/metrics", "/metrics", fmt.Sprintf(`sluice_jobs %d\n`, t.size)},
		{"/api/v1/runs", "/api/v1/runs", `"job": ?"ingest`},
		{"/api/v1/runs?state=", "/api/v1/runs?state=not_passed&date=" + t.day(0), `"job": ?"flaky`},
		{"/api/v1/runs?job=", "/api/v1/runs?job=ingest0", `"job": ?"ingest0"`},
		{"/api/v1/runs/ID", "/api/v1/runs/" + gather, "waiting for wide"},
		{"/api/v1/tables", "/api/v1/tables?schema=public", `"cause": ?"late"`},
	} {
		t.repeat(httpTable, code("GET "+r[0]), readSamples, func() { t.request("GET", r[1], "", r[2]) })
	}
	browser := t.browser(0)
	for _, p := range [][3]string{
		{"overview", "/", "flaky"},
		{"the run at the top", "/runs/" + t.Latest("hub").ID, "Approve"},
		{"the run at the bottom", "/runs/" + t.Latest(t.lastDeep()).ID, "hub"},
		{"an hourly job", "/job?name=ingest0", "passed"},
		{"lineage", "/lineage?job=gather", "deep0"},
		{"health", "/health", "lake.public.t0"},
		{"a table", "/table?name=lake.public.t0", "expected"},
		{"a room", "/chat", "Disk full"},
		{"audit", "/audit?job=hub", "is rerunning hub"},
	} {
		t.repeat(httpTable, "Console: "+p[0], readSamples, func() { t.expect(p[1], browser.get(p[1]), p[2]) })
	}
	for i := range readSamples {
		w := t.stopwatch()
		t.request("POST", "/api/v1/alerts", fmt.Sprintf(`{"title": "Link %d is down"}`, i), `"data"`)
		t.record(httpTable, "`POST /api/v1/alerts`", w.readSettled())
	}
}

// messages follows verdicts that nobody asked for to channels of their own. Each time
// counts from the run's end, and each processor time from the command that began it.
func messages(t *team) {
	t.floor(serviceTable)
	for i := range probes {
		name, group := fmt.Sprint("probe", i), t.wecomGroup(i)
		w := t.stopwatch()
		t.MustDo(fmt.Sprint("run load", i))
		w.started = harness.Time(t.Await(name, "not_passed").Finished)
		summary := t.slack.WaitText(slackChannel(i), name, "amount")
		group.WaitText(name, "amount")
		t.record(serviceTable, "From a verdict to its message, on both platforms", w.read())
		t.slack.WaitFiles(summary, 1)
		group.WaitCount(fakewecom.File, 1)
		t.record(serviceTable, "And to its bad rows", w.readSettled())
		t.MustDo("reject " + name)
	}
}

func service(t *team) {
	t.floor(serviceTable)
	w := t.stopwatch()
	if !t.Reload(t.config + "retention: {runs: 300d}\n") {
		t.b.Fatal("the reload was refused")
	}
	t.record(serviceTable, "Reload", w.readSettled())

	t.stop()
	w = t.stopwatch()
	t.start()
	t.record(serviceTable, "Start", w.readSettled())
}

func release(t *team) {
	t.floor(serviceTable)
	t.repeat(serviceTable, "`GET /metrics`, while the messages of bulk actions wait", readSamples, func() { t.ended("passed") })
	ended, w := t.expectEnded(t.wide+1+t.deep, "passed"), t.stopwatch()
	t.MustDo("approve hub")
	t.record(serviceTable, "`approve` at the top", w.read())
	ended()
	t.record(serviceTable, "And all below it run", w.readSettled())
}
