//go:build bench

package features

import (
	"fmt"
	"slices"
)

// user gives commands in one way.
type user struct {
	*team
	way
}

func code(text string) string { return "`" + text + "`" }

// ask checks an answer, and does not time it.
func (u user) ask(text, want string) answer {
	u.b.Helper()
	a := u.say(text)
	u.expect(u.name+": "+text, a.text, want)
	return a
}

// floor is the first row of a way's table, whichever part comes first.
func (u user) floor() { u.read("`whoami`", "whoami", "You are (person|admin)") }

func (u user) read(row, text, want string) {
	u.repeat(u.name, row, readSamples, func() { u.ask(text, want) })
}

func reads(u user) {
	u.floor()
	below := u.wide + 1 + u.deep
	for _, r := range [][3]string{
		{"`help`", "help", "backfill"},
		{"`login`", "login", "signs .* in"},
		{"`status`", "status", fmt.Sprintf(`\b%d waiting.*Needing a person: %d\b`, below, u.flaky+1)},
		{"`status` of the huge project", "status core", fmt.Sprintf(`\b1 not passed . %d waiting`, below)},
		{"`status JOB`", "status gather", "waiting for wide"},
		{"`status` of a mistyped job", "status gahter", "did you mean gather"},
		{"`history`", "history ingest0 --page 3", "History of ingest0.*passed"},
		{"`why`, through the chain and the fan", "why " + u.lastDeep(), fmt.Sprintf(`hub .*not passed.*also waits for: %d\b`, u.wide-1)},
		{"`lineage JOB`", "lineage gather", fmt.Sprintf(`Downstream: 0 tables, %d jobs`, u.deep)},
		{"`lineage TABLE`", "lineage public.t0", "Downstream: .*hub"},
		{"`health`", "health", fmt.Sprintf(`\b%d unhealthy . %d healthy`, u.lateTables(), u.tables-u.lateTables())},
		{"`health TABLE`", "health t0", "is late.*Impact"},
		{"`digest`", "digest", fmt.Sprintf(`Pass rate.*Open: %d\b`, u.flaky+1)},
		{"`digest 7d`", "digest 7d", fmt.Sprintf(`Pass rate.*Open: %d\b`, u.flaky+1)},
		{"`audit`", "audit", "Audit log.*done"},
		{"`audit JOB`", "audit hub", "is rerunning hub"},
	} {
		u.read(r[0], r[1], r[2])
	}
}

// change times something that is done once.
func (u user) change(row string, do func()) {
	w := u.stopwatch()
	do()
	u.record(u.name, row, w.readSettled())
}

func (u user) command(row, text, want string) (a answer) {
	u.change(code(row), func() { a = u.ask(text, want) })
	return a
}

func (u user) tap(row string, on answer, label, want string) {
	u.change(row, func() { u.expect(u.name+": "+label, on.tap(label), want) })
}

// changes leaves nothing more to decide than it found.
func changes(u user) {
	u.floor()
	failing := func(start func()) {
		ended := u.expectEnded(1, "not_passed")
		start()
		ended()
		u.settle()
	}
	for i := range changeSamples {
		failing(func() { u.command("run", "run orders", "started orders") })
		u.command("details", "details orders", "files (of attempt|are on)|GET these")
		u.command("ack JOB", "ack orders on it", "acknowledged orders")
		failing(func() { u.tap("Tap Rerun", u.ask("status orders", "amount"), "Rerun", "is rerunning orders") })
		u.command("approve", "approve orders known gap", "approved orders")
		failing(func() { u.command("rerun", "rerun orders", "is rerunning orders") })
		u.command("reject", "reject orders", "rejected orders")
		u.ask("run marker", "started marker")
		u.settle()
		u.command("cancel", "cancel marker", "cancelled marker")
		u.ask("reject marker", "rejected marker")
		u.command("pause", "pause gather", "paused gather")
		u.command("resume", "resume gather", "resumed gather; 1 run had")
		u.command("mute TABLE", "mute t0 2h", "muted lake.public.t0")
		u.command("unmute", "unmute", "unmuted lake.public.t0")
		key := fmt.Sprint("queue-", u.name, i)
		u.request("POST", "/api/v1/alerts", fmt.Sprintf(`{"title": "Queue is long", "key": %q}`, key), `"data"`)
		u.settle()
		u.command("ack ALERT", "ack "+key, "acknowledged A")
	}
}

// bulkActions times the commands that reach many runs: the preview, the tap that confirms
// it, and from that tap until the last run has ended.
func bulkActions(u user) {
	u.floor()
	back := -3 * slices.Index(wayNames, u.name) // days of its own, or its messages would queue behind the last way's
	for _, s := range []struct {
		row, text, done string
		runs            int
		state           string
	}{
		{"`rerun --failed`", "rerun --failed", "is rerunning", u.flaky + 1, "not_passed"},
		{"`rerun --downstream`", "rerun hub --downstream --date " + u.day(back-1), "is rerunning", u.wide + u.deep + 2, "passed"},
		{"`backfill --downstream`", fmt.Sprintf("backfill gather %s %s --downstream", u.day(back-3), u.day(back-2)), "started backfill", 2 * (u.deep + 1), "passed"},
	} {
		var preview answer
		u.repeat(u.name, s.row+": preview", changeSamples, func() { preview = u.ask(s.text, fmt.Sprintf(`\b%d runs\?`, s.runs)) })
		ended, w := u.expectEnded(s.runs, s.state), u.stopwatch()
		u.expect(u.name+": Confirm", preview.tap("Confirm"), s.done)
		u.record(u.name, s.row+": confirm", w.read())
		ended()
		u.record(u.name, s.row+": all run", w.readSettled())
	}
	u.tap("`watch off`: confirm", u.command("watch off", "watch off lake.public", fmt.Sprintf(`\b%d tables`, u.tables)), "Confirm", "stopped watching")
	u.command("watch on", "watch on lake.public", "started watching")
}
