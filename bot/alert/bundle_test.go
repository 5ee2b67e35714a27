package alert_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

func (m message) command(label string) string {
	return m.Message.Buttons[slices.IndexFunc(m.Message.Buttons, func(b chat.Button) bool { return b.Label().In(m.Message.Language) == label })].Command()
}

var inChat = jobs.Origin{Chat: "chat"}

func TestOneTapRerunsJustWhatAMergedMessageLists(t *testing.T) {
	scenario(t, "channels: {chat: {plain: chat}}\njobs:\n"+manyJobs(20, `schedule: "0 2 1 1 *", owners: [lin]`)+`
  earlier: {toy: {}, schedule: "0 1 1 1 *", owners: [lin]}
  others:  {toy: {}, schedule: "0 2 1 1 *"}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.until("3h")
		tap := r.expect("chat", "earlier", "21 alerts & !Ack")[1].command("Rerun all")
		r.do("rerun j0000") // fails again, and is then no longer the attempt that was listed
		r.restart(time.Second)
		r.as("guest", inChat, tap, chat.Forbidden)
		r.set("*", passes)
		r.holds(r.as("lin", inChat, tap, chat.Changed), "rerunning 19 runs & 1 run is not rerun")
		r.holds(r.ask("status"), "19 passed | 3 failed")
		r.as("lin", inChat, tap, chat.Forbidden)
		r.holds(r.as("mei", inChat, tap, chat.Changed), "rerunning 1 run")
		r.holds(r.as("mei", inChat, tap, chat.Conflict), "Nothing was done")
		r.as("mei", inChat, "rerun --message M999 --yes", chat.NotFound)
		r.as("mei", inChat, "ack --message soon", chat.Invalid)
	})
}

func TestOneTapStopsTheEscalationOfAllThatAMessageLists(t *testing.T) {
	scenario(t, `
channels: {chat: {threads: chat}, sms: {plain: sms}}
routes: [{to: [chat]}, {to: [sms], after: 15m}]
jobs:
  slow: {toy: {}, schedule: "0 3 * * *"}
  a:    {toy: {}, after: [slow], due: "04:00", owners: [lin]}
  b:    {toy: {}, after: [slow], due: "04:00", owners: [lin]}
`+manyJobs(20, `schedule: "0 1 * * *", owners: [lin]`), func(r *rig) {
		r.set("*", fails("boom"))
		r.set("slow", after(2*time.Hour, passes))
		r.set("a", passes)
		r.set("b", passes)
		r.until("1h")
		disk := jobs.Alert{Key: "disk", Project: "infra", Severity: jobs.Warning, Title: "Disk full"}
		r.raise(disk)
		r.until("1h5m")
		tap := r.expect("chat", "21 alerts")[0].command("Ack all")
		r.as("guest", inChat, tap, chat.Forbidden)
		r.holds(r.as("lin", inChat, tap, chat.Changed), "acknowledged 20 alerts & lack the right: 1 & → rerun --message M")
		r.holds(r.as("mei", inChat, tap, chat.Changed), "acknowledged 1 alert")
		r.holds(r.ask("audit"), "lin (slack): ack --message & (20 in all) & mei (slack): ack --message & (1 in all)")
		r.as("mei", inChat, tap, chat.Conflict)
		r.holds(r.in("chat")[0].String(), "!Ack all & Rerun all")

		r.until("4h5m")
		late := r.in("chat")[len(r.in("chat"))-1]
		r.holds(r.as("lin", inChat, late.command("Ack all"), chat.Changed), "acknowledged 2 alerts")
		r.until("24h")
		r.expect("sms")

		// The next day's problem is not what the old button was for.
		r.until("25h5m")
		r.raise(disk)
		r.wait(time.Minute)
		r.as("mei", inChat, tap, chat.Conflict)
		r.until("26h")
		r.holds(fmt.Sprint(r.in("sms")), "20 alerts & Disk full")
	})
}
