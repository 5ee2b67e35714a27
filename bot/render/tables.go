package render

import (
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var tableStateNames = map[watch.State]locale.Code{
	watch.Unhealthy: "msg_table:unhealthy", watch.Unknown: "msg_table:unknown",
	watch.Healthy: "msg_table:healthy", watch.Learning: "msg_table:learning",
}

// TableStateName names a table's state.
func TableStateName(s watch.State, l locale.Language) string { return l.Say(tableStateNames[s]) }

var anomalyNames = map[anomaly.Cause]locale.Code{
	anomaly.Late: "msg_table:late", anomaly.Thin: "msg_table:too_few_rows", anomaly.Surplus: "msg_table:too_many_rows",
	anomaly.Shrunk: "msg_table:rows_vanished", anomaly.Empty: "msg_table:empty", watch.Gone: "msg_table:gone",
}

// TableStatus names a table's anomalies, or its state if it has none.
func TableStatus(t *watch.Table, l locale.Language) string {
	if t.State != watch.Unhealthy {
		return TableStateName(t.State, l)
	}
	var names []locale.Text
	for _, a := range t.Anomalies {
		names = append(names, locale.New(anomalyNames[a.Cause]))
	}
	return locale.Join(locale.Comma, names...).In(l)
}

// Frequency says roughly how often a table is loaded or checked.
func Frequency(every time.Duration, l locale.Language) string {
	switch {
	case every <= 0:
		return l.Say("msg_table:frequency_unknown")
	case every >= 22*time.Hour:
		return l.Say("msg_table:every_days", "days", int(every.Round(configs.Day)/configs.Day))
	case every >= 55*time.Minute:
		every = every.Round(30 * time.Minute)
	}
	return l.Say("msg_table:every", "duration", Duration(max(every.Round(time.Minute), time.Minute)))
}

// RootCause says why a table is unhealthy. A zero cause is one that the reader may not view.
func RootCause(table string, cause jobs.RootCause, unknown bool, l locale.Language) string {
	switch {
	case unknown:
		return l.Say("msg_table:cause_unknown")
	case cause.Name == "":
		return l.Say("msg_table:cause_hidden")
	case cause.Job:
		return l.Say("msg_table:cause_job", "job", cause.Name)
	case cause.Name == table:
		return l.Say("msg_table:cause_itself")
	default:
		return l.Say("msg_table:cause_table", "table", cause.Name)
	}
}

// Impact lists what is downstream of a table.
func Impact(impact watch.Impact, l locale.Language) string {
	var parts []locale.Text
	if n := len(impact.Tables); n > 0 {
		parts = append(parts, locale.New("msg_table:impact_tables", "count", n, "names", FirstNames(impact.Tables)))
	}
	if n := len(impact.Jobs); n > 0 {
		parts = append(parts, locale.New("msg_table:impact_jobs", "count", n, "names", FirstNames(impact.Jobs)))
	}
	if impact.Hidden > 0 {
		parts = append(parts, locale.New("msg_table:impact_hidden", "count", impact.Hidden))
	}
	if impact.Cut {
		parts = append(parts, locale.New("msg_table:impact_cut"))
	}
	if len(impact.Owners) > 0 {
		parts = append(parts, locale.New("msg_table:impact_owners", "names", FirstNames(impact.Owners)))
	}
	if len(parts) == 0 {
		return l.Say("msg_table:impact_none")
	}
	return l.Say("msg_table:impact", "parts", locale.Join(locale.Semicolon, parts...))
}
