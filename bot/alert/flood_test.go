package alert_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// sends is how many a message is in a WeCom group with a bot and a webhook.
func (m message) sends() int {
	n := 1 + min(len(m.Message.Buttons), 1) + len(m.files)
	if len(m.Message.Mentions) > 0 && !m.Terse {
		n++
	}
	return n
}

// breaksRules ends with so many broken rules, each with a file.
func breaksRules(n int) step {
	return func(a jobs.Attempt) (jobs.Outcome, error) {
		out, err := jobs.Outcome{State: jobs.NotPassed}, os.MkdirAll(a.Dir, 0o700)
		for i := range n {
			file := fmt.Sprint(i, ".csv")
			out.Rules = append(out.Rules, jobs.RuleResult{Name: locale.Verbatim(file), State: jobs.RuleNotPass, Checked: 2, Bad: 1, File: file, FileRows: 1})
			err = errors.Join(err, os.WriteFile(filepath.Join(a.Dir, file), []byte("\ufeffid\n1\n"), 0o600))
		}
		return out, err
	}
}

func TestAThousandFailuresInAMinuteAreAtMostTenSends(t *testing.T) {
	evenly := func(n int) int { return n * 60 / 1000 }
	bursts := func(n int) int { return []int{0, 20, 35, 59}[n/250] }
	for name, c := range map[string]struct {
		second   func(n int) int
		critical int // every so many are
		sends    int
	}{
		"evenly":                  {evenly, 700, 6},
		"evenly, many critical":   {evenly, 70, 5},
		"evenly, all critical":    {evenly, 1, 6},
		"bursts, many critical":   {bursts, 70, 8},
		"after one a second":      {func(n int) int { return min(n, 5) + n*55/1000 }, 700, 9},
		"after two that go alone": {func(n int) int { return min(n, 2)*5 + n*50/1000 }, 701, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := "channels: {wecom: {plain: wecom}}\njobs:\n"
			for n := range 1000 {
				severity := map[bool]jobs.Severity{true: jobs.Critical, false: jobs.Warning}[(n+1)%c.critical == 0]
				config += fmt.Sprintf("  j%04d: {toy: {}, schedule: \"0 1 * * *\", owners: [lin], severity: %s}\n", n, severity)
			}
			scenario(t, config, func(r *rig) {
				r.set("*", func(a jobs.Attempt) (jobs.Outcome, error) {
					n, _ := strconv.Atoi(a.Job[1:])
					end := fails("broken " + a.Job)
					if n == 699 || n == 998 {
						end = breaksRules(3)
					}
					return after(time.Duration(c.second(n))*time.Second, end)(a)
				})
				r.until("2h")
				got, sends, text := r.in("wecom"), 0, ""
				for _, m := range got {
					sends, text = sends+m.sends(), text+m.String()+fmt.Sprint(m.files)
					if len(m.Message.Buttons) == 0 {
						t.Errorf("no button in %s", m)
					}
				}
				critical := got[slices.IndexFunc(got, func(m message) bool { return m.Severity == jobs.Critical })]
				if wait := critical.at.Second() - c.second(c.critical-1); sends > c.sends || wait < 0 || wait > 2 || c.critical == 700 && len(critical.files) != 1 {
					t.Errorf("%d sends, the first critical one after %d s:\n%.3000s", sends, wait, transcript(got))
				}
				for i := range 1000 {
					if !strings.Contains(text, fmt.Sprintf("j%04d ", i)) {
						t.Fatalf("j%04d is in no message or file", i)
					}
				}
				t.Log(sends, "sends in", len(got), "messages")
				if writes := r.writes.Load(); writes > 240 { // they end in up to 60 bursts
					t.Errorf("%d transactions", writes)
				}
			})
		})
	}
}

func TestButtonsOfMessagesThatCannotBeEditedAnswerWhenAllIsOver(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(8, `schedule: "0 3 1 1 *", owners: [lin]`)+`
  a:     {toy: {}, schedule: "0 1 1 1 *", owners: [lin]}
  b:     {toy: {}, schedule: "0 1 1 1 *", owners: [lin]}
  below: {toy: {}, after: [a], due: "01:30", owners: [lin]}
  slow:  {toy: {}, schedule: "0 2 1 1 *", due: "02:30", owners: [lin]}`, func(r *rig) {
		r.set("*", sourceDown)
		r.set("slow", after(time.Hour, passes))
		r.until("2h")
		r.set("*", fails("boom"))
		r.until("4h")
		old := slices.DeleteFunc(r.in("slack"), func(m message) bool { return strings.HasPrefix(m.Job, "j") })
		r.holds(transcript(old), "Cannot reach dw & Blocked by a & Late: it was due by 02:30 & 3 alerts in one message")
		r.set("*", passes)
		r.do("rerun --failed --yes")
		r.wait(time.Minute)
		answers := map[string]string{
			"rerun": "Nothing was done & rerun, approved or rejected & → status", "cancel slow": "already finished", "rerun j": "stale & Now: passed",
			"rerun a": "stale & Now: passed", "approve a": "stale & Now: passed",
		}
		for _, m := range old {
			for _, b := range m.Message.Buttons {
				if name, _, _ := strings.Cut(b.Command(), " --"); name != "status" {
					r.holds(r.as("mei", jobs.Origin{Chat: "slack"}, b.Command(), chat.Conflict), answers[strings.TrimRight(name, "0123456789")])
				}
			}
		}
	})
}

func TestMessagesAboutManyRunsAreEditedAsThoseRecover(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(40, `schedule: "0 3 1 1 *", owners: [lin]`)+`
  a:     {toy: {}, schedule: "0 1 1 1 *", owners: [lin]}
  b:     {toy: {}, schedule: "0 1 1 1 *", owners: [lin]}
  below: {toy: {}, after: [a], due: "01:30", owners: [lin]}`, func(r *rig) {
		r.set("*", sourceDown)
		r.until("2h")
		r.set("*", fails("boom"))
		r.until("4h")
		r.restart(time.Minute)
		edited := func(patterns ...string) {
			t.Helper()
			r.wait(time.Minute)
			for i, pattern := range patterns {
				r.holds(r.in("slack")[i].String(), pattern)
			}
		}
		edited("🔌 Cannot reach dw & !Now:", "⚠️ below & Blocked by a & Rerun: rerun a", "🔌 40 alerts & 40 failed")
		r.set("*", passes)
		r.do("rerun b")
		r.do("rerun j0000")
		r.do("approve j0001")
		edited("🔌 Cannot reach dw & 1 failed & 1 passed & Rerun all", "⚠️ below", "38 failed & 1 passed & 1 approved & !j0000 & !j0001 & Rerun all")
		r.do("rerun --failed --yes")
		edited("✅ Cannot reach dw & Now: 2 passed & !Rerun all", "✅ below & Since then: passed & !Blocked & !Rerun:", "39 passed & 1 approved & !🔌 & !Rerun all")
		if m := r.in("slack")[2]; m.edits > 4 || len(m.files) != 1 {
			t.Errorf("%d edits and %d files", m.edits, len(m.files))
		}
	})
}

func TestAMergedMessageHasTheButtonsOfWhatIsUrgent(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(20, `schedule: "0 1 * * *"`)+`  gate: {toy: {}, schedule: "0 1 * * *", approval: true}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.set("gate", passes)
		r.until("2h")
		r.expect("slack", "21 alerts & Approve gate: approve gate --date 2000-01-01 --attempt 1 --start & !Rerun j")
	})
}
