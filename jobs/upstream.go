package jobs

import "github.com/sluicebot/sluice/jobs/locale"

// UpstreamName names an upstream job inside a reason, a log line or an audit entry of another job.
// The reader may have no right to see that job, so its name must never be added in any other way.
func UpstreamName(job string) locale.Text { return locale.New("run:upstream", "job", job) }

var upstreamCode = UpstreamName("").Code()

// HideUpstreams replaces each UpstreamName of a hidden job with the words "an upstream job".
func HideUpstreams(text locale.Text, hidden func(job string) bool) locale.Text {
	return text.Replace(upstreamCode, func(name locale.Text) locale.Text {
		if hidden(name.Arg("job").String()) {
			return locale.New("run:hidden_upstream")
		}
		return name
	})
}

// WaitingFor is the reason of a run that waits for a slot of an upstream job.
func WaitingFor(job, slot string) locale.Text {
	return locale.New("run:waiting_for_upstream", "upstream", UpstreamName(job), "slot", slot)
}

// WaitedFor returns the arguments of WaitingFor. They are empty for any other reason.
func WaitedFor(reason locale.Text) (job, slot string) {
	return reason.Arg("upstream").Arg("job").String(), reason.Arg("slot").String()
}
