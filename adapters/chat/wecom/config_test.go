package wecom

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/configs"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/jobs"
)

func load(secrets *configs.Secrets, section, channel string) (chat.Channel, error) {
	loader := configs.NewLoader(secrets)
	root := loader.Parse("sluice.yaml", fmt.Appendf(nil, "wecom: %s\nchannel: %s\npeople: %s", section, channel, everyone))
	p := New(root.Key("wecom"), chat.Env{Clock: jobs.SystemClock{}, Log: slog.New(slog.DiscardHandler)})
	c := p.Channel(root.Key("channel"), people.Load(root.Key("people"), root.Key("groups"), Accounts...))
	return c, loader.Err()
}

func TestConfigErrorsSayHowToFixThem(t *testing.T) {
	const (
		bot  = "{bot: {id: aib1, secret: hush-1}}"
		app  = "{app: {corp_id: ww1, agent_id: 1, secret: hush-1}}"
		keys = "token: hush-2, aes_key: " + fake.BotAESKey
		hook = "{wecom_webhook: 693a91f6-7aoc-4bc4-97a0}"
	)
	for _, c := range []struct{ section, channel, want string }{
		{"", hook, ""},
		{bot, "{wecom: wrData}", ""},
		{app, "{wecom_app: [owners, lin]}", ""},
		{"{bot: {" + keys + "}}", hook, ""},
		{"{bots: {}}", hook, `1: unknown key "bots"; did you mean "bot"?`},
		{"{bot: {id: aib1}}", hook, "1: the bot needs `id` and `secret`"},
		{"{bot: {id: aib1, secret: hush-1, " + keys + "}}", hook, "only one kind of connection"},
		{"{bot: {token: hush-2}}", hook, "both `token` and `aes_key`"},
		{"{bot: {token: hush-2, aes_key: hush-3}}", hook, "43 letters"},
		{"{bot: {id: aib1, secret: hush-1, ws_url: 'https://w.example'}}", hook, "such as wss://"},
		{"{app: {corp_id: ww1, secret: hush-1}}", hook, "needs `agent_id`"},
		{"", "{wecom: wrData}", "2: a chat id needs the smart bot"},
		{"{bot: {" + keys + "}}", "{wecom: wrData}", "2: a bot on URL callbacks cannot post"},
		{bot, "{wecom: 数据群}", "whoami"},
		{bot, "{wecom: 'https://w.example/send?key=hush-4'}", "under `wecom_webhook`"},
		{bot, "{wecom: }", "needs a value"},
		{"", "{wecom_webhook: 'https://w.example/send?kye=hush-4'}", "whole address"},
		{bot, "{wecom_app: [lin]}", "needs the app"},
		{app, "{wecom_app: [linn]}", `did you mean "lin"?`},
		{app, "{wecom_app: ['@all']}", "unknown person"},
		{app, "{wecom_app: [zhao]}", "zhao has no valid `wecom`"},
		{app, "{wecom_app: [lin], wecom_webhook: 693a91f6-7aoc-4bc4-97a0}", "a channel of its own"},
	} {
		channel, err := load(new(configs.Secrets), c.section, c.channel)
		if channel.Abilities().MaxFile == 0 || (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush")) {
			t.Errorf("%s with %s: got %v, want %q", c.section, c.channel, err, c.want)
		}
	}
}

func TestCredentialsAreConcealed(t *testing.T) {
	secrets := new(configs.Secrets)
	section := "{bot: {id: aib1, secret: ' hush-1 '}, app: {corp_id: ww1, agent_id: 1, secret: hush-2, token: hush-3, aes_key: " + fake.AppAESKey + "}}"
	if _, err := load(secrets, section, "{wecom_webhook: 'https://w.example/send?key=hush-4'}"); err != nil {
		t.Fatal(err)
	}
	if got := secrets.Redact("hush-1 hush-2 hush-3 hush-4 " + fake.AppAESKey); strings.Count(got, configs.Redacted) != 5 {
		t.Error(got)
	}
}
