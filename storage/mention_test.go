package storage

import (
	"reflect"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestFormat1RunsMentionTheJobsTheyWaitedFor(t *testing.T) {
	record, err := decode[runRecord]([]byte(`{"job": "report", "state": "waiting", "wait": "upstream",
		"reason": {"en": "waiting for payroll of 2027-01-02", "zh": "等待上游 payroll（2027-01-02）"},
		"log": [{"text": "waiting for 工资 of 2027-01-02T01:00"}, {"text": "waiting for one of its files"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	run := record.load(jobs.Ref{ID: 1, Attempt: 1}, time.UTC)
	// The mentions must outlast the next write, which is in the current format.
	for _, run := range []jobs.Run{run, recordRun(run).load(run.Ref(), time.UTC)} {
		got := []*jobs.Mention{run.Mention, run.Log[0].Mention, run.Log[1].Mention}
		want := []*jobs.Mention{
			{Jobs: []string{"payroll"}, Without: locale.Pair("waiting for an upstream job of 2027-01-02", "等待上游（2027-01-02）")},
			{Jobs: []string{"工资"}, Without: locale.Pair("waiting for an upstream job of 2027-01-02T01:00", "等待上游（2027-01-02T01:00）")},
			nil,
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %+v and %+v", got[0], got[1], got[2])
		}
	}
}
