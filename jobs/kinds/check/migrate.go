package check

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// MigrateResults implements revision.Check. A result of format 1 has a name, a table and a
// target, but neither an id nor its filters, so only the config can say whose it is.
func (c *check) MigrateResults(history jobs.History, job string, now time.Time) ([]jobs.Run, error) {
	if !slices.ContainsFunc(c.groups, func(g *group) bool { return slices.ContainsFunc(g.rules, isMetric) }) {
		return nil, nil
	}
	const longestAgainst = 30
	runs, err := history.Between(job, jobs.DayStart(now, -longestAgainst-fallbackDays-1), jobs.DayStart(now, 2))
	return slices.DeleteFunc(runs, func(run jobs.Run) bool { return !c.migrateRun(run) }), err
}

func isMetric(r *rule) bool { return r.kind == "metric" }

// appearance is all that a result of format 1 says about what its rule measured.
type appearance struct{ kind, table, target string }

// migrateRun fills in the run's results, and reports whether it changed any.
func (c *check) migrateRun(run jobs.Run) (changed bool) {
	rules, results := map[appearance][]*rule{}, map[appearance][]*jobs.RuleResult{}
	for _, g := range c.groups {
		table := g.table.Render(run.Slot)
		for _, r := range g.rules {
			key := appearance{r.kind, table, r.target}
			rules[key] = append(rules[key], r)
		}
	}
	for i, result := range run.Rules {
		if result.ID == "" {
			key := appearance{result.Kind, result.Table, result.Target}
			results[key] = append(results[key], &run.Rules[i])
		}
	}
	for key, alike := range results {
		for result, r := range matchResults(alike, rules[key]) {
			changed = true
			result.ID = r.id
			// A value that was stored masked is no number, and is lost as a baseline.
			if value, ok := parseNumber(result.Value); ok && isMetric(r) {
				result.Measured = jobs.Measurement{Of: r.measures, Number: value.String()}
			}
		}
	}
	return changed
}

// matchResults pairs results and rules that look alike, where there is no doubt.
func matchResults(results []*jobs.RuleResult, rules []*rule) map[*jobs.RuleResult]*rule {
	matched := map[*jobs.RuleResult]*rule{}
	if len(results) == len(rules) && !slices.ContainsFunc(rules, func(r *rule) bool { return r.measures != rules[0].measures }) &&
		!slices.ContainsFunc(results, func(r *jobs.RuleResult) bool { return r.Value != results[0].Value || r.Bad != results[0].Bad }) {
		// There is only one, or they all measured the same.
		for i, result := range results {
			matched[result] = rules[i]
		}
		return matched
	}
	// A repeated name got a suffix by its position, which may have changed since.
	names := slices.Concat(
		mapped(results, func(r *jobs.RuleResult) string { return r.Name.String() }),
		mapped(rules, func(r *rule) string { return r.label }))
	repeats := func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool {
			return strings.HasPrefix(other, name+" (") || strings.HasPrefix(name, other+" (")
		})
	}
	for _, r := range rules {
		if i := slices.Index(names[:len(results)], r.label); i >= 0 && !repeats(r.label) && slices.Index(names[len(results):], r.label) == lastIndex(names[len(results):], r.label) {
			matched[results[i]] = r
		}
	}
	return matched
}

func lastIndex(names []string, name string) int {
	for i, each := range slices.Backward(names) {
		if each == name {
			return i
		}
	}
	return -1
}
