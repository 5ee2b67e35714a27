package route

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

type room struct {
	chat.Channel
	id string
}

func (r room) Abilities() chat.Abilities { return chat.Abilities{Platform: "room", Chat: r.id} }

type rooms struct{}

func (rooms) Channel(n configs.Node, _ chat.People) chat.Channel {
	return room{id: n.Key("room").Text()}
}

var (
	orders = &jobs.Job{Name: "ods_orders", Project: "loans", Severity: jobs.Critical}
	clicks = &jobs.Job{Name: "clicks", Project: "web", Severity: jobs.Warning}
	noted  = &jobs.Job{Name: "noted", Project: "web", Severity: jobs.Info, Notify: []string{"b"}}
)

const abc = "channels: {a: {room: A}, b: {room: B, language: zh}, c: {room: C}}\n"

func load(text string, all ...*jobs.Job) (*Table, string) {
	l := configs.NewLoader(&configs.Secrets{})
	root := l.Parse("s.yaml", []byte(text))
	platforms := []Platform{{rooms{}, []string{"room"}}, {rooms{}, []string{"mail"}}}
	t := Load(root.Key("channels"), root.Key("routes"), Env{Platforms: platforms, Language: locale.English, Subjects: jobs.Profiles(all)})
	return t, strings.TrimPrefix(fmt.Sprint(l.Err()), "<nil>") + l.Warnings().Error()
}

func TestEveryMatchingRouteApplies(t *testing.T) {
	table, problems := load(abc+`routes:
  - {projects: loans, to: a}
  - {jobs: ["ods_*", clicks], events: [late, passed], to: [b, a]}
  - {severity: critical, to: [c], after: 15m}
  - {events: notice, to: c}`, orders, clicks, noted)
	if problems != "" {
		t.Fatal(problems)
	}
	for _, c := range []struct {
		job   *jobs.Job
		event Event
		want  string
	}{
		{orders, Failed, "[a] [{c 15m0s}]"}, {orders, Weak, "[a] []"}, {orders, Late, "[a b] [{c 15m0s}]"}, {orders, Passed, "[b a] []"},
		{clicks, Failed, "[] []"}, {clicks, Asked, "[b a] []"}, {noted, Failed, "[b] []"}, {noted, Passed, "[] []"},
	} {
		if got := fmt.Sprint(table.Now(c.job.Profile(), c.event), " ", table.Later(c.job.Profile(), c.event)); got != c.want {
			t.Errorf("%s %s goes to %s, want %s", c.job.Name, c.event, got, c.want)
		}
	}
	at := func(id string) jobs.Origin { return jobs.Origin{Platform: "room", Chat: id, Thread: "t"} }
	if !table.ReportsTo(at("C"), orders) || table.ReportsTo(at("C"), clicks) || !table.ReportsTo(at("B"), noted) || table.ReportsTo(jobs.Origin{}, orders) {
		t.Error("a chat may look at just the jobs that report to it")
	}
	if table.Language(at("B")) != locale.Chinese || table.Language(at("Z")) != locale.English || table.Configured(at("Z")) {
		t.Error("a chat that is no channel has the default language")
	}
	if got := fmt.Sprint(table.Operators(""), table.Operators("c")); got != "[c] [a b]" {
		t.Errorf("notices go to %s", got)
	}
}

func TestWithoutRoutesEachChatGetsEveryJobOnce(t *testing.T) {
	table, problems := load("channels: {a: {room: A}, again: {room: A}, b: {room: B}}", orders, clicks)
	if got := fmt.Sprint(table.Now(clicks.Profile(), Failed)); got != "[a b]" || problems != "" {
		t.Errorf("got %s; %s", got, problems)
	}
}

func TestConfigErrorsSayHowToFixThem(t *testing.T) {
	for text, want := range map[string]string{
		abc:                         "warning: no channel would get the alerts of clicks, ods_orders;",
		abc + "routes: [{to: [d]}]": `s.yaml:2: unknown channel "d"`,
		abc + "routes: [{to: []}]":  "`to` lists nothing",
		abc + "routes: [a]":         "a route must be a mapping",
		abc + "routes: [{to: a, jobs: [klicks]}]":               `did you mean "clicks"?`,
		abc + "routes: [{to: a, jobs: ['x*']}]":                 `warning: "x*" matches no job`,
		abc + "routes: [{to: a, projects: [loan]}]":             `warning: no job is in the project "loan"; did you mean "loans"?`,
		abc + "routes: [{to: a, events: [fail]}]":               "one of: not_passed, failed",
		abc + "routes: [{to: a, events: [passed], after: 5m}]":  "`after` waits for something to stay open",
		"channels: {a: {rom: A}}":                               `did you mean "room"?`,
		"channels: {a: {room: A, mail: x}}":                     "has both `room` and `mail`",
		"channels: {a: {language: zh}}":                         "add one of: room, mail",
		"channels: {a: {room: A, details: link}}":               "set `public_url`",
		"channels: {a: {room: A, template: '{{.Jobb}}'}}":       "did you mean .Job?",
		"channels: {a: {room: A, template: {critcal: 'page'}}}": `did you mean "critical"?`,
	} {
		if _, problems := load(text, orders, clicks, noted); !strings.Contains(problems, want) {
			t.Errorf("%s\ngot %s\nwant %s", text, problems, want)
		}
	}
}
