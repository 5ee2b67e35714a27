package command

// flag is an option of a command.
type flag struct {
	name, alias string
	value       string // what its value is called; empty for a switch
	help        string
}

var (
	dateFlag           = &flag{"date", "日期", "D", "the slot's day or time: `2027-01-02`, `20270102`, `2027-01-02T13:00`, `today`, `yesterday`"}
	bizDateFlag        = &flag{"bizdate", "业务日期", "D", "the business date, so the slot of the day after"}
	bizRangeFlag       = &flag{"bizdate", "业务日期", "", "with `backfill`: FROM and TO are business dates"}
	attemptFlag        = &flag{"attempt", "尝试", "N", "refuse unless N is still the run's latest attempt; when reading, show attempt N"}
	startFlag          = &flag{"start", "启动", "", "refuse unless the run still waits for approval to start"}
	downstreamFlag     = &flag{"downstream", "下游", "", "also every run below it"}
	failedFlag         = &flag{"failed", "失败", "", "every run that ended badly and is neither approved nor rejected"}
	missedFlag         = &flag{"missed", "错过", "", "every slot that fell in a downtime and did not run"}
	projectFlag        = &flag{"project", "项目", "P", "only this project"}
	ignoreUpstreamFlag = &flag{"ignore-upstream", "忽略上游", "", "do not wait for upstream runs that do not exist; needs the `approve` right"}
	yesFlag            = &flag{"yes", "确认", "", "skip the preview"}
	confirmFlag        = &flag{"confirm", "确认码", "CODE", "do what the preview with this code showed, if nothing has changed since"}
	pageFlag           = &flag{"page", "页", "N", "page N of a long answer"}
	messageFlag        = &flag{"message", "消息", "NAME", "what the merged message of this name lists, unless it has changed since"}
	sourceFlag         = &flag{"source", "数据源", "NAME", "every run that failed because this source could not be reached"}
	incidentFlag       = &flag{"incident", "事件", "N", "refuse unless N is still the table's latest incident"}
	sameCauseFlag      = &flag{"same-cause", "同因", "", "also the other tables that have the same root cause"}
)
