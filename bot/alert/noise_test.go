package alert_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

func TestTheSameFailureIsCountedWithADailyReminder(t *testing.T) {
	scenario(t, twoChats+`jobs: {probe: {toy: {}, schedule: "0 * * * *"}}`, func(r *rig) {
		r.set("probe", fails("boom"))
		r.until("12h30m")
		r.restart(time.Second)
		r.until("24h30m")
		r.expect("slack", "boom & 24 times")
		r.holds(r.ask("status probe"), "24 times")
		r.until("25h30m")
		r.expect("wecom", "boom", "boom & 次")
		r.set("probe", fails("another thing"))
		r.until("27h30m")
		r.set("probe", passes)
		r.until("31h")
		r.expect("wecom", "boom", "boom", "another thing", "✅ & 告警 27 次")
	})
}

func TestCountedRunsThatOthersWaitForAreNotForgotten(t *testing.T) {
	scenario(t, twoChats+`
jobs:
  hourly: {toy: {}, schedule: "0 * * * *"}
  below:  {toy: {}, after: [hourly]}`, func(r *rig) {
		r.set("hourly", fails("boom"))
		r.until("3h30m")
		r.do("approve hourly --date 2000-01-01T01:00")
		r.until("4h30m")
		r.set("hourly", passes)
		r.until("7h")
		r.expect("slack", "01:00", "Approved & Still open in this job: 2 runs", "04:00 & boom", "passes again & 3 runs & rerun hourly --failed")
	})
}

const escalating = `
channels: {chat: {threads: chat}, sms: {plain: sms}}
routes: [{to: [chat]}, {severity: critical, to: [sms], after: 15m}]
jobs:
  urgent: {toy: {}, schedule: "0 1 * * *", severity: critical, owners: [lin]}
  minor: {toy: {}, schedule: "0 2 * * *"}
`

func TestEscalationSurvivesARestartAndStopsOnAckOrPass(t *testing.T) {
	scenario(t, escalating, func(r *rig) {
		r.set("*", fails("boom"))
		r.until("1h5m")
		r.expect("chat", "Ack: ack urgent --date 2000-01-01 --attempt 1")
		r.restart(time.Minute)
		r.until("1h14m59s")
		r.expect("sms")
		r.until("5h")
		r.expect("sms", "urgent & Escalated & 15m")

		r.until("25h5m")
		r.as("guest", jobs.Origin{Chat: "chat"}, "ack urgent", chat.Forbidden)
		r.as("lin", jobs.Origin{Chat: "chat"}, "ack urgent --date 2000-01-02 --attempt 1", chat.Changed)
		r.as("lin", jobs.Origin{Chat: "chat"}, "ack urgent", chat.Conflict)
		r.do("rerun urgent --date 2000-01-02") // fails again, and stays acknowledged
		r.until("48h")
		r.expect("sms", "Escalated", "Acknowledged by lin")

		r.until("49h5m")
		r.set("urgent", passes)
		r.do("rerun urgent --date 2000-01-03")
		r.until("52h")
		for _, m := range r.in("sms")[1:] {
			r.holds(m.String(), "!Escalated")
		}
	})
}

func TestAMuteEndsByItselfAndSaysWhatItSuppressed(t *testing.T) {
	scenario(t, escalating, func(r *rig) {
		r.set("urgent", fails("boom"))
		for _, bad := range []string{"mute urgent", "mute urgent soon", "mute urgent 400d"} {
			r.as("lin", jobs.Origin{Chat: "chat"}, bad, chat.Invalid)
		}
		r.do("mute urgent 3 hours")
		r.until("2h")
		r.holds(r.ask("status urgent"), "Muted by mei")
		r.restart(time.Minute)
		r.until("3h")
		r.expect("sms")
		r.until("3h5m")
		r.expect("chat", "Muted by mei until 2000-01-01 03:00:30", "The mute has ended; it held back 1 message", "boom & Rerun:")
		r.expect("sms", "Escalated")

		r.as("mei", jobs.Origin{}, "unmute", chat.Conflict)
		r.do("静音 minor 30分钟")
		r.holds(r.do("unmute"), "unmuted minor")
	})
}

