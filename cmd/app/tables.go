package app

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/adapters/airflow"
	"github.com/sluicebot/sluice/adapters/aliyun"
	"github.com/sluicebot/sluice/adapters/dolphin"
	"github.com/sluicebot/sluice/adapters/email"
	"github.com/sluicebot/sluice/adapters/remotefs"
	"github.com/sluicebot/sluice/adapters/room"
	"github.com/sluicebot/sluice/adapters/slack"
	"github.com/sluicebot/sluice/adapters/sqldb"
	"github.com/sluicebot/sluice/adapters/webhook"
	"github.com/sluicebot/sluice/adapters/wecom"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/digest"
	"github.com/sluicebot/sluice/jobs/monitor"
	"github.com/sluicebot/sluice/jobs/quality"
	"github.com/sluicebot/sluice/jobs/request"
	"github.com/sluicebot/sluice/jobs/script"
	"github.com/sluicebot/sluice/jobs/shell"
	"github.com/sluicebot/sluice/jobs/trigger"
	"github.com/sluicebot/sluice/jobs/wait"
)

// kinds is the kinds of job, by their key.
var kinds = map[string]func(configs.Node, jobs.Env) jobs.Kind{
	"check":     quality.New,
	"digest":    digest.New,
	"wait_sql":  wait.NewSQL,
	"shell":     shell.New,
	"http":      request.New,
	"trigger":   trigger.New,
	"wait_file": wait.NewFile,
	"sql":       script.New,
	"monitor":   monitor.New,
}

// Kinds lists the keys of the kinds of job.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// sources is the kinds of source, by the schemes of their URLs.
var sources = []struct {
	schemes []string
	open    func(configs.Node, jobs.SourceEnv) jobs.Source
}{
	{sqldb.Schemes(), sqldb.Open},
	{remotefs.Schemes(), remotefs.Open},
	{dolphin.Schemes(), dolphin.Open},
	{airflow.Schemes(), airflow.Open},
}

// platforms is the ways to reach people: each with its section at the top of the
// config, if it has one, the keys by which a channel picks it, and its ids for people.
var platforms = []struct {
	section     string
	channelKeys []string
	accounts    []chat.Account
	build       func(configs.Node, Env) chat.Platform
}{
	{"slack", slack.ChannelKeys, slack.Accounts, platform(slack.New)},
	{"wecom", wecom.ChannelKeys, wecom.Accounts, platform(wecom.New)},
	{"smtp", email.ChannelKeys, nil, platform(email.New)},
	{"aliyun", aliyun.ChannelKeys, nil, platform(aliyun.New)},
	{"", webhook.ChannelKeys, nil, platform(webhook.New)},
	{"", room.ChannelKeys, nil, newRooms},
}

func platform[P chat.Platform](build func(configs.Node, chat.Env) P) func(configs.Node, Env) chat.Platform {
	return func(section configs.Node, env Env) chat.Platform {
		return build(section, chat.Env{Clock: env.Clock, Log: env.Log})
	}
}
