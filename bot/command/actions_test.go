package command_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/botrig"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// night has a check that does not pass, and the jobs that wait for it. payroll is in another project.
const night = `
  quality: {checks: ods.orders, owners: [wu]}
  loader:  {toy: passed, writes: [dw.ods.orders]}
  model:   {toy: passed, after: [quality], reads: [dw.ods.orders]}
  report:  {toy: passed, after: [model]}
  payroll: {toy: passed, after: [quality], reads: [dw.ods.orders], project: hr}
`

func TestApproveNamesTheJobsThatItReleases(t *testing.T) {
	botrig.Run(t, night+`
  other:   {toy: not_passed}
  both:    {toy: passed, after: [quality, other]}
  evening: {toy: passed, after: [quality], schedule: "0 20 * * *"}
  signed:  {toy: passed, after: [quality], approval: true}
`, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Send("approve quality known gap", chat.Changed, "lin approved quality",
			"lets these jobs start: model, 1 not shown here\n", "own approval: evening, signed", "!payroll", "!both", "!report", "!marker file")
		lin.Send("status report", chat.Answered, "✅")
		lin.Send("history quality --date today", chat.Answered, "approved by lin", "known gap")
		lin.Send("audit quality", chat.Answered, "approve quality known gap → done", "!model")
		lin.Send("approve quality", chat.Conflict, "lin already approved it")
	})
}

func TestApproveInAGroupNamesOnlyTheGroupsJobs(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		r.As("mei").In("loans").Send("approve quality", chat.Changed, "model, 1 not shown here", "!payroll")
	})
}

func TestApproveSaysWhenItStandsInForAFileOrStartsNothing(t *testing.T) {
	botrig.Run(t, `
  flag:  {marker: done.txt}
  other: {toy: not_passed}
  alone: {toy: not_passed}
  load:  {toy: passed, after: [flag, other]}
`, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Send("approve flag", chat.Changed, "stands in for the marker file or query", "No job starts yet")
		lin.Send("approve other", chat.Changed, "lets these jobs start: load")
		lin.Send("approve alone", chat.Changed, "No other job depends on it")
	})
}

func TestAButtonForAnotherJobShowsAPreviewFirst(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		why := lin.Send("why report", chat.Answered, "quality", "↳ model")
		rerun := lin.Tap(why, "Rerun", chat.Answered, "Rerun quality", "starts attempt 2 of quality", "Nothing happens until you confirm")
		approve := lin.Tap(why, "Approve", chat.Answered, "Approve quality", "lets these jobs start: model", "!payroll")
		lin.Send("status quality", chat.Answered, "!approved", "--attempt 1")
		lin.Send("audit", chat.Answered, "nothing to show")

		r.As("guest").In("loans").Tap(approve, "Confirm", chat.Forbidden, "To guest")
		lin.Tap(rerun, "Confirm", chat.Changed, "rerunning quality", "attempt 2")
		lin.Tap(approve, "Confirm", chat.Conflict, "stale")

		why = lin.Send("why report", chat.Answered)
		lin.Tap(lin.Tap(why, "Approve", chat.Answered), "Confirm", chat.Changed, "lets these jobs start: model")
		lin.Tap(why, "Approve", chat.Conflict, "already approved", "!Confirm")
	})
}

func TestApproveOnATableAlertSaysThatItStandsInForTheMarkerFile(t *testing.T) {
	botrig.Run(t, `
  flag:   {marker: done.txt}
  loader: {toy: passed, after: [flag], writes: [dw.ods.orders]}
`, func(r *botrig.Rig) {
		lin := r.As("lin").In("loans")
		lin.Request.Language = locale.Chinese
		preview := lin.Tap(r.AlertTable("flag"), "Approve", chat.Answered, "放行 flag", "标记文件", "开始运行：loader")
		lin.Send("status loader", chat.Answered, "!✅")
		lin.Tap(preview, "Confirm", chat.Changed, "已放行 flag", "开始运行：loader")
		lin.Send("status loader", chat.Answered, "✅")
	})
}

