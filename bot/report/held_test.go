package report_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/report"
	"github.com/sluicebot/sluice/jobs"
)

func TestAHeldNoticeDoesNotAskToApproveWhatHasBeenApproved(t *testing.T) {
	held := report.Case{Job: &jobs.Job{Name: "load"}, Run: jobs.Run{ID: 2, Job: "load", State: jobs.Waiting}}
	root := report.Root{
		Job: jobs.RemovedJob("gate", "default"),
		Run: &jobs.Run{ID: 1, Job: "gate", State: jobs.NotPassed, Approved: &jobs.Decision{By: "lin"}},
	}
	m := report.Late(jobs.Event{Kind: jobs.EventHeld, Job: "load"}, []report.Case{held}, root, "en")
	if lead := strings.Join(m.Lead, "\n"); strings.Contains(lead, "approve it") || !strings.Contains(lead, "why load") {
		t.Errorf("got:\n%s", lead)
	}
}
