package wecom

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

const (
	defaultSocketURL = "wss://openws.work.weixin.qq.com"
	defaultAPIURL    = "https://qyapi.weixin.qq.com"
)

// CallbackSpec is the pair of keys that WeCom signs and encrypts callbacks with.
// It is exported only so that the config decoder can fill it where it is embedded.
type CallbackSpec struct {
	Token  credential `yaml:"token"`
	AESKey credential `yaml:"aes_key"`
}

type botSpec struct {
	ID           string     `yaml:"id"`
	Secret       credential `yaml:"secret"`
	SocketURL    string     `yaml:"ws_url"`
	CallbackSpec `yaml:",inline"`
}

type appSpec struct {
	CorpID       string     `yaml:"corp_id,required"`
	AgentID      int64      `yaml:"agent_id,required"`
	Secret       credential `yaml:"secret,required"`
	APIURL       string     `yaml:"api_url"`
	CallbackSpec `yaml:",inline"`
}

// credential is a secret, trimmed of the spaces that are often copied with it from a web page.
type credential struct{ configs.Secret }

// UnmarshalConfig implements configs.Unmarshaler.
func (c *credential) UnmarshalConfig(n configs.Node) {
	c.Secret = configs.Secret(strings.TrimSpace(n.Text()))
	n.Conceal(c.reveal())
}

func (c credential) reveal() string { return string(c.Secret) }

var (
	aesKeyForm     = regexp.MustCompile(`^[A-Za-z0-9+/]{43}$`)
	webhookKeyForm = regexp.MustCompile(`^[A-Za-z0-9_-]{16,}$`)
	chatIDForm     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_@.=-]*$`)
)

func (c CallbackSpec) hasCallbacks() bool { return c.Token.Secret != "" || c.AESKey.Secret != "" }

func (c CallbackSpec) check(n configs.Node) {
	switch {
	case !c.hasCallbacks():
	case c.Token.Secret == "" || c.AESKey.Secret == "":
		n.Errorf("callbacks need both `token` and `aes_key`; copy them from the page where the URL is set")
	case !aesKeyForm.MatchString(c.AESKey.reveal()):
		n.Key("aes_key").Errorf("aes_key must be the EncodingAESKey, which has 43 letters and digits; copy it again")
	}
}

func readBot(n configs.Node) botSpec {
	var spec botSpec
	if !n.Decode(&spec) {
		return spec
	}
	spec.ID = strings.TrimSpace(spec.ID)
	spec.SocketURL = readBase(n.Key("ws_url"), defaultSocketURL, "wss", "ws")
	spec.check(n)
	switch {
	case spec.hasCallbacks() && spec.Secret.Secret != "":
		n.Errorf("a bot can use only one kind of connection; keep `secret` for the long connection, or `token` and `aes_key` for URL callbacks")
	case !spec.hasCallbacks() && (spec.ID == "" || spec.Secret.Secret == ""):
		n.Errorf("the bot needs `id` and `secret` for the long connection, or `token` and `aes_key` for URL callbacks")
	}
	return spec
}

func readApp(n configs.Node) appSpec {
	var spec appSpec
	if !n.Decode(&spec) {
		return spec
	}
	spec.CorpID = strings.TrimSpace(spec.CorpID)
	spec.APIURL = strings.TrimSuffix(strings.TrimRight(readBase(n.Key("api_url"), defaultAPIURL, "https", "http"), "/"), "/cgi-bin")
	spec.check(n)
	if spec.CorpID == "" || spec.AgentID <= 0 || spec.Secret.Secret == "" {
		n.Errorf("the app's corp_id, agent_id or secret is empty; copy them from WeCom's admin console")
	}
	return spec
}

func readBase(n configs.Node, standard string, schemes ...string) string {
	text := cmp.Or(strings.TrimSpace(n.Text()), standard)
	if u, err := url.Parse(text); err != nil || u.Host == "" || !slices.Contains(schemes, u.Scheme) {
		n.Errorf("this must be an address such as %s; leave it out unless WeCom is deployed privately", standard)
	}
	return text
}

// readWebhook accepts the address as WeCom shows it, or only its key.
func readWebhook(n configs.Node) *url.URL {
	text := strings.TrimSpace(n.Text())
	n.Conceal(text)
	if webhookKeyForm.MatchString(text) {
		text = defaultAPIURL + "/cgi-bin/webhook/send?key=" + text
	}
	u, valid := chat.ParseURL(text)
	if !valid || u.Query().Get("key") == "" {
		n.Errorf("wecom_webhook must be the whole address of the group's webhook, %s/cgi-bin/webhook/send?key=…, or its key", defaultAPIURL)
		return &url.URL{}
	}
	n.Conceal(u.Query().Get("key"))
	return u
}

func readChatID(n configs.Node) string {
	id := strings.TrimSpace(n.Text())
	switch {
	case strings.Contains(id, "key="):
		n.Conceal(id)
		n.Errorf("this is a webhook's address; put it under `wecom_webhook`")
	case !chatIDForm.MatchString(id):
		n.Errorf("%q is not a chat id; type `@bot whoami` in the group to learn it", id)
	}
	return id
}
