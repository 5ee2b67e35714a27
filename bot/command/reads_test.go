package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/botrig"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestReadingCommands(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Send("status", chat.Answered, "1 passed | 1 not passed | 2 waiting", "Needing a person: 1", "[Approve: approve quality", "!payroll")
		lin.Send("status LOANS", chat.Answered, "loans · 2000-01-01")
		lin.Send("status qual", chat.Answered, "Next slot 2000-01-02 01:00", "/runs/")
		lin.Send("status quality --date yesterday", chat.NotFound, "no run for 1999-12-31")
		lin.Send("status quality --attempt 2", chat.NotFound, "no attempt 2")
		lin.Send("history model", chat.Answered, "History of model", "waiting")
		lin.Send("why loader", chat.Answered, "✅ loader")
		lin.Send("lineage model", chat.Answered, "↑1 quality (job, not passed)", "↓1 report")
		lin.Send("lineage payroll", chat.NotFound)
		lin.Send("health", chat.Answered, "50% healthy", "dw.ods.orders", "!dw.pay")
		lin.Send("health ods.orders", chat.Answered, "No load since yesterday", "model", "!payroll")
		lin.Send("health ordres", chat.NotFound, "did you mean orders?")
		lin.Send("digest loans 7d", chat.Answered, "loans · ")
		lin.Send("digest hr", chat.Invalid, "neither a project")
		lin.Send("details quality", chat.Answered, "on their way")
		lin.Send("details loader", chat.Answered, "has no files")
		lin.Send("help", chat.Answered, "approve JOB [REASON]")
		lin.Send("help 放行", chat.Answered, "only with a grant", "--preview")
		lin.Send("whoami", chat.Answered, "You are lin", "Granted approve, reject, rerun, ack, audit in loans")
		lin.Send("login", chat.Answered, "/login?code=")
		lin.In("loans").Send("login", chat.Conflict, "!code=")
		r.As("stranger").Send("login", chat.Forbidden)
		r.As("stranger").Send("whoami", chat.Answered, "USTRANGER")
		r.As("zhao").Send("why payroll", chat.Answered, "a job that you may not view", "!quality", "![")

		lin.Request.Language = locale.Chinese
		lin.Send("状态", chat.Answered, "待处理：1", "[放行: ")
	})
}

func TestStatusOfATableListsItsJobsAndItsHealth(t *testing.T) {
	botrig.Run(t, night+"  export: {toy: passed, writes: [dw.ads.daily]}", func(r *botrig.Rig) {
		lin := r.As("lin")
		for _, name := range []string{"dw.ods.orders", "ods.orders", "orders"} {
			lin.Send("status "+name, chat.Answered, "Table dw.ods.orders", "Watched: ", "No load since yesterday",
				"❌ quality (checks it) · 2000-01-01: not passed", "✅ loader (writes it)", "⏳ model (reads it)",
				"1 job or table that you may not view here", "!payroll", "!report", "[Health: health dw.ods.orders]")
		}
		lin.Send("status ods.orders --date yesterday", chat.Answered, "quality (checks it): no run")
		lin.Send("status ads.daily", chat.Answered, "not watched", "export (writes it)")
		lin.Send("status ods.rates", chat.Answered, "No job is known")
		lin.Send("status pay.orders", chat.NotFound)
		r.As("zhao").Send("status ads.daily", chat.NotFound)

		mei := r.As("mei")
		mei.Tap(mei.Send("status orders", chat.Invalid, "matches 2 tables"), "dw.pay.orders", chat.Answered, "Table dw.pay.orders")
		mei.In("loans").Send("status orders", chat.Answered, "Table dw.ods.orders", "!payroll")
	})
}

func TestLongAnswersComeInPages(t *testing.T) {
	var many strings.Builder
	for i := range 25 {
		fmt.Fprintf(&many, "  job%02d: {toy: passed}\n", i)
	}
	botrig.Run(t, many.String(), func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Tap(lin.Send("status", chat.Answered, "Page 1 of 2 (25 in all)"), "Next page", chat.Answered, "Page 2 of 2", "!Next page")
		lin.Send("status --page 3", chat.Invalid, "the last is 2")
		for _, label := range []string{"next page", "下一页"} {
			lin.Send("status", chat.Answered)
			lin.Send(label, chat.Answered, "Page 2 of 2")
		}
	})
}

func TestStatusNamesBadValuesOnlyInAGroupThatGetsTheBadRows(t *testing.T) {
	botrig.Run(t, `
  quality: {toy: not_passed, notify: [managers]}`, func(r *botrig.Rig) {
		mei := r.As("mei")
		mei.Send("status quality", chat.Answered, botrig.BadValue)
		mei.In("loans").Send("status quality", chat.Answered, botrig.BadValue)
		mei.In("managers").Send("status quality", chat.Answered, "amount has a duplicate", "!"+botrig.BadValue)
	})
}

func TestStatusCountsTheRunsThatWaitForApprovalToStart(t *testing.T) {
	botrig.Run(t, `
  signed: {toy: passed, approval: true}
  marker: {toy: waiting}
  salary: {toy: passed, approval: true, project: hr}`, func(r *botrig.Rig) {
		r.As("lin").Send("status", chat.Answered, "2 waiting", "Waiting for approval to start: signed", "!salary")
	})
}
