// Package wecom connects Sluice to WeCom (企业微信): the smart bot, over its long
// connection or URL callbacks; group webhooks; and a self-built app.
package wecom

import (
	"context"
	"net/http"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// ChannelKeys are the keys that make an entry of `channels` a WeCom channel.
var ChannelKeys = []string{"wecom", "wecom_webhook", "wecom_app"}

// Platform is one WeCom tenant. It implements chat.Listener.
type Platform struct {
	env       chat.Env
	responder responder
	webhooks  lazyMap[*webhook]
	linger    time.Duration

	// Each is nil unless it is configured. At most one of bot and callback is set.
	bot      *socketBot
	callback *callbackBot
	app      *app
}

// New reads the `wecom` section, which may be absent, and reports problems on its nodes.
func New(section configs.Node, env chat.Env) *Platform {
	env.Log = env.Log.With("platform", "wecom")
	p := &Platform{env: env, responder: responder{chat.NewResponder(env), env}, linger: chat.ShutdownGrace}
	var spec struct {
		Bot configs.Node `yaml:"bot"`
		App configs.Node `yaml:"app"`
	}
	section.Decode(&spec)
	if spec.Bot.Exists() {
		if bot := readBot(spec.Bot); bot.hasCallbacks() {
			p.callback = &callbackBot{responder: p.responder, crypter: crypter{CallbackSpec: bot.CallbackSpec}, respondWithin: responseDeadline}
		} else {
			p.bot = newSocketBot(bot, p.responder)
		}
	}
	if spec.App.Exists() {
		p.app = newApp(readApp(spec.App), p.responder)
	}
	return p
}

// Channel implements chat.Platform.
func (p *Platform) Channel(n configs.Node, people chat.People) chat.Channel {
	var spec struct {
		Chat    configs.Node `yaml:"wecom"`
		Webhook configs.Node `yaml:"wecom_webhook"`
		App     configs.Node `yaml:"wecom_app"`
	}
	n.Decode(&spec)
	if spec.App.Exists() {
		if spec.Chat.Exists() || spec.Webhook.Exists() {
			spec.App.Errorf("wecom_app sends direct messages to people; put the group in a channel of its own")
		}
		if p.app == nil {
			spec.App.Errorf("wecom_app needs the app; add `wecom: {app: {corp_id: …, agent_id: …, secret: …}}`")
			return &group{}
		}
		return &appChannel{p.app, byUserID.Recipients(spec.App, people).For}
	}
	g := &group{env: p.env}
	if spec.Webhook.Exists() {
		address := readWebhook(spec.Webhook)
		g.webhook = p.webhooks.get(address.String(), newWebhook(address, p.env))
	}
	if spec.Chat.Exists() {
		g.to = address{ID: readChatID(spec.Chat)}
		g.bot = p.bot
	}
	switch {
	case !spec.Chat.Exists() && g.webhook == nil:
		n.Errorf("a WeCom channel needs a value for `wecom` (a chat id), `wecom_webhook` or `wecom_app`")
	case spec.Chat.Exists() && p.bot == nil && p.callback == nil:
		spec.Chat.Errorf("a chat id needs the smart bot; add `wecom: {bot: {id: …, secret: …}}`, or use wecom_webhook alone")
	case g.bot == nil && g.webhook == nil:
		spec.Chat.Errorf("a bot on URL callbacks cannot post by itself; add the group's `wecom_webhook`, or give the bot a `secret` for the long connection")
	}
	return g
}

// Routes implements chat.Listener.
func (p *Platform) Routes(h chat.Handler) map[string]http.Handler {
	routes := map[string]http.Handler{}
	if p.callback != nil {
		routes["/wecom/bot"] = p.callback.endpoint(h)
	}
	if p.app != nil && p.app.spec.hasCallbacks() {
		routes["/wecom/app"] = p.app.endpoint(h)
	}
	return routes
}

// Listen implements chat.Listener. Only Listen subscribes, because a second subscriber would evict
// the running service. It reconnects after every failure, unless the secret is refused repeatedly.
func (p *Platform) Listen(ctx context.Context, h chat.Handler) error {
	if p.bot == nil {
		<-ctx.Done()
		p.drain()
		return nil
	}
	// Posts in progress still need the connection for their acks, or they would be sent again.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	defer context.AfterFunc(ctx, func() {
		p.drain()
		disconnect()
	})()
	if err := p.bot.listen(connected, h); isPermanent(err) {
		return err
	}
	return nil
}

// drain waits briefly for the answers and posts in progress.
func (p *Platform) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), p.linger)
	defer cancel()
	p.responder.Wait(ctx)
	if p.bot != nil {
		p.bot.link.drain(ctx)
	}
}

// Chat implements chat.Listener.
func (p *Platform) Chat(origin jobs.Origin) (chat.Channel, bool) {
	switch {
	case origin.Platform == chat.WeComBot && p.bot != nil:
		return &group{env: p.env, bot: p.bot, to: addressOf(origin)}, true
	case origin.Platform == chat.WeComBot && p.callback != nil:
		return lateChannel{p.callback, origin}, true
	case origin.Platform == chat.WeComApp && p.app != nil:
		return &appChannel{p.app, func(chat.Post) ([]string, error) { return []string{origin.Chat}, nil }}, true
	default:
		return nil, false
	}
}

// Accounts are the kinds of id that WeCom has for a person. The smart bot receives encrypted ids,
// unless a super admin created it.
var Accounts = []chat.Account{{Key: chat.WeComApp, AnyCase: true}, {Key: chat.WeComBot, Or: chat.WeComApp}}