func TestAnOutageIsOneMessageWhoseButtonRerunsAll(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(300, `schedule: "0 1 * * *", owners: [lin]`)+`
  straggler: {toy: {}, schedule: "5 1 * * *", owners: [lin]}
  other:     {toy: {}, schedule: "0 1 * * *", owners: [lin]}`, func(r *rig) {
		r.set("*", sourceDown)
		r.set("other", after(time.Minute, fails("boom")))
		r.until("1h10m")
		outage := r.expect("slack", "Cannot reach dw: 300 runs failed & connection refused & 270 more & Owners: lin", "other")[0]
		r.set("*", passes)
		r.as("lin", jobs.Origin{Chat: "slack"}, outage.Message.Buttons[0].Command(), chat.Changed)
		r.until("5h")
		r.expect("slack", "Cannot reach", "other", "301 updates & 301 passed")
		r.holds(r.ask("status"), "301 passed | 1 failed")
	})
}

func TestLaterFailuresOfAnOutageWaitForTheGroupInterval(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(3, `schedule: "0 1 * * *"`)+`
  a:     {toy: {}, schedule: "5 1 * * *"}
  b:     {toy: {}, schedule: "9 1 * * *"}
  urgent: {toy: {}, schedule: "40 1 * * *", severity: critical}`, func(r *rig) {
		r.set("*", sourceDown)
		r.until("1h29m")
		r.expect("slack", "3 runs")
		r.until("1h40m10s")
		r.expect("slack", "3 runs", "2 runs & a 2000 & b 2000", "urgent")
	})
}

func TestANewOutageIsAnnouncedAtOnceInEveryChannel(t *testing.T) {
	scenario(t, `
channels: {a: {plain: a}, b: {plain: b}}
routes: [{projects: [a], to: [a]}, {projects: [default], to: [b]}]
jobs:
  healthy: {toy: {}, schedule: "5 1 * * *"}
  first:   {toy: {}, schedule: "8 1 * * *", project: a}
  second:  {toy: {}, schedule: "9 1 * * *"}
`+manyJobs(3, `schedule: "0 1 * * *"`), func(r *rig) {
		r.set("*", sourceDown)
		r.set("healthy", passes) // this ends the first outage
		r.until("1h10m")
		r.expect("b", "3 runs", "second")
	})
}

