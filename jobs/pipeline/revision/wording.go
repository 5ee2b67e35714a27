package revision

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

// shortRunes is how much of a value a line shows.
const shortRunes = 100

// short makes one short line of a setting's values.
func short(values ...string) string {
	runes := []rune(strings.Join(strings.Fields(strings.Join(values, ", ")), " "))
	if len(runes) > shortRunes {
		return string(runes[:shortRunes-1]) + "…"
	}
	return string(runes)
}

// exit masks personal data. It need not look for secrets, because removeSecrets has removed them.
var exit = mask.NewExit(strings.Clone)

// masked is like short, for values that may contain data, such as a filter or a list of accepted values.
func masked(values ...string) string { return short(exit.Text(strings.Join(values, ", "))) }

// limitKeys are the settings whose numbers are never masked, even if they look like a phone number.
var limitKeys = []string{"min", "max", "allow", "tolerance", "change.max"}

func offsetText(o jobs.Offset) string {
	switch {
	case o.Months != 0:
		return fmt.Sprintf("%dmo", o.Months)
	case o.Days != 0:
		return fmt.Sprintf("%dd", o.Days)
	}
	return o.Time.String()
}

// jobText describes an edit of a job's own settings.
func (e edit) jobText() locale.Text {
	upstream := jobs.UpstreamName(e.upstream())
	switch {
	case e.upstream() == "":
		return e.text()
	case !e.wasSet:
		return locale.New("revision:upstream_added", "upstream", upstream)
	case !e.isSet:
		return locale.New("revision:upstream_removed", "upstream", upstream)
	}
	return locale.New("revision:offset_changed", "upstream", upstream, "before", short(e.before...), "after", short(e.after...))
}

func (e edit) text() locale.Text {
	show := masked
	if slices.Contains(limitKeys, e.key) {
		show = short
	}
	gained, lost := show(e.gained()...), show(e.lost()...)
	switch {
	case !e.wasSet && (e.opaque || gained == ""):
		return locale.New("revision:key_added", "key", e.key)
	case !e.isSet && (e.opaque || lost == ""):
		return locale.New("revision:key_removed", "key", e.key)
	case e.opaque:
		return locale.New("revision:key_changed", "key", e.key)
	case !e.wasSet:
		return locale.New("revision:value_set", "key", e.key, "value", gained)
	case !e.isSet:
		return locale.New("revision:value_removed", "key", e.key, "value", lost)
	case len(e.before) == 1 && len(e.after) == 1, gained == "" && lost == "":
		before, after := fromDifference(e.before, e.after)
		return locale.New("revision:value_changed", "key", e.key, "before", show(before...), "after", show(after...))
	case lost == "":
		return locale.New("revision:list_gained", "key", e.key, "gained", gained)
	case gained == "":
		return locale.New("revision:list_lost", "key", e.key, "lost", lost)
	}
	return locale.New("revision:list_changed", "key", e.key, "gained", gained, "lost", lost)
}

// label names a rule so that it can be found in the config.
func (r Rule) label() locale.Text {
	table := r.setting(KeyTable)
	if where := r.setting("where"); where != "" {
		table = strings.TrimSpace(table + " where " + masked(where))
	}
	if table == "" {
		return locale.New("revision:rule", "name", r.Name)
	}
	return locale.New("revision:rule_on_table", "name", r.Name, "table", table)
}

func baselineText(pair rulePair, missing MissingBaseline) locale.Text {
	text := locale.New("revision:no_baseline", "rule", pair.after.label())
	if missing.HasPartitions {
		text = locale.New("revision:baseline_from_partitions", "rule", pair.after.label())
	}
	if pair.before != nil && pair.before.ID != pair.after.ID {
		text = locale.Join(locale.Sentences, text, locale.New("revision:keep_history", "id", pair.before.ID))
	}
	return text
}

// noticeText returns the one message that a channel gets, however many jobs changed. The first
// record, as after an upgrade, has no earlier config to differ from, so it only lists missing baselines.
func noticeText(lines []locale.Text, firstRecord bool) locale.Text {
	const most = 15
	if len(lines) > most {
		lines = append(lines[:most], locale.New("revision:more", "count", len(lines)-most))
	}
	changes := locale.Join(locale.Lines, lines...)
	if firstRecord {
		return locale.New("revision:upgrade_notice", "changes", changes)
	}
	return locale.New("revision:notice", "changes", changes)
}

// title says what an audit entry or a line of a notice is about.
func (k Key) title() locale.Text {
	switch {
	case k.Part == Job:
		return locale.Verbatim(k.Name)
	case k.Part == Service:
		return locale.New("revision:service")
	case k.Name == "":
		return locale.New("revision:all_grants")
	}
	return locale.New("revision:project_grants", "project", k.Name)
}

// totals counts the jobs that a revision touched.
type totals struct{ jobs, added, changed, removed, others int }

func (t totals) text(firstRecord bool) locale.Text {
	switch {
	case firstRecord:
		return locale.New("revision:first_record", "jobs", t.jobs)
	case t.added+t.changed+t.removed+t.others == 0:
		return locale.New("revision:unchanged")
	}
	return locale.New("revision:totals", "added", t.added, "changed", t.changed, "removed", t.removed)
}
