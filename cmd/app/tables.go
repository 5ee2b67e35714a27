package app

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/adapters/chat/email"
	"github.com/sluicebot/sluice/adapters/chat/room"
	"github.com/sluicebot/sluice/adapters/chat/slack"
	"github.com/sluicebot/sluice/adapters/chat/sms"
	"github.com/sluicebot/sluice/adapters/chat/webhook"
	"github.com/sluicebot/sluice/adapters/chat/wecom"
	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/adapters/files"
	"github.com/sluicebot/sluice/adapters/scheduler/airflow"
	"github.com/sluicebot/sluice/adapters/scheduler/dolphin"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/check"
	"github.com/sluicebot/sluice/jobs/kinds/digest"
	httpjob "github.com/sluicebot/sluice/jobs/kinds/http"
	"github.com/sluicebot/sluice/jobs/kinds/monitor"
	"github.com/sluicebot/sluice/jobs/kinds/shell"
	sqljob "github.com/sluicebot/sluice/jobs/kinds/sql"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
	"github.com/sluicebot/sluice/jobs/kinds/wait"
)

// kinds lists the job kinds by their config key.
var kinds = map[string]func(configs.Node, jobs.Env) jobs.Kind{
	"check":     check.New,
	"digest":    digest.New,
	"wait_sql":  wait.NewSQL,
	"shell":     shell.New,
	"http":      httpjob.New,
	"trigger":   trigger.New,
	"wait_file": wait.NewFile,
	"sql":       sqljob.New,
	"monitor":   monitor.New,
}

// Kinds lists the keys of the kinds of job.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// sources lists the kinds of source by the schemes of their URLs.
var sources = []struct {
	schemes []string
	open    func(configs.Node, jobs.SourceEnv) jobs.Source
}{
	{database.Schemes(), database.Open},
	{files.Schemes(), files.Open},
	{dolphin.Schemes(), dolphin.Open},
	{airflow.Schemes(), airflow.Open},
}

// platforms lists the ways to reach people. Each has an optional top-level section in the config,
// the keys by which a channel selects it, and its kinds of user id.
var platforms = []struct {
	section     string
	channelKeys []string
	accounts    []chat.Account
	build       func(configs.Node, Env) chat.Platform
}{
	{"slack", slack.ChannelKeys, slack.Accounts, platform(slack.New)},
	{"wecom", wecom.ChannelKeys, wecom.Accounts, platform(wecom.New)},
	{"smtp", email.ChannelKeys, nil, platform(email.New)},
	{"aliyun", sms.ChannelKeys, nil, platform(sms.New)},
	{"", webhook.ChannelKeys, nil, platform(webhook.New)},
	{"", room.ChannelKeys, nil, newRooms},
}

func platform[P chat.Platform](build func(configs.Node, chat.Env) P) func(configs.Node, Env) chat.Platform {
	return func(section configs.Node, env Env) chat.Platform {
		return build(section, chat.Env{Clock: env.Clock, Log: env.Log})
	}
}