func TestAfterFiveAlertsInAMinuteTheRestMerge(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(8, `schedule: "0 1 * * *"`)+`  lone: {toy: {}, schedule: "5 1 * * *"}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.until("1h5m1s")
		r.expect("slack", "🔌 j", "🔌 j", "🔌 j", "🔌 j", "🔌 j", "3 alerts in one message & 3 failed & Rerun all: rerun --message M & Rerun j000", "lone")
	})
}

func TestADeadLetterIsShownAndSentAgain(t *testing.T) {
	scenario(t, pipeline, func(r *rig) {
		r.set("orders", breaks(jobs.RuleNotPass))
		r.fault("wecom", func(string) error { return errors.New("POST ?key=hunter2: timeout") })
		r.until("24h30m")
		r.set("orders", passes)
		r.expect("slack", "orders")
		r.holds(r.ask("status"), "!dead letter")
		r.do("mute mart 1s")
		r.until("25h10m")
		r.holds(transcript(r.in("slack")), "A message to wecom could not be delivered & timeout & resend wecom & !hunter2")
		r.holds(r.ask("status"), "Not delivered to wecom: 1 dead letter & !hunter2")
		r.restart(time.Minute)
		r.fault("wecom", nil)
		r.as("lin", jobs.Origin{Chat: "slack"}, "resend wecom", chat.Forbidden)
		r.do("resend wecom")
		r.holds(transcript(r.in("wecom")), "异常 7 / 共 200")
		r.holds(r.ask("status"), "!dead letter")
		r.as("mei", jobs.Origin{}, "resend", chat.Conflict)
	})
}

func TestAnotherSystemsAlertIsRoutedCountedAndResolved(t *testing.T) {
	scenario(t, escalating, func(r *rig) {
		disk := jobs.Alert{Key: "disk-1", Project: "infra", Severity: jobs.Warning, Title: "Disk full", Text: "91%\r\nof /data, hunter2"}
		r.raise(disk, disk)
		r.wait(time.Hour)
		r.expect("chat", "⚠️ Disk full\n91%\nof /data & !hunter2 & "+disk.Name())
		r.holds(r.ask("status"), "Disk full")
		disk.Severity = jobs.Critical
		r.raise(disk)
		r.wait(time.Hour)
		r.expect("sms", "Disk full & Escalated")
		disk.Resolved, disk.Severity = true, jobs.Warning
		r.raise(disk, disk)
		r.wait(time.Minute)
		r.expect("chat", "warning", "critical & Ack: ack "+disk.Name(), "✅ Disk full & Resolved & critical")

		r.raise(jobs.Alert{Key: "cpu", Project: "infra", Severity: jobs.Critical, Title: "CPU"})
		r.do("ack cpu") // before the alert has been handled
		r.wait(time.Hour)
		r.expect("sms", "Escalated", "Resolved")
	})
}

func TestRunsAskedForOneByOneMergeButEachRerunGetsItsButtons(t *testing.T) {
	scenario(t, twoChats+"jobs:\n"+manyJobs(200, "owners: [lin]"), func(r *rig) {
		r.set("*", fails("boom"))
		send := func(text string, pause time.Duration) {
			if reply, err := r.commands.Handle(r.t.Context(), chat.Request{Origin: jobs.Origin{Platform: chat.API}, User: "lin", Text: text}); err != nil || reply.Result != chat.Changed {
				r.t.Fatal(reply, err)
			}
			r.wait(pause)
		}
		for i := range 200 {
			send(fmt.Sprintf("run j%04d", i), 50*time.Millisecond)
		}
		r.wait(time.Minute)
		flood := len(r.in("wecom"))
		for range 7 {
			send("rerun j0000", 2*time.Second)
		}
		if got := r.in("wecom"); flood > 2 || len(got) != flood+7 || !strings.Contains(got[len(got)-1].String(), "--attempt 8") {
			t.Errorf("got:\n%s", transcript(got))
		}
	})
}

func TestAnAlertThatReachesNobodyIsADeadLetter(t *testing.T) {
	scenario(t, `
channels: {chat: {plain: chat}, owners: {plain: owners}}
routes: [{projects: [default], to: [chat, owners]}, {severity: critical, to: [owners], after: 15m}, {projects: [lonely], to: [owners]}]
jobs:
  heard:  {toy: {}, schedule: "0 1 * * *"}
  owned:  {toy: {}, schedule: "0 1 * * *", project: lonely, owners: [lin]}
  urgent:  {toy: {}, schedule: "0 2 * * *", severity: critical}
  lonely: {toy: {}, schedule: "0 3 * * *", project: lonely}`, func(r *rig) {
		r.set("*", fails("boom"))
		r.until("2h10m")
		r.holds(r.ask("status"), "!dead letter")
		r.until("4h")
		r.expect("owners", "owned")
		r.expect("chat", "heard", "urgent", "A message to owners could not be delivered & has none")
		r.holds(r.ask("status"), "2 dead letters")
	})
}

func TestAnAlertThatComesAfterItsEndSaysSo(t *testing.T) {
	scenario(t, escalating, func(r *rig) {
		disk := jobs.Alert{Key: "disk", Project: "infra", Severity: jobs.Warning, Title: "Disk full"}
		r.fault("chat", func(string) error { return chat.Permanent("no such channel") })
		r.raise(disk)
		r.wait(time.Minute)
		r.fault("chat", nil)
		disk.Resolved = true
		r.raise(disk)
		r.do("resend")
		r.expect("chat", "Resolved", "✅ Disk full & since been resolved")
	})
}
