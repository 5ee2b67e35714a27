package alert_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

const twoChats = `
channels: {slack: {threads: slack}, wecom: {plain: wecom, language: zh}}
`

const pipeline = twoChats + `
jobs:
  orders: {toy: {}, schedule: "0 1 * * *", owners: [lin]}
  mart:   {toy: {}, after: [orders]}
`

func TestACleanPassIsSilentUnlessAskedForOrRouted(t *testing.T) {
	scenario(t, pipeline+"routes: [{to: [slack]}, {events: [passed], jobs: [mart], to: [wecom]}]", func(r *rig) {
		r.until("2h")
		r.expect("slack")
		r.expect("wecom", "✅ mart & 通过")
		r.as("lin", jobs.Origin{Chat: "dm", Direct: true}, "rerun orders", chat.Changed)
		r.expect("slack", "✅ orders & Attempt 2, asked for by lin & !Owners")
		r.expect("dm", "✅ orders")
	})
}

func TestASummaryIsEditedAsItsRunIsRerunAndFixed(t *testing.T) {
	scenario(t, pipeline, func(r *rig) {
		r.set("orders", breaks(jobs.RuleNotPass))
		r.until("1h0m1s")
		first := r.expect("slack", "❌ orders · 2000-01-01 01:00 (bizdate 1999-12-31) & 1 passed | 1 not passed | 0 failed & 7 of 200 & Holding 1 job: mart & Owners: lin"+
			" & Rerun: rerun orders --date 2000-01-01 --attempt 1 & Approve: & !Ack")[0]
		if len(first.files) != 1 {
			t.Errorf("files: %v", first.files)
		}
		r.do("rerun orders")
		r.expect("slack", "Now, attempt 2: not passed & !Rerun:", "--attempt 2 & Owners: lin")
		r.set("orders", passes)
		r.as("lin", jobs.Origin{Chat: "slack", Thread: first.ref}, "rerun", chat.Changed)
		got := r.expect("slack", "✅ & Now, attempt 3: passed & 7 of 200", "!Rerun: & !Approve:", "✅ & Fixed")
		if got[0].Thread != "" || got[1].Thread != first.ref || got[2].Thread != first.ref {
			t.Errorf("later attempts are not in the thread:\n%s", transcript(got))
		}
		r.expect("wecom", "❌ & 通过 1 | 不通过 1 | 失败 0 & 负责人：lin", "--attempt 2", "✅ & 已恢复")
	})
}

func TestDecisionsAreAnnouncedWithWhoAndWhy(t *testing.T) {
	scenario(t, pipeline+`  gate: {toy: {}, schedule: "0 3 * * *", approval: true, owners: [lin]}`, func(r *rig) {
		r.set("orders", breaks(jobs.RuleNotPass))
		r.until("2h")
		r.do("approve orders known gap")
		r.until("4h")
		r.expect("slack", "Approved by mei: known gap & !Approve:", "Approved by mei: known gap & verdict stays", "gate & Approve: & Reject: & Owners: lin")
		r.do("reject gate not today")
		r.until("28h")
		r.do("approve gate --date 2000-01-02")
		r.expect("wecom", "不通过", "已由 mei 放行：known gap", "gate & 批准：", "已由 mei 驳回：not today", "不通过", "gate", "已由 mei 批准执行")
	})
}

func TestAWeakRuleWarnsWithItsFileUntilACleanPass(t *testing.T) {
	scenario(t, twoChats+`jobs: {orders: {toy: {}, schedule: "0 * * * *"}}`, func(r *rig) {
		r.set("orders", breaks(jobs.RuleWeakNotPass))
		r.until("5h30m")
		if got := r.expect("wecom", "⚠️ & 有警告 & !放行："); len(got[0].files) != 1 {
			t.Error("no file")
		}
		r.set("orders", passes)
		r.until("9h")
		r.expect("wecom", "⚠️", "✅ & 告警 5 次")
	})
}

