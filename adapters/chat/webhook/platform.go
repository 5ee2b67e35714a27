// Package webhook posts messages to any HTTP address, with a body that the user defines. It has
// built-in support for DingTalk's and Feishu's group robots.
package webhook

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// ChannelKeys are the keys of a `channels` entry that make it a webhook.
var ChannelKeys = configs.Keys[channelSpec]()

type channelSpec struct {
	Webhook configs.Node `yaml:"webhook,required"`
}

type spec struct {
	URL     configs.Secret    `yaml:"url,required"`
	Body    string            `yaml:"body"`
	Headers map[string]string `yaml:"headers"`
	To      configs.Node      `yaml:"to"`
	Success string            `yaml:"success"`
	MaxText int               `yaml:"max_text"`
	Robot   robotName         `yaml:"robot"`
	Secret  configs.Secret    `yaml:"secret"`
}

const (
	defaultMaxText = 4000
	minMaxText     = 40
	defaultBody    = `{"id": {{.ID}}, "title": {{.Title}}, "text": {{.Text}}, "severity": {{.Severity}}, ` +
		`"job": {{.Job}}, "project": {{.Project}}, "phones": {{.Phones}}, "link": {{.Link}}}`
)

// Platform implements chat.Platform. It has no section of its own in the config.
type Platform struct {
	clock   jobs.Clock
	http    *http.Client
	windows sync.Map // a robot's URL → *chat.Window, kept through reloads
}

// New returns the platform.
func New(_ configs.Node, env chat.Env) *Platform {
	return &Platform{clock: env.Clock, http: chat.NewHTTPClient()}
}

// Channel implements chat.Platform.
func (p *Platform) Channel(node configs.Node, people chat.People) chat.Channel {
	var entry channelSpec
	c := &channel{Platform: p, spec: spec{MaxText: defaultMaxText}}
	if !node.Decode(&entry) {
		return c
	}
	at := entry.Webhook
	if at.IsScalar() {
		c.URL.UnmarshalConfig(at)
	} else if !at.Decode(&c.spec) {
		return c
	}
	address, valid := chat.ParseURL(strings.TrimSpace(string(c.URL)))
	if !valid {
		at.Key("url").Errorf("url must be a whole address that starts with https:// or http://")
		return c
	}
	c.address = address
	c.to = chat.ByPhone.Recipients(c.To, people)
	c.header = readHeaders(at.Key("headers"), c.Headers)
	c.robot = robots[cmp.Or(c.Robot, guessRobot(address, c.Body))]
	c.conceal(at)
	c.check(at)
	var err error
	if c.body, err = parseBody(cmp.Or(c.Body, c.robot.body, defaultBody), c.header.Get("Content-Type")); err != nil {
		at.Key("body").Errorf("body: %v", err)
	}
	return c
}

func (c *channel) check(at configs.Node) {
	if c.Secret != "" && c.robot.sign == nil {
		at.Key("secret").Errorf("`secret` signs requests to a robot; add `robot: dingtalk` or `robot: feishu`, or put a token under `headers`")
	}
	if c.MaxText < minMaxText {
		at.Key("max_text").Errorf("max_text must be at least %d characters", minMaxText)
	}
	if strings.Contains(string(c.URL), "{{") {
		at.Key("url").Errorf("fields are filled in under `body` only; for a gateway that wants parameters, set the header Content-Type: %s", formType)
	}
}

func readHeaders(at configs.Node, headers map[string]string) http.Header {
	header := http.Header{"Content-Type": {"application/json; charset=utf-8"}}
	for name, value := range headers {
		value = strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			at.Key(name).Errorf("the header %q must be one word, with a value of one line", name)
		}
		header.Set(name, value)
	}
	return header
}

// conceal registers the parts of the address and headers that look like tokens, because a server's
// error may quote one alone. Short parts are ordinary words such as "send".
func (c *channel) conceal(at configs.Node) {
	const shortestToken = 12
	pieces := slices.Concat(strings.Split(c.address.Path, "/"), slices.Concat(slices.Collect(maps.Values(c.address.Query()))...))
	for name, values := range c.header {
		if !slices.Contains([]string{"Content-Type", "Accept", "User-Agent"}, name) {
			pieces = append(pieces, strings.Fields(values[0])...)
		}
	}
	for _, piece := range pieces {
		if len(piece) >= shortestToken {
			at.Conceal(piece)
			c.secrets.Add(piece)
		}
	}
	c.secrets.Add(string(c.URL))
}
