package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/storage"
)

func TestAnEventThatPanicsCostsNoOtherMessage(t *testing.T) {
	scenario(t, `
channels: {chat: {plain: chat}}
jobs: {orders: {toy: {}, schedule: "0 1 * * *"}}`, func(r *rig) {
		_, _, err := r.commands.Engine.Do(r.t.Context(), "", func(state *flow.State) engine.Result {
			state.Emit(jobs.Event{Kind: jobs.EventAlert, Subject: jobs.JobSubject{Job: "orders"}}) // its subject has the wrong type
			return engine.Result{}
		})
		if err != nil {
			r.t.Fatal(err)
		}
		r.set("orders", fails("boom"))
		r.until("2h")
		r.expect("chat", "internal error", "orders & boom")
	})
}

func TestAReminderThatPanicsCostsNoOtherMessage(t *testing.T) {
	scenario(t, `
channels: {chat: {plain: chat}}
jobs: {orders: {toy: {}, schedule: "0 1 * * *"}}`, func(r *rig) {
		r.stop()
		store, err := storage.Open(r.dir, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		table := jobs.Event{Kind: jobs.EventTable, Subject: jobs.TableSubject{Table: "dw.ods.sales", Schema: "dw.ods"}}
		due := alert.Incident{
			Key: table.Subject.IncidentKey(), Updated: time.Now(), Incident: jobs.Incident[alert.Problem]{Problems: []alert.Problem{{Event: table}}},
			Streak: alert.Streak{Suppressed: 1, NotifiedAt: time.Now().Add(-48 * time.Hour)},
		}
		if err := store.CommitAlerts(alert.Change{Incidents: []alert.Incident{due}}); err != nil {
			t.Fatal(err)
		}
		store.Close()
		r.watched = func() *watch.Board { panic("a bug in the board") }
		r.start()
		r.set("orders", fails("boom"))
		r.until("2h")
		r.expect("chat", "internal error", "orders & boom")
	})
}

func TestABackfillThatPanicsCostsNoOtherMessage(t *testing.T) {
	scenario(t, `
channels: {chat: {plain: chat}}
jobs:
  orders: {toy: {}, schedule: "0 1 * * *"}
  slow:   {toy: {}, schedule: "0 23 * * *"}`, func(r *rig) {
		r.set("slow", after(10*time.Hour, passes))
		r.do("backfill slow 1999-12-01 1999-12-02 --yes")
		r.stop()
		r.backfillsPanic = true
		r.start()
		r.set("orders", fails("boom"))
		r.until("2h")
		r.expect("chat", "B1", "internal error", "orders & boom")
	})
}

const twoTeams = `
channels: {shared: {plain: shared}, shop: {plain: shop}, payroll: {plain: payroll}}
routes:
  - {projects: [shop], to: [shop, shared]}
  - {projects: [hr], to: [payroll, shared]}
defaults: {project: shop}
jobs:
  orders: {toy: {}, schedule: "0 1 * * *"}
  wages:  {toy: {}, schedule: "0 1 * * *", project: hr}`

func TestADeadLettersChannelIsNotNamedToAnotherProject(t *testing.T) {
	scenario(t, twoTeams, func(r *rig) {
		r.fault("payroll", func(string) error { return chat.Permanent("revoked") })
		r.set("wages", fails("boom"))
		r.until("2h")
		r.holds(transcript(r.in("shared")), "A message to payroll could not be delivered & revoked")
		r.holds(transcript(r.in("shop")), "could not be delivered & !payroll & !revoked")
	})
}

func TestResendSplitsAMergedLetterByProject(t *testing.T) {
	config := twoTeams
	for i := range 20 {
		config += fmt.Sprintf("\n  j%d: {toy: {}, schedule: \"0 1 * * *\", project: %s}", i, []string{"shop", "hr"}[i%2])
	}
	scenario(t, config, func(r *rig) {
		r.text = strings.Replace(r.text, "can: all}", "can: all}, {who: [lin], can: [resend], projects: [shop]}", 1)
		r.restart(0)
		r.fault("shared", func(string) error { return chat.Permanent("revoked") })
		r.set("*", fails("boom"))
		r.until("2h")
		// deadItems counts the items of each project, and the letters that have both.
		deadItems := func() (byProject map[string]int, mixed int) {
			dead, err := r.commands.Store.DeadLetters()
			if err != nil {
				r.t.Fatal(err)
			}
			byProject = map[string]int{}
			for _, letter := range dead {
				projects := map[string]bool{}
				for _, item := range letter.Items {
					project := r.commands.Setup().Graph.Job(item.Event.Job()).Project
					projects[project] = true
					byProject[project]++
				}
				mixed += len(projects) - 1
			}
			return byProject, mixed
		}
		if items, mixed := deadItems(); mixed == 0 || items["shop"] != 11 || items["hr"] != 11 {
			r.t.Fatalf("the dead letters hold %v, and %d are of both projects", items, mixed)
		}
		r.fault("shared", nil)
		r.as("lin", jobs.Origin{}, "resend shared", chat.Changed)
		r.wait(2 * time.Minute)
		if items, _ := deadItems(); items["shop"] != 0 || items["hr"] != 11 {
			r.t.Errorf("after lin's resend, the dead letters hold %v", items)
		}
		r.holds(transcript(r.in("shared")), "j18 & !wages & !j19")
		r.as("lin", jobs.Origin{}, "resend shared", chat.Conflict)
		r.do("resend shared")
		r.wait(2 * time.Minute)
		r.holds(transcript(r.in("shared")), "wages & j19")
		r.holds(r.ask("status"), "!dead letter")
	})
}
