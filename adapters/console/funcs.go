package console

import (
	"html/template"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
)

// functions returns the functions that the templates can call, for one language.
func functions(l locale.Language) template.FuncMap {
	return template.FuncMap{
		"t":       l.Say,
		"text":    inLanguage(l, locale.Text.In),
		"capital": render.Capital,
		"clip":    func(n int, text string) string { return chat.Clip(text, n) },
		"count":   func(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) },
		"brief":   func(n int64) string { return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "") },
		"size":    func(n int64) string { return configs.Size(n).String() },

		"at":         here.At,
		"runPage":    here.Run,
		"escapeName": chat.EscapeName,

		"date":     func(t time.Time) string { return t.Format(time.DateOnly) },
		"bizdate":  func(t time.Time) string { return jobs.BizDate(t).Format(time.DateOnly) },
		"minute":   func(t time.Time) string { return t.Format("01-02 15:04") },
		"moment":   render.Moment,
		"second":   func(t time.Time) string { return t.Format(time.DateTime) },
		"when":     inLanguage(l, render.When),
		"zone":     func(t time.Time) string { return strings.TrimSuffix("UTC"+t.Format("-07:00"), "+00:00") },
		"duration": duration,

		"style":          runStyle,
		"loadStyle":      loadStyle,
		"summaryStyle":   summaryStyle,
		"summaryStatus":  inLanguage(l, summaryStatus),
		"status":         inLanguage(l, render.RunStatus),
		"tableStyle":     func(s watch.State) string { return tableStyles[s] },
		"tableStateName": inLanguage(l, render.TableStateName),
		"tableStatus":    func(t watch.Table) string { return render.TableStatus(&t, l) },
		"frequency":      inLanguage(l, render.Frequency),
		"rootCause":      func(t view.TableHealth) string { return render.RootCause(t.Name, t.Cause, t.CauseUnknown, l) },
		"impact":         inLanguage(l, render.Impact),
		"owners":         func(m chat.Message) string { return m.OwnersLine(func(p chat.Person) string { return "@" + p.Name }) },
		"acked":          inLanguage(l, render.Acked),
		"muteEnd":        func(e jobs.Event) string { return render.MuteEnd(e).In(l) },
	}
}

// inLanguage fixes the language of a function that describes a value.
func inLanguage[T any](l locale.Language, describe func(T, locale.Language) string) func(T) string {
	return func(value T) string { return describe(value, l) }
}

// A style is a CSS class. It sets a colour and also a shape, for people who cannot tell colours apart.
var (
	stateStyles = map[jobs.State]string{
		"": "none", jobs.Waiting: "wait", jobs.Running: "run", jobs.Passed: "good",
		jobs.NotPassed: "bad", jobs.Failed: "broken", jobs.Interrupted: "broken",
	}
	ruleStyles = map[jobs.RuleState]string{
		jobs.RulePass: "good", jobs.RuleNotPass: "bad", jobs.RuleWeakNotPass: "warn", jobs.RuleFailed: "broken", jobs.RuleInterrupt: "broken",
	}
	tableStyles = map[watch.State]string{watch.Unhealthy: "bad", watch.Unknown: "broken", watch.Healthy: "good", watch.Learning: "wait"}
)

func runStyle(run jobs.Run) string {
	if render.ToneOf(run) == chat.Warn {
		return "warn"
	}
	return stateStyles[run.State]
}

func summaryStyle(b jobs.RunSummary) string {
	if b.Decided || b.Stale {
		return "warn"
	}
	return stateStyles[b.State]
}

func summaryStatus(b jobs.RunSummary, l locale.Language) string {
	switch {
	case b.State == "":
		return l.Say("console:no_run")
	case b.Decided:
		return l.Say("console:decided")
	case b.Stale:
		return l.Say("console:stale")
	default:
		return render.StateName(b.State, l)
	}
}

// duration returns how long an attempt ran, or "" if it has not finished.
func duration(run jobs.Run) string {
	switch d := run.Finished.Sub(run.Started); {
	case run.Started.IsZero() || run.Finished.IsZero():
		return ""
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	default:
		return render.Duration(d.Round(time.Second))
	}
}

// attemptAddress returns the address of something that belongs to an attempt, such as a file.
func attemptAddress(ref jobs.Ref, parts ...string) string {
	path := "runs/" + ref.ID.String()
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return here.At(path, "attempt", strconv.Itoa(ref.Attempt))
}
