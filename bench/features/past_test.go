//go:build bench

package features

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/storage"
)

const (
	historyDays = 15
	auditPerJob = 10
	// One watched table in lateEvery has stopped loading.
	lateEvery = 10
)

// storePast writes what the team's service would have stored by now.
func (t *team) storePast() {
	store, err := storage.Open(filepath.Join(t.Dir, "data"), t.now.Location())
	t.must(err)
	defer store.Close()
	random, id := rand.New(rand.NewPCG(*seed, 2)), jobs.RunID(0)
	for age := historyDays; age >= 0; age-- {
		var day jobs.Change
		for _, j := range t.jobs {
			for _, slot := range j.slots(jobs.DayStart(t.now, -age), t.now) {
				id++
				day.Runs = append(day.Runs, j.run(id, slot, age == 0, random))
			}
		}
		t.must(store.Commit([]jobs.Change{day}))
	}
	t.must(store.Commit([]jobs.Change{{Audit: t.audit(random)}}))
	t.must(store.Commit([]jobs.Change{t.watched()}))
}

func (j job) slots(day, now time.Time) (slots []time.Time) {
	for hour := range 24 {
		slot := day.Add(time.Duration(hour*60+j.minute) * time.Minute)
		if !j.unscheduled && (j.hourly || hour == j.hour) && !slot.After(now) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// run has one check in fifty of earlier days fail, and be approved.
func (j job) run(id jobs.RunID, slot time.Time, today bool, random *rand.Rand) jobs.Run {
	run := jobs.Run{ID: id, Job: j.name, Project: j.project, Slot: slot, Attempt: 1, State: jobs.Waiting, Created: slot}
	if today && j.blocked {
		return run
	}
	run.State, run.Started, run.Finished = jobs.Passed, slot, slot.Add(time.Minute)
	if !j.check {
		return run
	}
	run.Rules = slices.Repeat([]jobs.RuleResult{{Name: locale.Verbatim("id is unique"), Kind: "unique", Table: "t1", Target: "id", State: jobs.RulePass, Checked: tableRows}}, 4)
	if today && j.broken || !today && random.IntN(50) == 0 {
		run.State, run.Rules[0].State, run.Rules[0].Bad = jobs.NotPassed, jobs.RuleNotPass, 2
		if !today {
			run.Approved = &jobs.Decision{By: personName(0), At: run.Finished}
		}
	}
	return run
}

// audit has the entries of hub oldest, so that finding them takes the longest.
func (t *team) audit(random *rand.Rand) (entries []jobs.AuditEntry) {
	for i := range auditPerJob * len(t.jobs) {
		j := t.jobs[0]
		if i >= auditPerJob {
			j = t.jobs[1+random.IntN(len(t.jobs)-1)]
		}
		entries = append(entries, jobs.AuditEntry{
			At: t.now.Add(-time.Hour), Who: personName(0), Platform: chat.Slack, Command: "rerun " + j.name, Job: j.name, Project: j.project,
			Result: locale.New("cmd_action:rerun_done", "who", personName(0), "run", j.name, "attempt", 2),
		})
	}
	return entries
}

func (t *team) watched() jobs.Change {
	const schema = "lake.public"
	healthy, late := t.model(t.now), t.model(jobs.DayStart(t.now, 0))
	change := jobs.Change{SchemaStates: []jobs.SchemaState{{Name: schema, Checked: t.now}}}
	for i := range t.tables {
		record := watch.TableState{Model: healthy, Tally: watch.Tally{Rows: tableRows}, Seeded: true}
		if i%lateEvery == 0 {
			record.Model = late
		}
		change.TableStates = append(change.TableStates, record.Encode(jobs.TableKey{Schema: schema, Table: tableName(i)}))
	}
	return change
}

func (t *team) lateTables() int { return (t.tables + lateEvery - 1) / lateEvery }

// model has watched a load at 02:00 on each of 60 days, up to a time.
func (t *team) model(until time.Time) *anomaly.Model {
	model, rows := anomaly.New(t.now.Location()), int64(0)
	for at := jobs.DayStart(t.now, -60); at.Before(t.now); at = at.Add(10 * time.Minute) {
		if at.Hour() == 2 && at.Minute() == 0 && at.Before(until) {
			rows += 1000 + int64(at.Day())
		}
		model.Observe(anomaly.Observation{Time: at, Rows: rows})
	}
	model.Rebase(tableRows)
	return model
}

// raiseAlerts opens other systems' alerts, one for each ten jobs.
func (t *team) raiseAlerts() {
	const perRequest = 500
	for from := 0; from < t.size/10; from += perRequest {
		body := `{"version": "4", "alerts": [`
		for i := from; i < min(from+perRequest, t.size/10); i++ {
			body += fmt.Sprintf(`{"status": "firing", "fingerprint": "disk%d", "labels": {"alertname": "Disk full on host %[1]d"}},`, i)
		}
		t.request("POST", "/api/v1/alerts", body[:len(body)-1]+"]}", `"channels"`)
	}
}
