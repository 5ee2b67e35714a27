// Package slack posts to Slack, and takes its commands by signed HTTP requests or
// over Socket Mode.
package slack

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// ChannelKeys are the keys that make an entry of `channels` a Slack channel.
var ChannelKeys = configs.Keys[channelSpec]()

type spec struct {
	BotToken      configs.Secret `yaml:"bot_token,required"`
	SigningSecret configs.Secret `yaml:"signing_secret"`
	AppToken      configs.Secret `yaml:"app_token"`
	APIURL        string         `yaml:"api_url"`
}

type channelSpec struct {
	Slack string `yaml:"slack,required"`
}

// Platform is one Slack app in one workspace. It implements chat.Listener.
type Platform struct {
	spec       spec
	configured bool
	apiURL     *url.URL
	api        *slackgo.Client
	http       *http.Client
	clock      jobs.Clock
	log        *slog.Logger
	responder  *chat.Responder

	// These are in real time, and tests shorten them.
	ackWithin, pingWithin, openWithin, maxRedial time.Duration

	updates, uploads *chat.Window
	posts            *chat.Recent[*chat.Window] // by conversation
	directs          *chat.Recent[string]       // the conversation with each user
	uncheckedMarkers *chat.Recent[struct{}]     // the markers that the last try failed to search for
}

// New reads the config's `slack` section, which may be absent.
func New(section configs.Node, env chat.Env) *Platform {
	p := &Platform{
		spec: spec{APIURL: slackgo.APIURL}, configured: section.Exists(),
		http: chat.NewHTTPClient(), clock: env.Clock, log: env.Log, responder: chat.NewResponder(env),
		ackWithin: 2500 * time.Millisecond, pingWithin: 30 * time.Second, openWithin: callTimeout, maxRedial: 30 * time.Second,
		updates: chat.NewWindow(chat.Limit{Count: 50, Per: time.Minute}),
		uploads: chat.NewWindow(chat.Limit{Count: 100, Per: time.Minute}),
		posts:   chat.NewRecent[*chat.Window](), directs: chat.NewRecent[string](),
		uncheckedMarkers: chat.NewRecent[struct{}](),
	}
	if p.configured && section.Decode(&p.spec) {
		p.spec.check(section)
	}
	// The library appends a method's name directly to this address.
	address := strings.TrimRight(strings.TrimSpace(p.spec.APIURL), "/") + "/"
	apiURL, valid := chat.ParseURL(address)
	if !valid {
		section.Key("api_url").Errorf("api_url must be an address such as %s; leave it out to reach Slack itself", slackgo.APIURL)
	}
	p.apiURL = apiURL
	p.spec.APIURL = address
	p.api = p.newClient(p.http)
	return p
}

func (p *Platform) newClient(over *http.Client) *slackgo.Client {
	return slackgo.New(string(p.spec.BotToken),
		slackgo.OptionAppLevelToken(string(p.spec.AppToken)), slackgo.OptionAPIURL(p.spec.APIURL), slackgo.OptionHTTPClient(over))
}

func (s *spec) check(section configs.Node) {
	for key, secret := range map[string]*configs.Secret{"bot_token": &s.BotToken, "signing_secret": &s.SigningSecret, "app_token": &s.AppToken} {
		*secret = configs.Secret(strings.TrimSpace(string(*secret)))
		section.Conceal(string(*secret))
		if *secret == "" && section.Has(key) {
			section.Key(key).Errorf("%s is empty; fill it in, or set the variable that it names", key)
		}
	}
	if strings.HasPrefix(string(s.BotToken), "xapp-") {
		section.Key("bot_token").Errorf("this is an app-level token, which goes in app_token; bot_token starts with xoxb- and is under OAuth & Permissions")
	}
	if strings.HasPrefix(string(s.AppToken), "xox") {
		section.Key("app_token").Errorf("app_token starts with xapp-; make one under Basic Information > App-Level Tokens, with connections:write")
	}
	if !s.listens() {
		section.Warnf("Slack can send no command or tap; add app_token (Socket Mode) or signing_secret (HTTP)")
	}
}

func (s spec) listens() bool { return s.SigningSecret != "" || s.AppToken != "" }

var (
	// A post also accepts a #name, but uploads and edits do not, and commands arrive with ids.
	validID = regexp.MustCompile(`^[CGDZUW][A-Z0-9]{8,}$`)
	idInURL = regexp.MustCompile(`/([CGD][A-Z0-9]{8,})\b`)
)

// Channel implements chat.Platform.
func (p *Platform) Channel(node configs.Node, _ chat.People) chat.Channel {
	var s channelSpec
	decoded := node.Decode(&s)
	id, at := strings.TrimSpace(s.Slack), node.Key("slack")
	switch link := idInURL.FindStringSubmatch(id); {
	case !decoded:
		if !at.Exists() {
			at.Errorf("write the channel's id, such as C024BE91L; after `slack: ` a #name is read as a comment")
		}
	case link != nil:
		id = link[1] // what "Copy link" gives
	case !validID.MatchString(id):
		at.Errorf("%q is not a Slack channel id, such as C024BE91L; in Slack, click the channel's name and copy the id at the foot of About", id)
	}
	if !p.configured {
		at.Errorf("this channel needs the top-level `slack` section; add it, with bot_token and app_token or signing_secret")
	}
	return &channel{p, id}
}

// Chat implements chat.Listener.
func (p *Platform) Chat(origin jobs.Origin) (chat.Channel, bool) {
	if !p.configured || origin.Platform != chat.Slack || !validID.MatchString(origin.Chat) {
		return nil, false
	}
	return &channel{p, origin.Chat}, true
}

// Accounts are the ids by which Slack knows a person.
var Accounts = []chat.Account{{Key: chat.Slack}}

// Diagnose implements doctor.Diagnoser.
func (p *Platform) Diagnose(ctx context.Context) []doctor.Finding {
	if !p.configured {
		return nil
	}
	_, err := p.api.AuthTestContext(ctx)
	found := doctor.Outcome(classify("try bot_token", err), "Slack accepts bot_token", "correct slack.bot_token")
	if p.spec.AppToken != "" {
		// This only asks for an address. A connection would receive some of the running service's
		// commands.
		_, _, err := p.api.StartSocketModeContext(ctx)
		found = append(found, doctor.Outcome(classify("try app_token", err), "Slack accepts app_token", "correct slack.app_token, and turn Socket Mode on")...)
	}
	return found
}

// Diagnose implements doctor.Diagnoser. Only a member can read a channel, so reading it shows
// whether the bot is a member. The scope for reading is optional, so other refusals prove nothing.
func (c *channel) Diagnose(ctx context.Context) []doctor.Finding {
	conversation, err := c.conversation(ctx, c.id)
	if err == nil && conversation == c.id {
		_, err = c.api.GetConversationHistoryContext(ctx, &slackgo.GetConversationHistoryParameters{ChannelID: c.id, Limit: 1})
		if codeOf(err) != "" && !hasCode(err, noAccess) {
			return nil
		}
		err = classify("read "+c.id, err)
	}
	if _, limited := chat.RateLimitWait(err); limited {
		return nil
	}
	return doctor.Outcome(err, "the bot can reach "+c.id, "check the channel's id, and that the bot is in it")
}