func TestTheButtonsOfTheDaysStatusShowAPreviewFirst(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Tap(lin.Send("status", chat.Answered), "Approve", chat.Answered, "Approve quality", "lets these jobs start: model")
	})
}

func TestTheStatusOfAJobNamesTheJobsThatItHolds(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		text := r.As("lin").Send("status quality", chat.Answered, "Holding 3 jobs: model, report, 1 not shown", "!payroll").Message.Plain()
		if strings.Count(text, "Holding") != 1 {
			t.Errorf("got %s", text)
		}
	})
}

func TestEveryPreviewChangesNothingAndIsConfirmedOnce(t *testing.T) {
	for _, command := range []string{
		"run loader --preview", "rerun quality --preview", "rerun quality --downstream", "rerun --failed", "rerun --missed",
		"approve quality --preview", "approve --missed", "reject quality --preview", "cancel model --preview",
		"resume held --preview", "backfill loader 1999-12-29 1999-12-30", "watch off dw.ods",
	} {
		t.Run(command, func(t *testing.T) {
			botrig.Run(t, night+"  held: {toy: passed}\n  often: {toy: passed, schedule: '* 3 * * *'}", func(r *botrig.Rig) {
				if strings.HasSuffix(command, "--missed") {
					r.Restart(2 * time.Hour) // often has 60 slots meanwhile, and only the newest 48 run
				}
				mei := r.As("mei")
				mei.Send("pause held", chat.Changed)
				preview := mei.Send(command, chat.Answered, "?\n", "Nothing happens until you confirm", "[Confirm: ")
				if entries, err := mei.View().Audit("", 0, 10); len(entries) != 1 || err != nil {
					t.Errorf("after the pause and a preview, the audit log has %+v, %v", entries, err)
				}
				mei.Tap(preview, "Confirm", chat.Changed)
				mei.Tap(preview, "Confirm", chat.Conflict)
			})
		})
	}
}

func TestAButtonOnTheRunsOwnMessageActsAtOnce(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		first := lin.Send("status quality", chat.Answered)
		lin.Tap(first, "Rerun", chat.Changed, "attempt 2")
		stale := r.As("chen").Tap(first, "Approve", chat.Conflict, "stale", "attempt 2 was already started by lin")
		lin.Tap(stale, "Approve", chat.Changed)
	})
}

func TestEveryCommandThatABlockerOffersHasAPreview(t *testing.T) {
	botrig.Run(t, `
  flag:   {marker: done.txt}
  broken: {toy: not_passed}
  signed: {toy: passed, approval: true}
  held:   {toy: passed}
`, func(r *botrig.Rig) {
		mei := r.As("mei")
		mei.Send("pause held", chat.Changed)
		for _, c := range []struct{ command, preview, done string }{
			{"cancel flag", "This stops flag", "cancelled flag"},
			{"reject broken", "will go on waiting", "rejected broken"},
			{"approve signed --start", "This lets signed start", "approved the start"},
			{"resume held", "mei paused it", "resumed held"},
			{"run held --date yesterday", "This runs held", "started held"},
		} {
			preview := mei.Send(c.command+" --preview", chat.Answered, c.preview)
			mei.Tap(preview, "Confirm", chat.Changed, c.done)
			mei.Tap(preview, "Confirm", chat.Conflict)
		}
	})
}

func TestConfirmingAWaitDoesNotApproveALaterResult(t *testing.T) {
	botrig.Run(t, "  flag: {marker: done.txt}", func(r *botrig.Rig) {
		mei := r.As("mei")
		preview := mei.Send("approve flag --preview", chat.Answered, "stands in for the marker file")
		mei.Send("cancel flag", chat.Changed)
		mei.Tap(preview, "Confirm", chat.Conflict, "changed since that preview", "stands in for the marker file", "[Confirm: ")
	})
}

