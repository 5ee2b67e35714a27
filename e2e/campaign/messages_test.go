//go:build linux

package campaign

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

// mention is a message, or a line of a merged one, about a run.
type mention struct {
	about int // the attempt whose summary it is, or one of these:
	at    time.Time
}

func (m mention) String() string { return fmt.Sprint(m.about, " at ", m.at.Format(time.StampMilli)) }

const (
	aDecision = -1
	anOutage  = -2 // its line names no attempt
)

var (
	summaryForm  = regexp.MustCompile(`(` + jobPattern + `) (\S+) try (\d+) ([a-z]+(?:_passed)?)`)
	decisionForm = regexp.MustCompile(`(` + jobPattern + `) · (\S+) \S+ \(bizdate \S+\)\W+Approved (?:to start )?by`)
	outageForm   = regexp.MustCompile(`(?m)^\W*(` + jobPattern + `) (\d{4}-\d\d-\d\d): `)
	alertForm    = regexp.MustCompile(`\bprobe (\d+)`)
	mergedForm   = regexp.MustCompile(`\d+ (?:alerts|updates) in one message`)
)

// checkPosts checks the messages so far against those parts of promise 4 that can be judged before
// the end.
func (w *world) checkPosts(texts []message) {
	type topic struct {
		*inbox
		task
	}
	touched := map[topic]bool{}
	for _, m := range texts {
		found := 0
		record := func(job, date string, about int) task {
			k, _ := taskOf(job, date)
			if k.team() != m.in.team || w.runs[k] == nil {
				w.fail("%s was notified of %s: %s", m.in.name, k, m.text)
			}
			m.in.mentions[k], touched[topic{m.in, k}] = append(m.in.mentions[k], mention{about, m.at}), true
			found++
			return k
		}
		if m.in.team == noTeam {
			w.hearOfTables(m)
			continue
		}
		for _, f := range summaryForm.FindAllStringSubmatch(m.text, -1) {
			number, _ := strconv.Atoi(f[3]) // it is digits
			w.checkSummary(m, record(f[1], f[2], number), number, f[4])
		}
		for _, f := range decisionForm.FindAllStringSubmatch(m.text, -1) {
			record(f[1], f[2], aDecision)
		}
		for _, f := range outageForm.FindAllStringSubmatch(m.text, -1) {
			record(f[1], f[2], anOutage)
		}
		if found += w.hearAlerts(m); found > 0 {
			w.figures.messages[m.in.platform]++
			w.figures.notifications[m.in.platform] += found
		}
	}
	for t := range touched {
		if w.checkRepeats(t.inbox, t.task); t.inbox != w.archive {
			w.checkOrder(t.inbox, t.task)
		}
	}
}

// checkSummary fails on a message about a verdict that is not stored, and records that a file
// should follow.
func (w *world) checkSummary(m message, k task, number int, state string) {
	// An approval request is worded from the run's state at the time of sending.
	if number > len(w.runs[k]) || k.step != shipping && w.runs[k][number-1].State != state {
		w.fail("%s was told %q of %+v", m.in.name, m.text, w.runs[k])
	}
	rules := w.runs[k][number-1].Rules
	if len(rules) > 0 && rules[0].File != "" && !mergedForm.MatchString(m.text) && len(timesOf(m.in.mentions[k], number)) == 1 {
		m.in.owes++
	}
}

func timesOf(mentions []mention, about int) (times []time.Time) {
	for _, m := range mentions {
		if m.about == about {
			times = append(times, m.at)
		}
	}
	return times
}

// couldNot reports whether an attempt may be reported in an outage's message, in place of its own.
func couldNot(run harness.Run) bool { return run.State == "failed" || run.State == "interrupted" }

// summariesOf returns how many summaries one attempt gets. A job that needs approval asks first.
func summariesOf(k task) int {
	if k.step == shipping {
		return 2
	}
	return 1
}

func (w *world) decisionsOf(k task, upTo int) (n int) {
	for _, d := range w.done[k] {
		if d.verb == "approve" && d.attempt <= upTo {
			n++
		}
	}
	return n
}

