package people

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

const team = `
people:
  lin: {slack: U1, wecom: LinWei, token: lin-token}
  chen: {wecom_bot: woAbC}
  mei: {}
groups: {oncall: [lin, chen]}
`

func load(text string) (*Directory, Grants, error) {
	loader := configs.NewLoader(&configs.Secrets{})
	root := loader.Parse("sluice.yaml", []byte(text))
	d := Load(root.Key("people"), root.Key("groups"),
		chat.Account{Key: "slack"}, chat.Account{Key: "wecom", AnyCase: true}, chat.Account{Key: "wecom_bot", Or: "wecom"})
	grants := LoadGrants(root.Key("grants"), d, []string{"approve", "rerun"}, []string{"loans", "hr"})
	return d, grants, loader.Err()
}

func TestGrantsApplyByGroupCommandAndProject(t *testing.T) {
	_, grants, err := load(team + `
grants:
  - {who: [oncall], can: [Rerun], projects: [loans]}
  - {who: [lin], can: [all], projects: [hr]}
  - {who: [mei], can: [approve], projects: [all]}
`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ command, project, holders string }{
		{"rerun", "loans", "chen lin"},
		{"approve", "loans", "mei"}, // lin's two grants do not combine
		{"rerun", "hr", "lin"},
		{"approve", "hr", "lin mei"},
		{"approve", "", "mei"},
		{"rerun", "", ""},
	} {
		if got := strings.Join(grants.Holders(c.command, c.project), " "); got != c.holders {
			t.Errorf("%s in %q: got %q, want %q", c.command, c.project, got, c.holders)
		}
	}
	if !grants.In("chen", "loans") || grants.In("chen", "hr") || grants.In("", "loans") {
		t.Error("any grant, and only a grant, must show its project")
	}
	if !grants.Anywhere("lin", "approve") || grants.Anywhere("chen", "approve") {
		t.Error("only lin may approve somewhere")
	}
}

func TestPeopleAreKnownByIDOrToken(t *testing.T) {
	d, _, _ := load(team)
	for _, c := range []struct{ platform, id, want string }{
		{"slack", "U1", "lin"},
		{"slack", "u1", ""},
		{"slack", "lin", ""},
		{"slack", "LinWei", ""},
		{"slack", "", ""},
		{"wecom", "linwei", "lin"},
		{"wecom_bot", "woAbC", "chen"},
		{"wecom_bot", "LINWEI", "lin"},
	} {
		if got, _ := d.Identify(c.platform, c.id); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	for token, want := range map[string]string{"lin-token": "lin", "LIN-TOKEN": "", "": ""} {
		if got, _ := d.ByToken(token); got != want {
			t.Errorf("the token %q belongs to %q", token, got)
		}
	}
}

func TestCredentialsChangeWithAnIDOrTokenOnly(t *testing.T) {
	credentials := func(old, replacement string) string {
		d, _, _ := load(strings.Replace(team, old, replacement, 1))
		text, _ := d.Credentials("lin")
		return text
	}
	before := credentials("", "")
	if credentials("U1", "U2") == before || credentials("lin-token", "new-token") == before || credentials("woAbC", "other") != before {
		t.Error("lin's credentials must depend on her ids and token, and on nothing else")
	}
}

func TestMistakesInPeopleAndGrantsAreReported(t *testing.T) {
	for config, want := range map[string]string{
		"people: {a: {wecom: Lin}, b: {wecom: LIN}}":                  "also a's",
		"people: {a: {token: same-token}, b: {token: same-token}}":    "also a's",
		"people: {a: {token: short}}":                                 "at least 8",
		"people: {a: {slack: '@a'}}":                                  "not a user id",
		"people: {a: {slak: U1}}":                                     "slack",
		"people: {owners: {}}":                                        "choose another name",
		"people: {a: {}}\ngroups: {a: [a]}":                           "cannot name a group",
		"people: {a: {}}\ngroups: {inner: [a], outer: [inner]}":       "inner",
		team + "grants: [{who: [lni], can: [approve]}]":               "lni",
		team + "grants: [{who: [lin], can: [aprove]}]":                "approve",
		team + "grants: [{who: [lin], can: [approve], projects: []}]": "projects is empty",
	} {
		if _, _, err := load(config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v, want %s", config, err, want)
		}
	}
}
