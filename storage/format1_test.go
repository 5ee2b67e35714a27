package storage

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestUpstreamNamesInFormat1RunsCanBeHidden(t *testing.T) {
	record, err := decode[runRecord]([]byte(`{"job": "report", "state": "waiting", "wait": "upstream",
		"reason": {"en": "waiting for payroll of 2027-01-02", "zh": "等待上游 payroll（2027-01-02）"},
		"log": [{"text": "waiting for 工资 of 2027-01-02T01:00"}, {"text": "waiting for one of its files"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	run := record.load(jobs.Ref{ID: 1, Attempt: 1}, time.UTC)
	hideAll := func(string) bool { return true }
	// The converted texts must survive the next write, which is in the current format.
	for _, run := range []jobs.Run{run, recordRun(run).load(run.Ref(), time.UTC)} {
		all := locale.Join(locale.Semicolon, run.Reason, run.Log[0].Text, run.Log[1].Text)
		hidden := jobs.HideUpstreams(all, hideAll)
		for got, want := range map[string]string{
			all.String():                  "waiting for payroll of 2027-01-02; waiting for 工资 of 2027-01-02T01:00; waiting for one of its files",
			run.Reason.In(locale.Chinese): "等待上游 payroll（2027-01-02）",
			hidden.String():               "waiting for an upstream job of 2027-01-02; waiting for an upstream job of 2027-01-02T01:00; waiting for one of its files",
			hidden.In(locale.Chinese):     "等待上游任务（2027-01-02）；等待上游任务（2027-01-02T01:00）；waiting for one of its files",
		} {
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
