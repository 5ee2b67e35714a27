package revision

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// loosensJob reports whether an edit to a job may let it start or pass when it would not have before.
func loosensJob(e edit) bool {
	if e.upstream() != "" {
		return len(e.lost()) > 0
	}
	switch e.key {
	case "approval":
		return isOn(e.before) && !isOn(e.after)
	case "source":
		return e.wasSet
	}
	return false
}

// loosensRule reports whether data that broke a rule could pass it after the edit.
// Where that cannot be known, as for another regex, it reports true.
func loosensRule(e edit, pair rulePair) bool {
	switch e.key {
	case "name", "id":
		return false
	case "weak":
		return isOn(e.after) && !isOn(e.before)
	case "blank", "exact":
		return isOn(e.before) && !isOn(e.after)
	case "nulls":
		return strings.EqualFold(first(e.before, ""), "bad")
	case "values":
		return len(e.gained()) > 0
	case "columns":
		return len(e.lost()) > 0
	case "allow", "tolerance":
		return !atMost(first(e.after, "0"), first(e.before, "0"))
	case "max", "max_age", "change.max":
		return e.wasSet && !atMost(first(e.after, ""), first(e.before, ""))
	case "min":
		return e.wasSet && !atMost(first(e.before, ""), first(e.after, ""))
	case "where", KeyTableWhere, "to.where", "with.where", "with.metric", KeyTarget, KeyTable:
		widened := !e.isSet && (e.key == "where" || e.key == KeyTableWhere)
		reordered := e.key == KeyTarget && pair.after.Kind == "unique" && slices.Equal(keyColumns(e.before), keyColumns(e.after))
		if reordered || widened && pair.after.stricterOnMoreRows() {
			return false
		}
		// SQL that was only reformatted measures the same thing.
		return pair.before.Measures != pair.after.Measures
	}
	return e.wasSet || pair.before.Measures != pair.after.Measures
}

// stricterOnMoreRows reports whether a broken rule stays broken when it reads more rows. That is not
// true of an aggregate or a percentage: without a filter, old partitions can hide a problem in today's.
func (r Rule) stricterOnMoreRows() bool {
	aggregates := []string{"has_rows", "freshness", "metric", "scalar", "reconcile"}
	return !slices.Contains(aggregates, r.Kind) && !strings.HasSuffix(r.setting("allow"), "%")
}

func keyColumns(target []string) []string {
	return slices.Sorted(strings.SplitSeq(first(target, ""), ", "))
}

func first(values []string, absent string) string {
	if len(values) == 0 {
		return absent
	}
	return strings.TrimSpace(values[0])
}

// isOn reads a switch that the config's loader has accepted.
func isOn(values []string) bool {
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(first(values, "")))
}

// atMost reports whether one limit is known to be no greater than another: both are
// amounts, shares, durations or times.
func atMost(a, b string) bool {
	aDigits, aShare := strings.CutSuffix(a, "%")
	bDigits, bShare := strings.CutSuffix(b, "%")
	x, errX := decimal.NewFromString(strings.ReplaceAll(aDigits, "_", ""))
	y, errY := decimal.NewFromString(strings.ReplaceAll(bDigits, "_", ""))
	if errX == nil && errY == nil {
		return (aShare == bShare || x.IsZero()) && x.LessThanOrEqual(y)
	}
	earlier, aIsTime := warehouse.NewValue(warehouse.Text, a).Time(time.UTC)
	later, bIsTime := warehouse.NewValue(warehouse.Text, b).Time(time.UTC)
	if aIsTime && bIsTime {
		return !earlier.After(later)
	}
	shorter, errX := configs.ParseDuration(a)
	longer, errY := configs.ParseDuration(b)
	return errX == nil && errY == nil && shorter <= longer
}
