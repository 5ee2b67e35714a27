//go:build linux

package campaign

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/e2e/harness"
)

// auditKey identifies a command in the audit log.
type auditKey struct {
	who, platform string
	intent
}

func (d auditKey) String() string { return fmt.Sprintf("%s (%s): %s", d.who, d.platform, d.text()) }

// ledger compares what people did with the audit log.
type ledger struct {
	issued, logged map[auditKey]int
	done           map[task][]auditKey // those that were not refused, oldest first
	bookmarks      int
}

func newLedger() ledger {
	return ledger{issued: map[auditKey]int{}, logged: map[auditKey]int{}, done: map[task][]auditKey{}}
}

func (w *world) missing(c *command) bool { return w.logged[c.auditKey] < w.issued[c.auditKey] }

var (
	auditLine    = regexp.MustCompile(`^\W*\S+ \S+ (\w+) \((\w+)\): (.*) → (done|refused) · (.*)`)
	commandForm  = regexp.MustCompile(`^(rerun|approve) (` + jobPattern + `)\b.*--date (\S+)`)
	attemptFlag  = regexp.MustCompile(`--attempt (\d+)`)
	wantOfARight = regexp.MustCompile(`You lack|may view|reports to this chat|There is no job`)
)

func intentOf(text string) (i intent, ok bool) {
	m := commandForm.FindStringSubmatch(text)
	if m == nil {
		return i, false
	}
	i.verb, i.start = m[1], strings.Contains(text, "--start")
	i.task, ok = taskOf(m[2], m[3])
	if flag := attemptFlag.FindStringSubmatch(text); flag != nil {
		i.attempt, _ = strconv.Atoi(flag[1]) // it is digits
	}
	return i, ok
}

// readAudit reads the entries that are new since its last call. It marks both ends with refused
// commands of its own. A command that arrives meanwhile shifts the pages, and then it reads them
// again.
func (w *world) readAudit() {
	mark := func(n int) string { return fmt.Sprintf("cancel bookmark_%d ", n) }
	w.bookmarks++
	w.Do(mark(w.bookmarks))
	lines, first := w.auditBetween(mark(w.bookmarks), mark(w.bookmarks-1))
	for again := w.MustDo("audit").Text; again != first; again = w.MustDo("audit").Text {
		lines, first = w.auditBetween(mark(w.bookmarks), mark(w.bookmarks-1))
	}
	for _, line := range slices.Backward(lines) {
		if m := auditLine.FindStringSubmatch(line); m != nil && slices.Contains(everyone, m[1]) {
			w.enter(line, m[1], m[2], m[3], m[4] == "done", m[5])
		}
	}
}

func (w *world) auditBetween(newer, older string) (lines []string, firstPage string) {
	reached := false
	for next := "audit"; next != ""; {
		page := w.MustDo(next)
		if next == "audit" {
			firstPage = page.Text
		}
		for line := range strings.Lines(page.Text) {
			if strings.Contains(line, older) {
				return lines, firstPage
			} else if reached = reached || strings.Contains(line, newer); reached {
				lines = append(lines, line)
			}
		}
		next = page.Button("Next page")
	}
	if w.bookmarks > 1 {
		w.fail("the audit log has lost %q", older)
	}
	return lines, firstPage
}

// enter checks an entry against promises 1 and 6.
func (w *world) enter(line, who, platform, text string, done bool, result string) {
	i, _ := intentOf(text)
	d := auditKey{who, platform, i}
	if w.logged[d]++; w.logged[d] > w.issued[d] {
		w.fail("given %d times, and logged once more: %s", w.issued[d], line)
	}
	switch allowed := may(who, i.verb, i.task); {
	case done && !allowed, !done && allowed == wantOfARight.MatchString(result):
		w.fail("%s has the right: %v, but: %s", who, allowed, line)
	case done:
		w.done[i.task] = append(w.done[i.task], d)
		w.figures.outcomes["carried out"]++
	case allowed:
		w.figures.outcomes["refused as stale or needless"]++
	default:
		w.figures.outcomes["refused for want of a right"]++
	}
}

// checkEffects replays what the audit log says was done: each run must show exactly that.
func (w *world) checkEffects() {
	for _, k := range w.fresh {
		run := w.runs[k]
		approvers, cleared := []string{""}, []bool{false} // by attempt
		for _, d := range w.done[k] {
			switch last := len(approvers) - 1; {
			case d.attempt != 0 && d.attempt != last+1, d.start && cleared[last], d.verb == "approve" && approvers[last] != "":
				w.fail("%+v was carried out though it was stale, among %+v", d, w.done[k])
			case d.verb == "rerun":
				approvers, cleared = append(approvers, ""), append(cleared, false)
			case d.start:
				cleared[last] = true
			default:
				approvers[last] = d.who
			}
		}
		if !slices.EqualFunc(run, approvers, func(a harness.Run, who string) bool { return a.ApprovedBy == who }) {
			w.fail("%+v does not show what was done: %+v", run, w.done[k])
		}
		for i, a := range run {
			if k.step == shipping && (started(a) && !cleared[i] || asksToStart(k, a) && cleared[i]) {
				w.fail("%+v does not agree with the approvals in %+v", a, w.done[k])
			}
		}
	}
}
