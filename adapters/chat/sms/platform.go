// Package sms sends SMS through Alibaba Cloud's Short Message Service.
package sms

import (
	"log/slog"
	"net/http"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

// ChannelKeys are the keys of a `channels` entry that make it an Aliyun SMS channel.
var ChannelKeys = configs.Keys[channelSpec]()

const defaultAPIURL = "https://dysmsapi.aliyuncs.com/"

type spec struct {
	AccessKeyID     string         `yaml:"access_key_id,required"`
	AccessKeySecret configs.Secret `yaml:"access_key_secret,required"`
	APIURL          string         `yaml:"api_url"`
}

type channelSpec struct {
	SMS smsSpec `yaml:"aliyun_sms,required"`
}

type smsSpec struct {
	To           configs.Node     `yaml:"to"`
	SignName     string           `yaml:"sign_name,required"`
	TemplateCode string           `yaml:"template_code,required"`
	Params       map[string]field `yaml:"params"` // by the template's variable
}

// Platform is one Aliyun account. It implements chat.Platform.
type Platform struct {
	spec       spec
	configured bool
	http       *http.Client
	log        *slog.Logger
}

// New reads the config's `aliyun` section, which may be absent.
func New(section configs.Node, env chat.Env) *Platform {
	p := &Platform{spec: spec{APIURL: defaultAPIURL}, configured: section.Exists(), http: chat.NewHTTPClient(), log: env.Log}
	if !p.configured || !section.Decode(&p.spec) {
		return p
	}
	if _, valid := chat.ParseURL(p.spec.APIURL); !valid {
		section.Key("api_url").Errorf("api_url must be an address such as %s; leave it out to use that one", defaultAPIURL)
	}
	return p
}

// Channel implements chat.Platform.
func (p *Platform) Channel(node configs.Node, people chat.People) chat.Channel {
	var s channelSpec
	node.Decode(&s)
	if !p.configured {
		node.Errorf("this channel needs the top-level `aliyun` section; add it, with access_key_id and access_key_secret")
	}
	// People copy a signature as an SMS shows it, and Aliyun adds the brackets itself.
	s.SMS.SignName = strings.Trim(s.SMS.SignName, "【】 ")
	if s.SMS.Params == nil {
		s.SMS.Params = map[string]field{"job": jobField, "summary": summaryField}
	}
	return &channel{p, s.SMS, chat.ByPhone.Recipients(s.SMS.To, people)}
}