func TestALateAnswerToTheStartQuestionDecidesNothing(t *testing.T) {
	botrig.Run(t, "  signed: {toy: not_passed, approval: true}", func(r *botrig.Rig) {
		question := r.As("lin").Send("status signed", chat.Answered, "--start")
		r.As("lin").Tap(question, "Approve", chat.Changed, "approved the start")
		r.As("chen").Tap(question, "Approve", chat.Conflict, "lin already approved its start", "Now: not passed")
	})
}

func TestRerunDownstreamSaysWhatItSkips(t *testing.T) {
	botrig.Run(t, `
  a: {toy: passed}
  b: {toy: passed, after: [a], rerun: never}
  c: {toy: passed, after: [b]}
  d: {toy: passed, after: [a]}
  wages: {toy: passed, after: [a], project: hr}
`, func(r *botrig.Rig) {
		lin := r.As("lin")
		preview := lin.Send("rerun a --downstream", chat.Answered, "Rerun 2 runs?", "3 runs are not rerun",
			"because the job has `rerun: never`", "because an upstream run will not be", "may not view them here: 1", "!wages")
		lin.Tap(preview, "Confirm", chat.Changed, "rerunning 2 runs")
		lin.Tap(preview, "Confirm", chat.Conflict, "Nothing was done")
		lin.Send("rerun b", chat.Conflict, "rerun: never")
		lin.Send("audit", chat.Answered, "Applied to: a, d (2 in all)")
	})
}

func TestBulkCommandsSelectOnlyWhatTheSenderMayView(t *testing.T) {
	botrig.Run(t, `
  a: {toy: failed}
  b: {toy: not_passed}
  wages: {toy: failed, project: hr}
`, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Send("ack --source dw", chat.Changed, "acknowledged 1 run")
		lin.Send("rerun --failed --project hr", chat.NotFound, "no project")
		lin.Send("ack --message M99", chat.NotFound, "no such message")
		r.As("guest").In("loans").Send("rerun --failed --yes", chat.Forbidden)
		r.Fix("a")
		r.Fix("b")
		lin.Send("rerun --failed --yes", chat.Changed, "rerunning 2 runs")
		lin.Send("rerun --failed", chat.Conflict, "no such run needs a person")
		r.As("zhao").Send("status wages", chat.Answered, "--attempt 1")
	})
}

func TestMissedSlotsAreApprovedAfterAPreview(t *testing.T) {
	botrig.Run(t, `  hourly: {toy: passed, schedule: "0 * * * *"}`, func(r *botrig.Rig) {
		r.Restart(52 * time.Hour) // only the newest 48 slots run
		lin := r.As("lin")
		preview := lin.Send("approve --missed planned downtime", chat.Answered, "missed slots without running them?")
		lin.Tap(preview, "Confirm", chat.Changed, "missed slots")
		lin.Send("history hourly --date 2000-01-01", chat.Answered, "approved by lin")
	})
}

func TestBackfillAndItsCancellation(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		mei := r.As("mei")
		r.As("lin").Send("backfill model 1999-12-29 1999-12-30", chat.Forbidden)
		mei.Send("backfill model 1999-12-30 1999-12-29", chat.Invalid, "swap them")
		mei.Send("backfill model today 2000-01-05", chat.Invalid, "cannot run yet")
		preview := mei.Send("backfill model 1999-12-29 1999-12-30", chat.Answered, "Backfill model: 2 runs?", "missing upstream run", "[Ignore upstream: ")
		started := mei.Tap(preview, "Confirm", chat.Changed, "started backfill B1")
		mei.Send("status B1", chat.Answered, "B1")
		r.As("zhao").Send("cancel B1", chat.NotFound)
		r.As("lin").Send("cancel B1", chat.Forbidden)
		mei.Send("cancel B1 --preview", chat.Answered, "Cancel 2 runs of B1?")
		mei.Tap(started, "Cancel", chat.Changed, "2 runs stopped")
	})
}

