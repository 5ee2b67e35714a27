package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// maxListed is the longest list that anyone reads on a phone.
const maxListed = 30

// row is one line of a list of runs or alerts.
type row struct {
	text     string
	severity jobs.Severity
	resolved bool
}

// urgency orders a list. Resolved rows go last, so that a list that is cut shows what is left to do.
func urgency(severity jobs.Severity, resolved bool) int {
	if resolved {
		return -2
	}
	return slices.Index([]jobs.Severity{jobs.Info, jobs.Warning, jobs.Critical}, severity)
}

// listRows sets a message's items to the most urgent rows.
func listRows(m *chat.Message, rows []row) {
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Compare(urgency(b.severity, b.resolved), urgency(a.severity, a.resolved))
	})
	for _, r := range rows[:min(len(rows), maxListed)] {
		if r.severity == jobs.Critical {
			r.text = m.Language.Say("msg_group:critical_line", "line", r.text)
		}
		m.Items = append(m.Items, r.text)
	}
	m.Omitted = len(rows) - len(m.Items)
}

// JobRun is one of the runs that a message lists. Job is nil once it has been removed from the config.
type JobRun struct {
	Job *jobs.Job
	Run jobs.Run
}

func listRuns(m *chat.Message, runs []JobRun) {
	rows := make([]row, len(runs))
	for i, r := range runs {
		rows[i] = row{text: withColon(m.Language, RunName(r.Job, r.Run.Job, r.Run.Slot), RunStatus(r.Run, m.Language)), resolved: r.Run.Released()}
		if r.Job != nil {
			rows[i].severity = r.Job.Severity
		}
	}
	listRows(m, rows)
}

func allReleased(runs []JobRun) bool {
	return !slices.ContainsFunc(runs, func(r JobRun) bool { return !r.Run.Released() })
}

// tally counts things by their labels, in the order of their first use: "3 failed | 1 passed".
func tally[T any](things []T, labelOf func(T) string, l locale.Language) string {
	var labels []string
	counts := map[string]int{}
	for _, thing := range things {
		label := labelOf(thing)
		if counts[label] == 0 {
			labels = append(labels, label)
		}
		counts[label]++
	}
	return countsIn(labels, counts, func(label string, _ locale.Language) string { return label }, l)
}

// countsIn writes the counts that are not zero, in a given order.
func countsIn[K comparable](order []K, counts map[K]int, name func(K, locale.Language) string, l locale.Language) string {
	var parts []string
	for _, key := range order {
		if counts[key] > 0 {
			parts = append(parts, l.Say("msg_group:counted", "count", counts[key], "label", name(key, l)))
		}
	}
	return strings.Join(parts, " | ")
}