func TestDetailsFollowTheChannel(t *testing.T) {
	scenario(t, `
channels: {all: {plain: all}, linked: {plain: linked, details: link}, bare: {plain: bare, details: none}}
jobs: {orders: {toy: {}, schedule: "0 1 * * *"}}`, func(r *rig) {
		r.set("orders", breaks(jobs.RuleNotPass))
		r.until("2h")
		for _, chatName := range []string{"all", "linked", "bare"} {
			r.as("guest", jobs.Origin{Chat: chatName}, "details orders", chat.Answered)
		}
		const link = "https://sluice.example.com/runs/1?attempt=1"
		for name, want := range map[string][]string{"all": {link, "files of attempt 1"}, "linked": {link, link}, "bare": {link, "takes no files"}} {
			for _, m := range r.expect(name, want...) {
				if (len(m.files) == 1) != (name == "all") {
					t.Errorf("%s got the files %v", name, m.files)
				}
			}
		}
		if err := os.RemoveAll(filepath.Join(r.dir, "files")); err != nil {
			t.Fatal(err)
		}
		r.as("mei", jobs.Origin{Chat: "dm", Direct: true}, "details orders", chat.Answered)
		r.expect("dm", "1 file could not be attached")
	})
}

func TestLateRunsOfOneBlockerMakeOneMessageAndHideItFromStrangers(t *testing.T) {
	scenario(t, `
channels: {up: {plain: up}, down: {plain: down}}
routes: [{to: [up]}, {projects: [marts], to: [down]}]
jobs:
  secret: {toy: {}, schedule: "0 1 * * *", owners: [lin]}
`+manyJobs(40, `project: marts, after: [secret], due: "07:00"`), func(r *rig) {
		r.set("secret", fails("boom"))
		r.until("8h")
		r.expect("up", "🔌 secret", "40 runs are late & Blocked by secret & boom & rerun secret --date 2000-01-01 --attempt 1 & Owners: lin")
		r.expect("down", "40 runs are late & an upstream job & !secret & !lin & !boom")
		r.set("secret", passes)
		r.do("rerun secret")
		r.wait(time.Minute)
		if got := r.in("down"); len(got) > 3 {
			t.Errorf("the recoveries flood the channel:\n%s", transcript(got))
		} else {
			r.holds(transcript(got[1:]), "passed & !secret")
		}
	})
}

func TestASummaryNamesOnlyTheHeldJobsThatItsChannelMaySee(t *testing.T) {
	scenario(t, `
channels: {all: {plain: all}, shop: {plain: shop}}
routes: [{to: [all]}, {projects: [shop], to: [shop]}]
jobs:
  orders: {toy: {}, project: shop, schedule: "0 1 * * *"}
  wages:  {toy: {}, project: hr, after: [orders]}`, func(r *rig) {
		r.set("orders", fails("boom"))
		r.until("2h")
		r.expect("all", "Holding 1 job: wages")
		r.holds(r.expect("shop", "orders & !wages")[0].Message.WithTypedButtons("").Plain(), "!wages")
	})
}

func TestARunThatWaitsForADayAlerts(t *testing.T) {
	scenario(t, twoChats+`jobs: {feed: {toy: {}, schedule: "0 1 1 * *"}}`, func(r *rig) {
		r.set("feed", after(100*time.Hour, passes))
		r.until("26h")
		r.expect("slack", "feed & Stuck & waiting for its file & cancel feed")
	})
}

func TestMissedSlotsMakeOneMessage(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(2, `schedule: "0 * * * *"`), func(r *rig) {
		r.until("30m")
		r.restart(58 * time.Hour)
		r.wait(time.Minute)
		r.expect("slack", "20 slots missed & j0000: 10 slots & j0001 & Rerun: rerun --missed & approve --missed")
		r.do("approve --missed --yes")
		r.wait(time.Minute)
		r.expect("slack", "missed", "20 approved")
	})
}

