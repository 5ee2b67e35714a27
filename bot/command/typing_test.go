package command_test

import (
	"context"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/e2e/botrig"
)

const chineseJobs = `
  订单检查: {toy: not_passed}
  库存检查: {toy: not_passed}
`

func TestPunctuationAfterANameStartsTheReason(t *testing.T) {
	botrig.Run(t, chineseJobs, func(r *botrig.Rig) {
		mei := r.As("mei")
		for typed, reason := range map[string]string{
			"放行 订单检查，已知问题":              "已知问题",
			"放行订单检查，已知问题，先放行":           "已知问题，先放行",
			"放行：订单检查：已知问题":              "已知问题",
			"放行 “订单检查”；已知问题":            "已知问题",
			"放行 订单检查。已知问题":              "已知问题",
			"放行 订单检查（已知问题）":             "（已知问题）",
			"approve 订单检查,known gap":    "known gap",
			"approve 订单检查: known, fine": "known, fine",
		} {
			mei.Send(typed, chat.Changed, "approved 订单检查 ·")
			run, _ := mei.View().Flow.Last("订单检查", time.Time{}, time.Time{})
			if run.Approved.Reason != reason {
				t.Errorf("%q: got the reason %q, want %q", typed, run.Approved.Reason, reason)
			}
			mei.Send("rerun 订单检查", chat.Changed)
		}
		mei.Send("静音 订单检查，2小时", chat.Changed)
		mei.Send("认领 订单检查，我来看", chat.Changed)
	})
}

func TestPunctuationAfterANameNeverActsOnTheWrongRun(t *testing.T) {
	botrig.Run(t, chineseJobs, func(r *botrig.Rig) {
		mei := r.As("mei")
		mei.Send("放行 订单检察，已知问题", chat.NotFound, "did you mean 订单检查?")
		mei.Send("放行 订单检查、库存检查", chat.Invalid, "one job at a time")
		mei.Send("重跑 订单检查，库存检查", chat.Invalid, "one word too many")
		mei.Send("放行 订单检查，昨天", chat.Invalid, "--bizdate")
		mei.Send("放行 订单检查，--日期 1999-12-31", chat.Invalid, "space before --日期")
		mei.Send("approve 订单检查,--preview", chat.Invalid, "space before --preview")

		thread := mei.In("loans").Under("订单检查")
		thread.Send("放行了吗", chat.NotFound)
		thread.Send("放行 库存检查，已知问题", chat.Changed, "approved 库存检查")
		thread.Send("放行 已知问题，先放行", chat.Changed, "approved 订单检查")
		thread.Send("history --date today", chat.Answered, "已知问题，先放行")
	})
}

func TestTypingConfirmConfirmsOnlyYourOwnLastPreview(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin").In("loans")
		lin.Send("confirm", chat.Conflict, "no recent preview")
		lin.Send("确认 quality", chat.Invalid, "ack quality")

		for _, label := range []string{"Confirm", "@DQ Bot 确认。"} {
			lin.Send("rerun --failed", chat.Answered)
			r.As("chen").In("loans").Send(label, chat.Conflict)
			r.As("lin").Send(label, chat.Conflict)
			lin.Send(label, chat.Changed, "rerunning 1 run")
			lin.Send(label, chat.Conflict, "no recent preview")
		}
		for _, question := range []string{"确认？", "确认了吗", "do not confirm"} {
			lin.Send("rerun --failed", chat.Answered)
			req := lin.Request
			req.Text = question
			if reply, err := r.Commands.Handle(context.Background(), req); err != nil || !reply.Result.Refused() {
				t.Errorf("%q got %s, %v", question, reply.Result, err)
			}
		}
		lin.Send("rerun --failed", chat.Answered)
		r.Wait(10 * time.Minute)
		lin.Send("confirm", chat.Conflict)

		script := r.As("lin")
		script.Request.Origin.Platform = chat.API
		script.Request.User = command.AdminUser
		script.Send("rerun --failed", chat.Answered)
		script.Send("confirm", chat.Conflict)
	})
}

func TestAConfirmThatIsDeliveredAgainDoesNotConfirmALaterPreview(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		repeated := lin
		repeated.Request.ID = "one message"
		repeated.Send("confirm", chat.Conflict)
		lin.Send("rerun --failed", chat.Answered)
		repeated.Send("confirm", chat.Conflict)
		lin.Send("confirm", chat.Changed)
	})
}

func TestTheLabelsOfFollowUpButtonsCanBeTyped(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		r.Wait(24 * time.Hour)
		mei := r.As("mei")
		mei.Send("approve quality", chat.Conflict, "Which one?")
		mei.Send("2000-01-02", chat.Changed, "approved quality · 2000-01-02")
		mei.Send("health orders", chat.Invalid, "Which one?")
		mei.Send("dw.pay.orders", chat.Answered, "Freshness")
		mei.Send("backfill model 1999-12-29 1999-12-30", chat.Answered)
		mei.Send("忽略上游", chat.Changed, "not waited for")
	})
}

func TestAJobsNameInAnyCaseIsNotReadAsPartOfALabel(t *testing.T) {
	botrig.Run(t, "  IT: {toy: passed}\n  Failed: {toy: failed}", func(r *botrig.Rig) {
		mei := r.As("mei")
		mei.Send("run IT", chat.Changed, "started IT")
		mei.Tap(mei.Send("status Failed", chat.Answered), "Rerun", chat.Changed, "rerunning Failed")
	})
}

func TestConfirmUnderAnotherRunsAlertConfirmsNothing(t *testing.T) {
	botrig.Run(t, night+"  other: {toy: not_passed}", func(r *botrig.Rig) {
		lin := r.As("lin").In("loans")
		lin.Under("quality").Send("approve --preview", chat.Answered)
		lin.Under("other").Send("确认", chat.Conflict, "no recent preview")
		lin.Under("quality").Send("approve --preview", chat.Answered)
		lin.Under("quality").Send("确认", chat.Changed, "approved quality")
	})
}