func TestRunStartsAJobOnceWhenItIsSentTwice(t *testing.T) {
	botrig.Run(t, `  weekly: {toy: passed, schedule: "0 1 * * 3"}`+night, func(r *botrig.Rig) {
		mei := r.As("mei")
		mei.Send("run weekly", chat.Conflict, "has no slot for 2000-01-01", "[Run it: run weekly --date 1999-12-29]")
		mei.Send("run model", chat.Changed, "already under way", "[Why?: ")

		req := mei.Request
		req.Text = "run loader"
		if _, err := r.Commands.Handle(context.Background(), req); err != nil {
			t.Fatal(err)
		}
		r.Wait(time.Second)
		refused := mei.Send("run loader", chat.Conflict, "a moment ago")
		mei.Tap(refused, "Rerun", chat.Changed, "attempt 3")
	})
}

func TestPauseResumeAndCancel(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		wu := r.As("wu")
		paused := wu.Send("pause quality", chat.Changed)
		wu.Send("pause quality", chat.Conflict, "already paused")
		wu.Send("cancel quality", chat.Conflict, "already finished")
		wu.Send("rerun quality", chat.Changed, "[Resume: ")
		wu.Tap(paused, "Resume", chat.Changed, "1 run had been waiting")
		wu.Send("resume quality", chat.Conflict, "not paused")
	})
}

func TestSeveralRunsMakeACommandAskWhich(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		r.Wait(24 * time.Hour)
		lin := r.As("lin")
		question := lin.Send("reject quality bad feed", chat.Conflict, "2 runs of quality")
		lin.Tap(question, "2000-01-01", chat.Changed, "rejected quality · 2000-01-01")
		lin.Send("approve quality 2000-01-02", chat.Invalid, "--bizdate")
		lin.Send("approve quality model", chat.Invalid, "one job at a time")
	})
}

func TestAckMuteAndUnmute(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		mei := r.As("mei")
		r.As("lin").Send("认领 quality", chat.Changed, "lin acknowledged quality")
		mei.Send("确认告警 quality", chat.Conflict, "lin has already acknowledged")
		mei.Send("ack loader", chat.Conflict, "no open alert")
		mei.Send("mute quality", chat.Invalid, "For how long?")
		mei.Send("mute quality 91d", chat.Invalid)
		mei.Send("unmute", chat.Conflict, "Nothing is muted")
		mei.Send("mute quality 2 hours", chat.Changed, "until 2000-01-01 04:")
		mei.Send("status quality", chat.Answered, "Muted by mei", "by lin")
		mei.Send("mute ods.rates", chat.Changed, "until someone unmutes it")
		mei.Tap(mei.Send("unmute", chat.Conflict, "2 are muted"), "quality", chat.Changed)
		mei.Send("unmute", chat.Changed, "unmuted dw.ods.rates")
	})
}

func TestAlertsOfOtherSystems(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		disk := jobs.Alert{Key: "disk:full,db1", Project: "hr", Severity: jobs.Critical, Title: "Disk full " + botrig.Secret}
		zhao := r.As("zhao")
		if reply := zhao.Raise(disk, jobs.Alert{Key: "other", Project: "loans", Title: "x"}); reply.Result != chat.Forbidden {
			t.Errorf("an alert in another project got %s", reply.Result)
		}
		zhao.Send("status", chat.Answered, "!Disk full")
		zhao.Raise(disk)
		zhao.Send("status", chat.Answered, "Disk full", "!"+botrig.Secret)
		r.As("lin").Send("ack disk:full,db1", chat.NotFound)
		r.As("guest").In("hr").Send("ack disk:full,db1", chat.Forbidden)
		zhao.Send("ack disk:full,db1", chat.Changed, disk.Name())
		zhao.Send("静音 "+disk.Name()+"，2小时", chat.Changed)
	})
}

