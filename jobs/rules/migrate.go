package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// MigrateResults implements revision.Check. A result of format 1 has a name, a table and a target,
// but neither an id nor its filters, so only the config can say which rule it belongs to.
func (s *Set) MigrateResults(history jobs.History, job string, now time.Time) ([]jobs.Run, error) {
	if !slices.ContainsFunc(s.rules, isMetric) {
		return nil, nil
	}
	const longestAgainst = 30
	runs, err := history.Between(job, jobs.DayStart(now, -longestAgainst-fallbackDays-1), jobs.DayStart(now, 2))
	return slices.DeleteFunc(runs, func(run jobs.Run) bool { return !s.migrateRun(run) }), err
}

func isMetric(r *Rule) bool { return r.Kind == "metric" }

// appearance is all that a result of format 1 says about what its rule measured.
type appearance struct{ kind, table, target string }

// migrateRun fills in the run's results, and reports whether it changed any.
func (s *Set) migrateRun(run jobs.Run) (changed bool) {
	rules, results := map[appearance][]*Rule{}, map[appearance][]*jobs.RuleResult{}
	for _, r := range s.rules {
		key := appearance{r.Kind, r.group.Table.Render(run.Slot), r.Target}
		rules[key] = append(rules[key], r)
	}
	for i, result := range run.Rules {
		if result.ID == "" {
			key := appearance{result.Kind, result.Table, result.Target}
			results[key] = append(results[key], &run.Rules[i])
		}
	}
	for key, alike := range results {
		for i, r := range rules[key] {
			result := resultOf(i, rules[key], alike)
			if result == nil {
				continue
			}
			changed = true
			result.ID = r.ID
			// A value that was stored masked is not a number, and is lost as a baseline.
			if value, ok := parseNumber(result.Value); ok && isMetric(r) {
				result.Measured = jobs.Measurement{Of: r.measures, Number: value.String()}
			}
		}
	}
	return changed
}

// resultOf picks the result of rule i, among rules and results that look alike. It returns nil if
// there is any doubt.
func resultOf(i int, rules []*Rule, results []*jobs.RuleResult) *jobs.RuleResult {
	measuresOther := func(r *Rule) bool { return r.measures != rules[0].measures }
	foundOther := func(r *jobs.RuleResult) bool { return r.Value != results[0].Value || r.Bad != results[0].Bad }
	if len(results) == len(rules) && !slices.ContainsFunc(rules, measuresOther) && !slices.ContainsFunc(results, foundOther) {
		return results[i] // there is only one, or they all measured the same
	}
	// A repeated name got a suffix by its position, which may have changed since.
	name := rules[i].label
	stored := mapped(results, func(r *jobs.RuleResult) string { return r.Name.String() })
	others := slices.Delete(mapped(rules, func(r *Rule) string { return r.label }), i, i+1)
	differsBySuffix := func(other string) bool {
		return strings.HasPrefix(other, name+" (") || strings.HasPrefix(name, other+" (")
	}
	at := slices.Index(stored, name)
	if at < 0 || slices.Contains(others, name) || slices.ContainsFunc(append(others, stored...), differsBySuffix) {
		return nil
	}
	return results[at]
}
