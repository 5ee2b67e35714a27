package slack

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/jobs"
)

const goodSection = "slack: {bot_token: xoxb-secret, signing_secret: hush-hush}\n"

func TestConfigErrorsNameTheWayOut(t *testing.T) {
	const goodChannel = "\nchannel: {slack: C024BE91L}"
	for config, want := range map[string]string{
		goodSection + `channel: {slack: "#data"}`:                        `sluice.yaml:2: "#data" is not a Slack channel id`,
		goodSection + "channel:\n  slack: #data":                         "read as a comment",
		goodSection + "channel: {slack: C1}":                             "copy the id",
		goodChannel:                                                      "needs the top-level `slack` section",
		"slack: {signing_secret: hush-hush}" + goodChannel:               "needs `bot_token`",
		"slack: {bot_token: xapp-secret}" + goodChannel:                  "goes in app_token",
		"slack: {bot_token: b, app_token: xoxb-secret}" + goodChannel:    "starts with xapp-",
		`slack: {bot_token: b, signing_secret: " "}` + goodChannel:       "signing_secret is empty",
		"slack: {bot_token: b, api_url: slack.com}" + goodChannel:        "api_url must be an address",
		"slack: {bot_token: b, signing_secrte: hush-hush}" + goodChannel: `did you mean "signing_secret"`,
	} {
		_, _, loader := load(config, nil)
		if err := loader.Err(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-secret") {
			t.Errorf("%s\ngot %v, want %q", config, err, want)
		}
	}
}

func TestChannelIDAsPeopleCopyIt(t *testing.T) {
	for _, id := range []string{"C024BE91L", `" C024BE91L "`, `"https://acme.slack.com/archives/C024BE91L"`} {
		_, channel, loader := load(goodSection+"channel: {slack: "+id+"}", nil)
		if got := channel.Abilities().Chat; loader.Err() != nil || got != "C024BE91L" {
			t.Errorf("%s: got %q, %v", id, got, loader.Err())
		}
	}
}

func TestWithoutAWayInButtonsAreTyped(t *testing.T) {
	r := newRig(t)
	r.start("{bot_token: " + fakeslack.BotToken + ", api_url: " + strconv.Quote(strings.TrimSuffix(r.slack.APIURL(), "/")) + "}")
	if m := r.post(chat.Post{Key: "k", Message: summary()}); len(m.Buttons) > 0 || !m.Has("Rerun → sluice do rerun orders_quality") {
		t.Errorf("got %q with %q", m.Text, m.Labels())
	}
	if routes := r.platform.Routes(&handler{}); len(routes) > 0 {
		t.Errorf("%d routes are open without a signing secret", len(routes))
	}
}

func TestChatIsOnlySlacks(t *testing.T) {
	r := newRig(t)
	if _, ok := r.platform.Chat(jobs.Origin{Platform: chat.WeComBot, Chat: fakeslack.Channel}); ok {
		t.Error("took another platform's chat")
	}
}

func TestManifestHasWhatTheAdapterUses(t *testing.T) {
	data, err := os.ReadFile("../../../configs/slack-manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
	}
	if err := yaml.Unmarshal(data, &manifest); err != nil {
		t.Fatal(err)
	}
	for _, scope := range append(fakeslack.Scopes(), "commands", "app_mentions:read") {
		if !slices.Contains(manifest.OAuth.Scopes.Bot, scope) {
			t.Errorf("the scope %s is missing", scope)
		}
	}
	for path := range newRig(t).platform.Routes(&handler{}) {
		if !strings.Contains(string(data), path) {
			t.Errorf("the path %s is missing", path)
		}
	}
}
