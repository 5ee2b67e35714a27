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

// exit has no secrets to look for, since a definition has been through removeSecrets.
var exit = mask.NewExit(func(text string) string { return text })

// masked is short for values that may quote data, as a filter or a list of accepted values does.
func masked(values ...string) string { return short(exit.Text(strings.Join(values, ", "))) }

// limitKeys are the settings whose numbers are shown as they are, however much they look like a phone number.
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

// unnamedUpstream stands for a job that the reader may not look at.
var unnamedUpstream = locale.Textf("an upstream job", "某个上游任务")

// upstreamText words an edit of `after`.
func (e edit) upstreamText(job locale.Text) locale.Text {
	switch {
	case !e.wasSet:
		return locale.Textf("%s was added to `after`", "after 增加了 %s", job)
	case !e.isSet:
		return locale.Textf("%s was removed from `after`", "after 去掉了 %s", job)
	}
	return locale.Textf("in `after`, the offset of %s changed from %s to %s", "after 中 %s 的 offset 由 %s 改为 %s", job, short(e.before...), short(e.after...))
}

func (e edit) text() locale.Text {
	show := masked
	if slices.Contains(limitKeys, e.key) {
		show = short
	}
	gained, lost := show(e.gained()...), show(e.lost()...)
	switch {
	case !e.wasSet && (e.opaque || gained == ""):
		return locale.Textf("%s was added", "新增了 %s", e.key)
	case !e.isSet && (e.opaque || lost == ""):
		return locale.Textf("%s was removed", "删除了 %s", e.key)
	case e.opaque:
		return locale.Textf("%s changed", "修改了 %s", e.key)
	case !e.wasSet:
		return locale.Textf("%s was set to %s", "%s 设为 %s", e.key, gained)
	case !e.isSet:
		return locale.Textf("%s was removed (it was %s)", "删除了 %s（原为 %s）", e.key, lost)
	case len(e.before) == 1 && len(e.after) == 1, gained == "" && lost == "":
		before, after := fromDifference(e.before, e.after)
		return locale.Textf("%s changed from %s to %s", "%s 由 %s 改为 %s", e.key, show(before...), show(after...))
	case lost == "":
		return locale.Textf("%s gained %s", "%s 增加了 %s", e.key, gained)
	case gained == "":
		return locale.Textf("%s lost %s", "%s 去掉了 %s", e.key, lost)
	}
	return locale.Textf("%s gained %s and lost %s", "%s 增加了 %s，去掉了 %s", e.key, gained, lost)
}

// label names a rule so that it can be found in the config.
func (r Rule) label() locale.Text {
	place := r.setting(KeyTable)
	if where := r.setting("where"); where != "" {
		place = strings.TrimSpace(place + " where " + masked(where))
	}
	if place == "" {
		return locale.Textf(`the rule "%s"`, "规则“%s”", r.Name)
	}
	return locale.Textf(`the rule "%s" (%s)`, "规则“%s”（%s）", r.Name, place)
}

func baselineText(pair rulePair, missing MissingBaseline) locale.Text {
	text := locale.Textf("%s has no baseline yet. Until it has one it only warns, and holds nothing back.",
		"%s还没有基准值。在有基准值之前，它只告警，不阻断下游。", pair.after.label())
	if missing.HasPartitions {
		text = locale.Textf("%s has no baseline stored. It will measure the earlier partitions that passed; where there are none, or they have changed since, it only warns and holds nothing back.",
			"%s还没有基准值，将改为重新计算已通过的历史分区；若没有这样的分区或分区已变动，它只告警，不阻断下游。", pair.after.label())
	}
	if pair.before != nil && pair.before.ID != pair.after.ID {
		text = locale.Textf("%s To keep its history, add `id: %s` to the rule and reload.", "%s如需沿用历史数据，请给规则加上 `id: %s` 后重新加载。", text, pair.before.ID)
	}
	return text
}

func join(texts []locale.Text, en, zh string) locale.Text {
	var english, chinese []string
	for _, text := range texts {
		english = append(english, text.In(locale.English))
		chinese = append(chinese, text.In(locale.Chinese))
	}
	return locale.Pair(strings.Join(english, en), strings.Join(chinese, zh))
}

// noticeText words the one message that a channel gets, however many jobs changed.
func noticeText(lines []locale.Text) locale.Text {
	const most = 15
	all := []locale.Text{locale.Textf("The config changed. These checks may be looser, are gone, or lack a baseline:", "配置已变更，以下检查可能被放宽、已删除或缺少基准值：")}
	all = append(all, lines[:min(len(lines), most)]...)
	if len(lines) > most {
		all = append(all, locale.Textf("… and %d more.", "……另有 %d 项。", len(lines)-most))
	}
	all = append(all, locale.Textf("If this was not intended, restore the config and reload. `audit` lists every change.",
		"如非本意，请恢复配置并重新加载。输入 audit 可查看全部变更。"))
	return join(all, "\n", "\n")
}

// title leads an audit entry, which may be read among those of other jobs.
func (k Key) title() locale.Text {
	switch {
	case k.Part == Job:
		return locale.Verbatim(k.Name)
	case k.Part == Service:
		return locale.Textf("the service's settings", "服务配置")
	case k.Name == "":
		return locale.Textf("grants in every project", "所有项目的授权")
	}
	return locale.Textf("grants in %s", "项目 %s 的授权", k.Name)
}

// totals counts the jobs that a revision touched.
type totals struct{ jobs, added, changed, removed, others int }

func (t totals) text(firstRecord bool) locale.Text {
	switch {
	case firstRecord:
		return locale.Textf("The config was recorded. Jobs: %d.", "已记录配置，共 %d 个任务。", t.jobs)
	case t.added+t.changed+t.removed+t.others == 0:
		return locale.Textf("Nothing changed in the config.", "配置没有变化。")
	}
	return locale.Textf("The config changed. Jobs: %d added, %d changed, %d removed.", "配置已变更：新增 %d 个任务，修改 %d 个，删除 %d 个。", t.added, t.changed, t.removed)
}
