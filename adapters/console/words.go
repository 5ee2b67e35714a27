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

// functions is what the templates of one language may call.
func functions(l locale.Language) template.FuncMap {
	return template.FuncMap{
		"t":       l.Sprintf,
		"text":    func(t locale.Text) string { return t.In(l) },
		"capital": render.Capital,
		"clip":    func(n int, text string) string { return chat.Clip(text, n) },
		"count":   func(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) },
		"brief":   func(n int64) string { return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "") },
		"plural":  func(n int, noun, zh string) string { return render.Plural(n, noun, zh).In(l) },
		"size":    func(n int64) string { return configs.Size(n).String() },

		"at":      here.At,
		"runPage": here.Run,
		"word":    chat.EscapeName,

		"date":    func(t time.Time) string { return t.Format(time.DateOnly) },
		"bizdate": func(t time.Time) string { return jobs.BizDate(t).Format(time.DateOnly) },
		"minute":  func(t time.Time) string { return t.Format("01-02 15:04") },
		"moment":  render.Moment,
		"second":  func(t time.Time) string { return t.Format(time.DateTime) },
		"when":    func(t time.Time) string { return render.When(t, l) },
		"zone":    func(t time.Time) string { return strings.TrimSuffix("UTC"+t.Format("-07:00"), "+00:00") },
		"took":    took,

		"look":       lookOf,
		"briefLook":  briefLook,
		"briefWord":  func(b jobs.Brief) string { return briefWord(b, l) },
		"standing":   func(run jobs.Run) string { return render.RunStatus(run, l) },
		"tableLook":  func(s watch.State) string { return tableLooks[s] },
		"tableWord":  func(s watch.State) string { return render.TableStateName(s, l) },
		"tableState": func(t watch.Table) string { return render.TableStatus(&t, l) },
		"frequency":  func(d time.Duration) string { return render.Frequency(d, l) },
		"rootCause":  func(t view.TableHealth) string { return render.RootCause(t.Name, t.Cause, t.CauseUnknown, l) },
		"impact":     func(i watch.Impact) string { return render.Impact(i, l) },
		"acked":      func(by *jobs.Decision) string { return render.Acked(by, l) },
		"muteEnd":    func(e jobs.Event) string { return render.MuteEnd(e).In(l) },
	}
}

// A look is a class of the stylesheet: a colour and, for those who cannot tell colours apart, a shape.
var (
	stateLooks = map[jobs.State]string{
		"": "none", jobs.Waiting: "wait", jobs.Running: "run", jobs.Passed: "good",
		jobs.NotPassed: "bad", jobs.Failed: "broken", jobs.Interrupted: "broken",
	}
	ruleLooks = map[jobs.RuleState]string{
		jobs.RulePass: "good", jobs.RuleNotPass: "bad", jobs.RuleWeakNotPass: "warn", jobs.RuleFailed: "broken", jobs.RuleInterrupt: "broken",
	}
	tableLooks = map[watch.State]string{watch.Unhealthy: "bad", watch.Unknown: "broken", watch.Healthy: "good", watch.Learning: "wait"}
)

func lookOf(run jobs.Run) string {
	if render.ToneOf(run) == chat.Warn {
		return "warn"
	}
	return stateLooks[run.State]
}

func briefLook(b jobs.Brief) string {
	if b.Decided || b.Stale {
		return "warn"
	}
	return stateLooks[b.State]
}

func briefWord(b jobs.Brief, l locale.Language) string {
	switch {
	case b.State == "":
		return l.Sprintf("no run", "无运行")
	case b.Decided:
		return l.Sprintf("decided", "已处理")
	case b.Stale:
		return l.Sprintf("stale", "已过时")
	default:
		return render.StateName(b.State, l)
	}
}

// took is how long a finished attempt ran, or nothing.
func took(run jobs.Run) string {
	switch d := run.Finished.Sub(run.Started); {
	case run.Started.IsZero() || run.Finished.IsZero():
		return ""
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	default:
		return render.Duration(d.Round(time.Second))
	}
}

// below returns the address of something that belongs to an attempt, such as a file.
func below(ref jobs.Ref, parts ...string) string {
	path := "runs/" + ref.ID.String()
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return here.At(path, "attempt", strconv.Itoa(ref.Attempt))
}