func TestWatchAndExpected(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		zhao := r.As("zhao")
		zhao.Send("expected rates", chat.Conflict, "no anomaly")
		zhao.Send("expected orders --incident 1", chat.Conflict, "stale")
		zhao.Send("expected ods.orders", chat.NotFound)
		zhao.Tap(zhao.Send("health orders", chat.Answered), "This is expected", chat.Changed, "dw.pay.orders")
		zhao.Send("expected orders", chat.Conflict, "zhao has already said")

		r.As("lin").Send("watch off dw.ods", chat.Forbidden)
		zhao.Send("watch off dw.ods", chat.Forbidden, "!loans", "!mei")
		zhao.Send("watch on dw.pay", chat.Conflict, "already watched")
		zhao.Send("watch on nowhere.pay", chat.NotFound)
		preview := zhao.Send("watch off pay", chat.Answered, "Stop watching dw.pay?", "2 tables, 1 of them unhealthy")
		zhao.Tap(preview, "Confirm", chat.Changed)
		zhao.Send("watch on dw.pay", chat.Changed)
		zhao.Tap(preview, "Confirm", chat.Conflict, "Nothing was done")
	})
}

func TestResendSendsOnlyTheSendersProjects(t *testing.T) {
	botrig.Run(t, night+"  wages: {toy: not_passed, project: hr}", func(r *botrig.Rig) {
		zhao := r.As("zhao")
		zhao.Send("resend", chat.Conflict, "no dead letters")
		r.BreakChannels(true)
		r.Wait(24 * time.Hour)
		r.BreakChannels(false)
		zhao.Send("resend loans", chat.NotFound, "no channel")
		r.As("lin").Send("resend", chat.Forbidden)
		zhao.Tap(zhao.Send("status", chat.Answered, "Not delivered to hr", "!to loans"), "Send again", chat.Changed)
		zhao.Send("status", chat.Answered, "!Not delivered")
		r.As("lin").Send("status", chat.Answered, "Not delivered to loans")
	})
}

func TestACommandThatIsDeliveredTwiceActsOnce(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Request.ID = "one tap"
		first := lin.Send("rerun quality", chat.Changed, "attempt 2")
		r.Restart(time.Minute)
		second := lin.Send("rerun quality", chat.Changed, "attempt 2")
		if first.Repeat || !second.Repeat || second.Runs[0] != first.Runs[0] {
			t.Errorf("the first answer was %+v, and the second %+v", first, second)
		}
		r.As("lin").Send("history quality", chat.Answered, "(attempt 2)")

		chen := r.As("chen")
		chen.Request.ID = lin.Request.ID
		chen.Send("rerun quality", chat.Changed, "attempt 3")
	})
}

func TestAConfirmationDoesNotOverruleALaterRejection(t *testing.T) {
	botrig.Run(t, "  once: {toy: not_passed, rerun: never}"+night, func(r *botrig.Rig) {
		lin, chen := r.As("lin"), r.As("chen")
		preview := lin.Send("approve once --preview", chat.Answered)
		chen.Send("reject once", chat.Changed)
		again := lin.Tap(preview, "Confirm", chat.Conflict, "changed since that preview", "rejected by chen")
		lin.Tap(again, "Confirm", chat.Changed)

		chen.Send("reject quality", chat.Changed)
		lin.Send("approve quality --preview", chat.Conflict, "!Confirm")
	})
}

func TestALateMessageDoesNotDescribeTheApprovalOfAnotherSlot(t *testing.T) {
	botrig.Run(t, `  ledger: {toy: not_passed, due: "03:00", after: [{job: ledger, offset: -1d}]}`, func(r *botrig.Rig) {
		r.Wait(25*time.Hour + 10*time.Minute)
		late := r.LastPost().WithTypedButtons("").Plain()
		if !strings.Contains(late, "approve ledger --date 2000-01-01 --attempt 1 --preview") || strings.Contains(late, "releases no job") {
			t.Errorf("approving the first day releases the second, but the message is:\n%s", late)
		}
	})
}
