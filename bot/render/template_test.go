package render

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// The first three templates are copied from the docs of the first release. The others use every
// field and function that those docs list.
func TestTemplatesFromTheReleasedDocsStillWork(t *testing.T) {
	job := &jobs.Job{Name: "orders", Description: "Call the partner", Severity: jobs.Critical, Owners: []string{"lin", "wei"}}
	run := jobs.Run{
		Job: "orders", Project: "sales", Slot: slot, Attempt: 1, State: jobs.NotPassed, Finished: slot,
		Reason: locale.Verbatim("1 of 2 rules did not pass"),
		Rules: []jobs.RuleResult{{Name: locale.Verbatim("id is unique"), State: jobs.RulePass}, {
			Name: locale.Verbatim("has a customer"), Kind: "not_null", Table: "ods.orders", Target: "customer_id", State: jobs.RuleNotPass,
			Checked: 20000, Bad: 1700, Value: "0.085", Problem: locale.Verbatim("is NULL"), Cluster: locale.Verbatim("all from app"), Finished: slot,
		}},
	}
	for text, want := range map[Template]string{
		"PAGE {{.Job}} for {{.BizDate}}: {{.Standing}}\n{{range .Broken}}{{.Table}} {{.Name}}: {{.Bad}} of {{.Checked}}\n{{end}}{{.Reason}}\n": "PAGE orders for 2027-01-01: not passed\nods.orders has a customer: 1700 of 20000\n1 of 2 rules did not pass",

		"{{.Job}} {{.Standing}} {{clip 40 .Reason}}": "orders not passed 1 of 2 rules did not pass",

		`{{if eq .State "not_passed"}}No orders from the partner for {{.BizDate}}; call them{{end}}`: "No orders from the partner for 2027-01-01; call them",

		"{{.Title}}\n{{index .Lines 0}}": "orders · 2027-01-02 01:00 (bizdate 2027-01-01)\nNot passed",

		`{{.Project}}|{{.Description}}|{{upper .Severity}}|{{join ", " .Owners}}`: "sales|Call the partner|CRITICAL|lin, wei",

		"{{.Slot}}|{{.Date}}|{{.Attempt}}|{{.Finished}}|{{.Passed}}|{{.NotPassed}}|{{.Failed}}|{{len .Rules}}": "2027-01-02 01:00|2027-01-02|1|2027-01-02 01:00:00|1|1|0|2",

		"{{range .Broken}}{{.Kind}}|{{.Target}}|{{.State}}|{{.Weak}}|{{.Value}}|{{.Error}}|{{.Note}}|{{.Cluster}}|{{.Finished}}{{end}}": "not_null|customer_id|NOT_PASS|false|0.085||is NULL|all from app|2027-01-02 01:00:00",
	} {
		builtIn := Summary(job, run, locale.English)
		m, err := text.Apply(builtIn, RunFields(job, run, builtIn))
		if got := strings.TrimPrefix(m.Plain(), "❌ "); err != nil || got != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q", text, got, err, want)
		}
		if m.Summary != "" {
			t.Errorf("%s: an SMS would still show the built-in wording %q", text, m.Summary)
		}
	}
}
