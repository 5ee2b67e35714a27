//go:build linux

package campaign

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/e2e/harness"
)

// lin may do anything, sam owns every job, kim may approve for the first team, and eve may do nothing.
var everyone = []string{"lin", "sam", "kim", "eve"}

func may(who, verb string, k task) bool {
	return who == "lin" || who == "sam" && verb == "rerun" || who == "kim" && verb == "approve" && k.team() == 0
}

func slackID(who string) string { return "U0" + strings.ToUpper(who) + "00001" }
func botID(who string) string   { return "wo" + who }
func tokenOf(who string) string { return who + "-token" }

func writePeople(b *strings.Builder) {
	b.WriteString("grants: [{who: [lin], can: [all]}, {who: [kim], can: [approve], projects: [team0]}]\npeople:\n")
	for _, who := range everyone {
		fmt.Fprintf(b, "  %[1]s: {slack: %s, wecom: %[1]s, wecom_bot: %[3]s, token: %s}\n", who, slackID(who), botID(who), tokenOf(who))
	}
}

// intent is what a command asks for.
type intent struct {
	verb string
	task
	attempt int  // zero for whichever is the latest
	start   bool // it lets an approval job start
}

func (i intent) text() string {
	text := fmt.Sprintf("%s %s --date %s", i.verb, i.job(), i.date())
	if i.attempt > 0 {
		text += fmt.Sprint(" --attempt ", i.attempt)
	}
	if i.start {
		text += " --start"
	}
	return text
}

func asksToStart(k task, run harness.Run) bool {
	return k.step == shipping && run.State == "waiting" && strings.Contains(run.Reason, "approve its start")
}

func (w *world) troubled() []task {
	return w.tasks(func(k task, run harness.Run) bool {
		return w.counts(k) && (ended(run) && !released(run) || asksToStart(k, run))
	})
}

// remedy lets a run start, approves it, or fixes its data and reruns it.
func (w *world) remedy(k task) intent {
	run := w.runs[k].last()
	i := intent{"approve", k, run.Attempt, asksToStart(k, run)}
	if !i.start && w.IntN(3) > 0 {
		if i.verb = "rerun"; w.IntN(4) > 0 {
			w.fix(k, run.Attempt)
		}
	}
	return i
}

func (w *world) someone(i intent, allowed bool) string {
	return pick(w, slices.DeleteFunc(slices.Clone(everyone), func(who string) bool { return may(who, i.verb, i.task) != allowed }))
}

// plan decides what people do in the next round. Some failures are left alone until their buttons
// have arrived.
func (w *world) plan() {
	for _, k := range w.troubled() {
		if w.IntN(2) == 0 && !w.offered(k) {
			continue
		}
		i := w.remedy(k)
		if w.ask(w.someone(i, true), i); w.IntN(3) == 0 {
			w.ask(w.someone(i, true), i) // two at once
		}
		if w.IntN(3) == 0 {
			w.ask(w.someone(i, false), i)
		}
	}
	// Without --attempt, only the command's receipt stops a second delivery from acting again.
	for _, s := range []step{waiting, checking, pick(w, []step{loading, triggering})} {
		if passed := w.passed(s); len(passed) > 0 {
			w.ask("sam", intent{verb: "rerun", task: pick(w, passed)})
		}
	}
	for range min(len(w.buttons), 4) { // most are stale
		if b := pick(w, w.buttons); b.day >= w.oldestDay() {
			w.tap(pick(w, everyone), b)
		}
	}
	if known := w.tasks(func(_ task, run harness.Run) bool { return run.Attempt > 1 }); len(known) > 0 {
		k := pick(w, known)
		w.ask(pick(w, everyone), intent{verb: pick(w, []string{"rerun", "approve"}), task: k, attempt: 1 + w.IntN(len(w.runs[k])-1)})
	}
	w.raise(w.IntN(teams()))
}

func (w *world) mendAll() {
	for _, k := range w.troubled() {
		w.ask("lin", w.remedy(k))
	}
	w.release()
}

func (w *world) offered(k task) bool {
	return slices.ContainsFunc(w.buttons, func(b button) bool { return b.task == k && b.attempt == len(w.runs[k]) })
}

// ask usually taps a button for the command, if one has arrived. Otherwise it sends the command in
// some other way.
func (w *world) ask(who string, i intent) {
	buttons := slices.DeleteFunc(slices.Clone(w.buttons), func(b button) bool { return b.intent != i })
	if len(buttons) > 0 && w.IntN(4) > 0 {
		w.tap(who, pick(w, buttons))
		return
	}
	text := i.text()
	if i.verb == "approve" {
		text += " " + hostile
	}
	w.enlist(&command{auditKey: auditKey{who: who, intent: i}}, pick(w, typedWays), text)
}

func (w *world) tap(who string, b button) {
	w.enlist(&command{auditKey: auditKey{who: who, intent: b.intent}}, b.way, "")
}
