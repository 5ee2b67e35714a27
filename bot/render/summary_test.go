package render

import (
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var slot = time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)

func checked() jobs.Run {
	at := slot.Add(63 * time.Second)
	return jobs.Run{Job: "orders", Slot: slot, Attempt: 1, State: jobs.NotPassed, Rules: []jobs.RuleResult{
		{Name: locale.Verbatim("id is unique"), Table: "ods.orders", State: jobs.RulePass},
		{Name: locale.Verbatim("total"), Table: "ods.orders", Target: "sum(\n  amount)", State: jobs.RuleWeakNotPass, Value: "12.50", Note: locale.Verbatim("below 100"), Finished: at},
		{Name: locale.Verbatim("custom"), State: jobs.RuleFailed, Error: "syntax error\r\nat line 2", Finished: at},
		{
			Name: locale.Verbatim("has a customer"), Table: "ods.orders", Target: "customer_id", State: jobs.RuleNotPass, Checked: 20000, Bad: 70, File: "a.xlsx", FileRows: 50,
			Cluster: locale.Verbatim("all from app"), Finished: at,
		},
	}}
}

func TestSummaries(t *testing.T) {
	check := &jobs.Job{Name: "orders", KindName: "check"}
	for name, c := range map[string]struct {
		run  jobs.Run
		l    locale.Language
		want string
	}{
		"bad data, worst first": {checked(), locale.English, `❌ orders · 2027-01-02 01:00 (bizdate 2027-01-01)
Not passed
1 passed | 2 not passed (1 weak) | 1 failed
1. ods.orders · "has a customer" did not pass: 70 of 20,000 bad; all from app; the file holds the first 50 rows
2. "custom" could not be checked: syntax error at line 2
3. ods.orders · "total" did not pass: the value is 12.50; below 100 (weak rule)`},
		"in Chinese": {checked(), locale.Chinese, `❌ orders · 2027-01-02 01:00（业务日期 2027-01-01）
不通过
通过 1 | 不通过 2（含弱规则 1） | 失败 1
1. ods.orders · “has a customer”不通过：异常 70 / 共 20,000；all from app；文件仅含前 50 行
2. “custom”未能检测：syntax error at line 2
3. ods.orders · “total”不通过：值为 12.50；below 100（弱规则）`},
		"could not check, with output and a decision": {
			jobs.Run{
				Job: "orders", Slot: slot, Attempt: 2, State: jobs.Failed, Reason: locale.Verbatim("exit status 1\n\n  a\x1b[0m\r\nb"),
				Rejected: &jobs.Decision{By: "mei", Reason: "no\nway"},
			},
			locale.English, "🔌 orders · 2027-01-02 01:00 (bizdate 2027-01-01)\nFailed, could not check: exit status 1\na [0m\nb\nAttempt 2\nRejected by mei: no way",
		},
	} {
		if got := Summary(check, c.run, c.l).Plain(); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestLongOutputKeepsItsEnd(t *testing.T) {
	run := jobs.Run{State: jobs.Failed, Reason: locale.Verbatim("exit status 1\n" + strings.Repeat("noise\n", 500) + "the real cause")}
	if items := Summary(nil, run, locale.English).Items; len(items) != maxReasonLines+1 || items[maxReasonLines] != "the real cause" {
		t.Errorf("got %q", items)
	}
}

func TestTemplatesAreCheckedInEveryBranch(t *testing.T) {
	for text, want := range map[string]string{
		`{{.Title}}{{range .Broken}}{{$.Job}} {{clip 9 .Name | upper}}{{end}} {{join ", " .Owners}}`: "",
		`{{if eq .State "failed"}}{{.Reson}}{{end}}`:                                                 "did you mean .Reason?",
		`{{range $r := .Rules}}{{else}}{{$r.Tabel}}{{end}}`:                                          "did you mean .Table?",
		`{{.Bad}}`:                      "can't evaluate field Bad",
		`{{.Job`:                        "in its line 1: unclosed action",
		`{{range 2000000}}x{{end}}`:     "more than 1 MB",
		`{{define "a"}}{{.Zzz}}{{end}}`: "use one of: Attempt, Bad",
	} {
		l := configs.NewLoader(&configs.Secrets{})
		CheckTemplate(l.Parse("s.yaml", []byte("template: '"+text+"'")).Key("template"))
		if err := l.Err(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDataStartsNoLineOfATemplate(t *testing.T) {
	run := checked()
	m := Summary(nil, run, locale.English)
	m.Buttons = []chat.Button{{Verb: chat.Rerun}}
	got, err := Template("{{.Job}}\n{{range .Broken}}{{.Error}}{{end}}").Apply(m, RunFields(nil, run, m))
	if err != nil || got.Plain() != "❌ orders\nsyntax error  at line 2" || len(got.Buttons) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, _ := Template(`{{if eq .State "passed"}}fine{{end}}`).Apply(m, RunFields(nil, run, m)); got.Plain() != m.Plain() {
		t.Errorf("a template that writes nothing left %q", got.Plain())
	}
}