func TestABackfillHasOneMessage(t *testing.T) {
	scenario(t, twoChats+`jobs: {orders: {toy: {}, schedule: "0 23 * * *"}}`, func(r *rig) {
		r.set("orders", func(a jobs.Attempt) (jobs.Outcome, error) {
			end := passes
			if a.Slot.Day()%10 == 5 {
				end = fails("boom")
			}
			return after(time.Duration(a.Slot.Day())*time.Minute, end)(a)
		})
		r.do("backfill orders 1999-12-01 1999-12-20 --yes")
		r.expect("slack", "Backfill B1 & 0 of 20 & Cancel: cancel B1")
		r.until("10m30s")
		r.expect("slack", "10 of 20 & orders 1999-12-05: failed")
		r.restart(time.Second)
		r.until("1h")
		r.expect("slack", "Finished & 18 passed | 2 failed & !Cancel")
		r.expect("wecom", "0 / 20", "5 / 20 & 执行失败", "已结束")

		r.do("backfill orders 1999-11-01 1999-11-04 --yes")
		r.do("cancel B2")
		r.wait(time.Hour)
		r.expect("slack", "B1", "B2 & Cancelled by mei & !Cancel:")
		r.expect("wecom", "B1", "B1", "B1", "B2", "B2 & 取消")
	})
}

func TestTemplatesGoByJobThenChannelThenSeverity(t *testing.T) {
	scenario(t, `
templates: {critical: "PAGE {{.Job}}"}
channels:
  a: {plain: a}
  b: {plain: b, template: {default: "{{.Job}} is {{.State}}\n{{range .Broken}}{{.Name}}={{.Bad}}{{end}}"}}
jobs:
  own:    {toy: {}, schedule: "0 1 * * *", template: "mine {{.BizDate}}"}
  urgent:  {toy: {}, schedule: "0 2 * * *", severity: critical}
  faulty: {toy: {}, schedule: "0 3 * * *", template: "{{(index .Broken 3).Name}}"}`, func(r *rig) {
		r.set("*", breaks(jobs.RuleNotPass))
		r.until("4h")
		r.expect("a", "❌ mine 1999-12-31 & Rerun:", "PAGE urgent & !7 of 200", "faulty & 7 of 200")
		r.expect("b", "mine", "urgent is not_passed\namount in range=7", "faulty & 7 of 200")
	})
}

func TestADigestShowsEachChannelItsOwnJobs(t *testing.T) {
	scenario(t, `
channels: {all: {threads: all}, loans: {plain: loans}}
routes: [{events: [post], to: [all]}, {events: [post], projects: [loans], to: [loans]}]
jobs:
  daily:  {digest: {}, schedule: "0 9 * * *", project: loans}
  orders: {toy: {}, schedule: "0 1 * * *", project: loans, owners: [lin]}
  feed:   {toy: {}, schedule: "0 1 * * *", project: loans, due: "02:00"}
  secret: {toy: {}, schedule: "0 1 * * *"}`, func(r *rig) {
		r.until("10h")
		r.set("orders", breaks(jobs.RuleNotPass))
		r.set("secret", fails("boom"))
		r.set("feed", after(20*time.Hour, passes))
		r.until("34h")
		all := r.expect("all", "Pass rate 100% (3 of 3)", "Pass rate 0% (0 of 2) at the first attempt; the period before, 100% & Open: secret & Open: orders 2000-01-02 · not passed · owned by lin"+
			" & Late: feed & Worst table: ods.orders · 1 broken rule (0 before) · 7 bad rows")
		loans := r.expect("loans", "(2 of 2)", "(0 of 1) & orders & !secret")
		if picture := all[1].files["digest.png"]; len(picture) < 1000 || picture[1:4] != "PNG" || len(loans[1].files) > 0 {
			t.Errorf("the chart has %d bytes, and the channel without pictures %d files", len(picture), len(loans[1].files))
		}
		r.holds(r.as("guest", jobs.Origin{Chat: "loans"}, "digest 7d", chat.Answered), "(2 of 3) & !secret")
		r.as("guest", jobs.Origin{Chat: "all"}, "digest", chat.Answered)
		r.expect("all", "Digest", "Digest", "green passed")
		r.expect("loans", "Digest", "Digest")
	})
}

