package alert_test

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

func TestADigestSeparatesFixedAndApprovedRuns(t *testing.T) {
	scenario(t, `
channels: {managers: {plain: managers}}
routes: [{events: [post], to: [managers]}]
jobs:
  report:   {digest: {}, schedule: "0 9 * * *"}
  clean:    {toy: {}, schedule: "0 1 * * *"}
  repeated: {toy: {}, schedule: "0 1 * * *"}
  fixed:    {toy: {}, schedule: "0 1 * * *"}
  approved: {toy: {}, schedule: "0 1 * * *"}
  marker:   {marker: {}, schedule: "0 1 * * *"}
  rejected: {toy: {}, schedule: "0 1 * * *"}
  open:     {toy: {}, schedule: "0 1 * * *"}
  retrying: {toy: {}, schedule: "0 1 * * *"}
  held:     {toy: {}, after: [open]}`, func(r *rig) {
		r.set("*", breaks(jobs.RuleNotPass))
		r.set("clean", passes)
		r.set("repeated", passes)
		r.set("marker", func(a jobs.Attempt) (jobs.Outcome, error) {
			return jobs.Outcome{State: jobs.Waiting, WakeAt: a.Now.Add(time.Hour)}, nil
		})
		r.until("2h")
		r.set("fixed", passes)
		r.set("retrying", after(20*time.Hour, passes))
		for _, command := range []string{"rerun fixed", "run repeated", "rerun retrying", "approve approved", "approve marker", "reject rejected"} {
			r.do(command)
		}
		r.until("10h")
		const counts = "Pass rate 25% (2 of 8) & 2 passed first time | 1 fixed by a rerun | 2 approved | 1 rejected | 2 still open | 1 not finished"
		r.expect("managers", counts+" & Covers 9 of 9 jobs")
		r.holds(r.ask("digest"), counts+" & Covers 9 of 9 jobs that you may view")
	})
}

func TestADigestRoutedByItsOwnNameCoversItsProjects(t *testing.T) {
	scenario(t, `
channels: {managers: {plain: managers}, lenders: {plain: lenders}, narrow: {plain: narrow}, team: {plain: team}}
routes: [{jobs: [everything], to: [managers]}, {projects: [default], events: [post], to: [narrow]}, {events: [failed], to: [team]}]
jobs:
  everything: {digest: {}, schedule: "0 9 * * *"}
  of_loans:   {digest: {}, schedule: "0 9 * * *", project: loans, notify: [lenders]}
  orders:     {toy: {}, schedule: "0 1 * * *"}
  lending:    {toy: {}, schedule: "0 1 * * *", project: loans}
  payroll:    {toy: {}, schedule: "0 1 * * *", project: salaries}`, func(r *rig) {
		r.set("*", breaks(jobs.RuleNotPass))
		r.until("10h")
		r.expect("managers", "Covers 3 of 3 jobs & 3 still open & Open: orders & !lending & !payroll")
		r.expect("lenders", "Covers 1 of 3 jobs & Open: lending & !orders 2000 & !payroll")
		r.expect("narrow", "Covers 1 of 3 jobs & Open: orders & !lending")
	})
}

func TestADigestSentToTwoTeamsShowsEachOnlyItsOwnJobs(t *testing.T) {
	scenario(t, `
channels: {shop: {plain: shop}, payroll: {plain: payroll}}
routes: [{jobs: [orders], to: [shop]}, {jobs: [wages], to: [payroll]}]
jobs:
  morning: {digest: {}, schedule: "0 9 * * *", notify: [shop, payroll]}
  orders:  {toy: {}, schedule: "0 1 * * *"}
  wages:   {toy: {}, schedule: "0 1 * * *"}`, func(r *rig) {
		r.set("*", breaks(jobs.RuleNotPass))
		r.until("10h")
		r.holds(transcript(r.in("shop")), "Covers 1 of 2 jobs & 1 still open & Open: orders & !wages")
		r.holds(transcript(r.in("payroll")), "Covers 1 of 2 jobs & 1 still open & Open: wages & !Open: orders")
	})
}