// checkRepeats fails if a run was reported more often than expected, with no fault to explain it.
func (w *world) checkRepeats(in *inbox, k task) {
	mentions, run := in.mentions[k], w.runs[k]
	outages, mayBe := timesOf(mentions, anOutage), 0
	for _, a := range run {
		times := timesOf(mentions, a.Attempt)
		if couldNot(a) {
			outages, mayBe = append(outages, times...), mayBe+summariesOf(k)
		} else {
			w.allow(in, fmt.Sprint(k, " attempt ", a.Attempt), times, summariesOf(k))
		}
	}
	w.allow(in, fmt.Sprint(k, " could not run"), outages, mayBe)
	w.allow(in, fmt.Sprint(k, " was approved"), timesOf(mentions, aDecision), w.decisionsOf(k, len(run)))
}

// checkOrder fails if a message about a run came before one that should precede it.
func (w *world) checkOrder(in *inbox, k task) {
	mentions, run, furthest := in.mentions[k], w.runs[k], 0
	for i, m := range mentions {
		before := mentions[:i]
		var lacks []string
		switch {
		case m.about == aDecision && k.step != shipping && len(timesOf(before, aDecision)) == 0:
			lacks = w.lacking(k, before, run[:slices.IndexFunc(run, approved)+1], 0)
		case m.about > 0 && len(timesOf(before, m.about)) == 0:
			lacks = w.lacking(k, before, run[:m.about-1], w.decisionsOf(k, m.about-1))
			if m.about < furthest {
				w.fail("%s was notified of attempt %d of %s after attempt %d", in.name, m.about, k, furthest)
			}
			furthest = m.about
		}
		if len(lacks) > 0 {
			w.fail("%s got %v about %s, and number %d came without %q", in.name, mentions, k, i+1, lacks)
		}
	}
}

// lacking lists the attempts and decisions that should have been reported before a later message
// about the run, and were not.
func (w *world) lacking(k task, mentions []mention, run attempts, decisions int) (lacks []string) {
	outages := len(timesOf(mentions, anOutage))
	for _, a := range run {
		switch {
		case len(timesOf(mentions, a.Attempt)) >= summariesOf(k):
		case couldNot(a) && a.Attempt == 1: // a further case of a reported outage is replaced by a newer message
		case couldNot(a) && outages > 0:
			outages--
		default:
			lacks = append(lacks, fmt.Sprint("attempt ", a.Attempt))
		}
	}
	if len(timesOf(mentions, aDecision)) < decisions {
		lacks = append(lacks, "an approval")
	}
	return lacks
}

// unreported lists the messages that a chat should still get, once the runs are released.
func (w *world) unreported() (owed []string) {
	for _, in := range w.all {
		for k, run := range w.runs {
			if k.team() == in.team && w.counts(k) {
				for _, lack := range w.lacking(k, in.mentions[k], run, w.decisionsOf(k, len(run))) {
					owed = append(owed, fmt.Sprint(in.name, ": ", k, " ", lack))
				}
			}
		}
		for number, team := range w.raised {
			if team == in.team && len(in.alerts[number]) == 0 {
				owed = append(owed, fmt.Sprint(in.name, ": alert ", number))
			}
		}
		if in.files < in.owes {
			owed = append(owed, fmt.Sprint(in.name, ": ", in.owes-in.files, " files"))
		}
	}
	return append(owed, w.unheardOfTables()...)
}

// raise reports another system's alert to a team, and returns its number.
func (w *world) raise(team int) int {
	number := len(w.raised)
	body, _ := json.Marshal(map[string]string{ // strings cannot fail
		"title": fmt.Sprint("probe ", number, " ", hostile), "text": hostile, "project": fmt.Sprint("team", team), "severity": "info",
	})
	if status, answer := w.Request(w.Token(), http.MethodPost, "/api/v1/alerts", string(body)); status != http.StatusOK {
		w.fail("an alert got %d: %s", status, answer)
	}
	w.raised = append(w.raised, team)
	return number
}

func (w *world) hearAlerts(m message) int {
	found := alertForm.FindAllStringSubmatch(m.text, -1)
	for _, f := range found {
		number, _ := strconv.Atoi(f[1]) // it is digits
		m.in.alerts[number] = append(m.in.alerts[number], m.at)
		w.allow(m.in, f[0], m.in.alerts[number], 1)
	}
	return len(found)
}