func TestAFailureInABackfillReachesAChannelThatCannotSeeTheBackfill(t *testing.T) {
	scenario(t, `
channels: {cards: {plain: cards}, loans: {plain: loans}, all: {plain: all}}
routes: [{projects: [cards], to: [cards]}, {projects: [loans], to: [loans]}, {to: [all]}]
jobs:
  gate: {toy: {}, project: cards, schedule: "0 23 * * *"}
  book: {toy: {}, project: loans, after: [gate]}`, func(r *rig) {
		r.set("book", fails("boom"))
		r.do("backfill gate 1999-12-01 1999-12-01 --downstream --yes")
		r.wait(time.Hour)
		r.expect("loans", "book & boom & Rerun: & !gate")
		r.expect("all", "Backfill B1 & book 1999-12-01: failed")
	})
}

func TestABackfillSwallowsNoRecoveries(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(12, `schedule: "0 * * * *"`)+`  orders: {toy: {}, schedule: "0 23 * * *"}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.set("orders", after(29*time.Minute+59*time.Second+900*time.Millisecond, passes))
		r.until("1h30m")
		r.set("*", passes)
		r.do("backfill orders 1999-12-01 1999-12-01 --yes") // it ends just before the others pass
		r.until("2h30m")
		r.holds(transcript(r.in("slack")), "12 passed & Finished & !Cancel:")
		r.holds(transcript(r.in("wecom")), "12 条消息已合并 & 已结束")
	})
}

func TestAnEditKeepsTheDescriptionWhenATemplateWritesNothing(t *testing.T) {
	scenario(t, twoChats+`
jobs:
  orders: {toy: {}, schedule: "0 * * * *", description: call the core team, template: '{{if eq .State "not_passed"}}Bad{{end}}'}`, func(r *rig) {
		r.set("orders", fails("boom"))
		r.until("1h30m")
		r.expect("slack", "call the core team")
		r.until("2h30m")
		r.expect("slack", "call the core team & 2 times")
	})
}

func TestTheEndOfABackfillThatCannotBeSentIsADeadLetter(t *testing.T) {
	scenario(t, twoChats+`jobs: {orders: {toy: {}, schedule: "0 23 * * *"}}`, func(r *rig) {
		r.set("orders", func(a jobs.Attempt) (jobs.Outcome, error) {
			return after(time.Duration(a.Slot.Day())*time.Minute, passes)(a)
		})
		r.do("backfill orders 1999-12-01 1999-12-02 --yes")
		r.fault("slack", func(string) error { return os.ErrDeadlineExceeded }) // an edit still waits at the end
		r.until("25h")
		r.holds(r.ask("status"), "Not delivered to slack: 1 dead letter")
	})
}

func TestASummaryDoesNotNameAHiddenUpstreamJob(t *testing.T) {
	scenario(t, `
channels: {shop: {threads: shop}, sms: {plain: sms}, all: {threads: all}}
routes: [{to: [all]}, {projects: [shop], to: [shop]}, {projects: [shop], to: [sms], after: 15m}]
jobs:
  wages:  {toy: {}, project: hr, schedule: "0 1 * * *"}
  orders: {toy: {}, project: shop, after: [wages], approval: true}`, func(r *rig) {
		r.until("1h5m")
		r.set("wages", after(time.Hour, passes))
		r.do("rerun wages") // orders now waits for that again
		r.until("1h30m")
		r.do("ack orders")
		r.holds(transcript(r.in("shop"))+transcript(r.in("sms")), "an upstream job & !wages")
		r.holds(transcript(r.in("all")), "Waiting for wages")
	})
}
