package revision

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
)

// loosensJob reports whether an edit to a job lets it start, or pass, on other terms than before.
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
		return e.wasSet && !(e.isSet && atMost(first(e.after, ""), first(e.before, "")))
	case "min":
		return e.wasSet && !(e.isSet && atMost(first(e.before, ""), first(e.after, "")))
	case "where", KeyTableWhere, "to.where", "with.where", KeyTarget, KeyTable:
		// SQL that was only laid out anew measures the same. Without its filter a rule sees more rows.
		widened := !e.isSet && (e.key == "where" || e.key == KeyTableWhere)
		return pair.before.Measures != pair.after.Measures && !widened
	}
	return e.wasSet || pair.before.Measures != pair.after.Measures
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
// amounts, shares or durations.
func atMost(a, b string) bool {
	aDigits, aShare := strings.CutSuffix(a, "%")
	bDigits, bShare := strings.CutSuffix(b, "%")
	x, errX := decimal.NewFromString(strings.ReplaceAll(aDigits, "_", ""))
	y, errY := decimal.NewFromString(strings.ReplaceAll(bDigits, "_", ""))
	if errX == nil && errY == nil {
		return (aShare == bShare || x.IsZero()) && x.LessThanOrEqual(y)
	}
	shorter, errX := configs.ParseDuration(a)
	longer, errY := configs.ParseDuration(b)
	return errX == nil && errY == nil && shorter <= longer
}
