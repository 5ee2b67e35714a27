package command

import "github.com/sluicebot/sluice/bot/command/syntax"

type flags = []*syntax.Flag

func newFlag(name, alias, value, help string) *syntax.Flag {
	return &syntax.Flag{Name: name, Alias: alias, Value: value, Help: help}
}

// The flags that several commands share. A flag that one command has is in that command's file.
var (
	dateFlag       = syntax.Date
	pageFlag       = syntax.Page
	bizDateFlag    = newFlag("bizdate", "业务日期", "D", "the business date, which means the slot of the next day")
	attemptFlag    = newFlag("attempt", "尝试", "N", "refuse unless N is still the run's latest attempt; when reading, show attempt N")
	projectFlag    = newFlag("project", "项目", "P", "only this project")
	startFlag      = newFlag("start", "启动", "", "refuse unless the run still waits for approval to start")
	downstreamFlag = newFlag("downstream", "下游", "", "also every downstream run")
	missedFlag     = newFlag("missed", "错过", "", "every slot that did not run because Sluice was down")
	messageFlag    = newFlag("message", "消息", "NAME", "everything that the merged message with this name lists, except what has changed since")
	sourceFlag     = newFlag("source", "数据源", "NAME", "every run that failed because this source could not be reached")
	previewFlag    = newFlag("preview", "预览", "", "show what the command would do, and wait for a confirmation")
	yesFlag        = newFlag("yes", "确认", "", "skip the preview")
	confirmFlag    = newFlag("confirm", "确认码", "CODE", "do what the preview with this code showed, if nothing has changed since")
)
