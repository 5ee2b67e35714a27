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
)

// sends is how many a message is in a WeCom group with a bot and a webhook.
func (m message) sends() int {
	n := 1 + min(len(m.Message.Mentions), 1) + len(m.files)
	if len(m.Message.Buttons) > 0 && (!m.Terse || n < 3) {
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
			out.Rules = append(out.Rules, jobs.RuleResult{Name: file, State: jobs.RuleNotPass, Checked: 2, Bad: 1, File: file, FileRows: 1})
			err = errors.Join(err, os.WriteFile(filepath.Join(a.Dir, file), []byte("\ufeffid\n1\n"), 0o600))
		}
		return out, err
	}
}

func TestAThousandFailuresInAMinuteAreAtMostTenSends(t *testing.T) {
	for name, second := range map[string]func(n int) int{
		"evenly":          func(n int) int { return n * 60 / 1000 },
		"in four bursts":  func(n int) int { return []int{0, 20, 35, 59}[n/250] },
		"with a last one": func(n int) int { return n / 998 * 59 },
		"after a first":   func(n int) int { return min(n, 1) + n*59/1000 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const keys = `schedule: "0 1 * * *", owners: [lin]`
			scenario(t, "channels: {wecom: {plain: wecom}}\njobs:\n"+manyJobs(999, keys)+"  j0700c: {toy: {}, severity: critical, "+keys+"}", func(r *rig) {
				r.set("*", func(a jobs.Attempt) (jobs.Outcome, error) {
					n, _ := strconv.Atoi(a.Job[1:5])
					end := fails("broken " + a.Job)
					if n == 700 || n == 998 {
						end = breaksRules(3)
					}
					return after(time.Duration(second(n))*time.Second, end)(a)
				})
				r.until("2h")
				got, sends, text := r.in("wecom"), 0, ""
				for _, m := range got {
					sends, text = sends+m.sends(), text+m.String()+fmt.Sprint(m.files)
				}
				critical := slices.IndexFunc(got, func(m message) bool { return m.Job == "j0700c" })
				if sends > 10 || critical < 0 || critical > 1 || got[critical].Terse || len(got[critical].files) != 1 {
					t.Errorf("%d sends, the critical one in message %d:\n%s", sends, critical, transcript(got))
				}
				for i := range 999 {
					if !strings.Contains(text, fmt.Sprintf("j%04d ", i)) {
						t.Fatalf("j%04d is in no message or file", i)
					}
				}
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
		r.holds(transcript(old), "Cannot reach dw & Blocked by a & Late: it was due by 2000-01-01 02:30 & 3 alerts in one message")
		r.set("*", passes)
		r.do("rerun --failed --yes")
		r.wait(time.Minute)
		answers := map[string]string{
			"rerun": "Nothing was done & rerun or decided & Status: status", "cancel slow": "already finished", "rerun j": "stale & Now: passed",
			"rerun a": "stale & Now: passed", "approve a": "stale & Now: passed",
		}
		for _, m := range old {
			for _, b := range m.Message.Buttons {
				if name, _, _ := strings.Cut(b.Command, " --"); name != "status" {
					r.holds(r.as("mei", jobs.Origin{Chat: "slack"}, b.Command, chat.Conflict), answers[strings.TrimRight(name, "0123456789")])
				}
			}
		}
	})
}

func TestMessagesAboutManyRunsAreEditedAsThoseAreMended(t *testing.T) {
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
		edited("🔌 Cannot reach dw & 1 failed & 1 passed & Rerun all", "⚠️ below", "38 failed & 1 passed & 1 approved & !j0000 & !j0001 & Rerun ")
		r.do("rerun --failed --yes")
		edited("✅ Cannot reach dw & Now: 2 passed & !Rerun all", "✅ below & Since then: passed & !Blocked & !Rerun:", "39 passed & 1 approved & !🔌 & !Rerun failed & !Rerun all")
		if m := r.in("slack")[2]; m.edits > 4 || len(m.files) != 1 {
			t.Errorf("%d edits and %d files", m.edits, len(m.files))
		}
	})
}

func TestAMergedMessageHasTheButtonsOfWhatPresses(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(20, `schedule: "0 1 * * *"`)+`  gate: {toy: {}, schedule: "0 1 * * *", approval: true}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.set("gate", passes)
		r.until("2h")
		r.expect("slack", "21 alerts & Approve gate: approve gate --date 2000-01-01 --attempt 1 --start & !Rerun j")
	})
}
