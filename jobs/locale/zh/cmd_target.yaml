# bot/command/expected.go
which_table: "请指定表。"

# bot/command/find.go
job_removed: "{{.job}} 已不在配置中，其运行仍可放行或驳回。"
which_job: "请指定任务。"
several_jobs: "\"{{.typed}}\" 匹配到 {{.count}} 个任务：{{.jobs}}，请指明。"
no_job_near: "没有任务 \"{{.typed}}\"，是不是 {{.jobs}}？"
no_job_in_chat: "没有名为 \"{{.typed}}\" 的任务发往本群；其他任务请私聊我。"
no_project: "没有你可查看的项目 \"{{.typed}}\"。"

# bot/command/find_incident.go
several_alerts: "多个项目的告警使用该 key，请用名称指明，如 {{.alert}}。"

# bot/command/find_run.go
two_dates: "--date 和 --bizdate 只能用一个。"
bad_date: "无法识别日期 \"{{.typed}}\"；请写 2027-01-02、20270102、2027-01-02T13:00、今天 或 昨天。"
bizdate_with_time: "业务日期不能带时间：\"{{.typed}}\"。如需指定某次调度，请用 --date。"
no_attempt: "该运行没有第 {{.attempt}} 次尝试，最新为第 {{.latest}} 次。"
no_run_on_date: "{{.job}} 在 {{.date}} 没有运行记录。"
never_run: "{{.job}} 还没有运行过；可用 run {{.job}} 启动。"
several_runs: "{{.job}} 有 {{.count}} 个运行待处理，请用 --date 指明或点击按钮。"
stale_attempt: "该按钮已过期，未做任何更改：第 {{.attempt}} 次尝试已{{if .who}}由 {{.who}} {{end}}发起，当前状态：{{.state}}。"

# bot/command/find_table.go
several_tables: "\"{{.typed}}\" 匹配到 {{.count}} 张表：{{.tables}}，请指明。"
no_table_near: "没有名为 \"{{.typed}}\" 的受监控表，是不是 {{.near}}？"
no_table: "没有你可在此查看的受监控表或 schema \"{{.typed}}\"。"

# bot/command/lineage.go
which_job_or_table: "请指定任务或表。"
no_job_or_table: "没有你可在此查看的任务或表 \"{{.typed}}\"。"

# bot/command/resend.go
no_channel: "没有你可查看的频道 \"{{.typed}}\"；输入 status 查看哪些频道有死信。"

# bot/command/rights.go
no_right_in_hidden_project: "该操作涉及你在此无权查看的项目，而你没有该项目的 {{.command}} 权限。"
no_right: "你没有{{if .project}}项目 {{.project}} 的{{end}} {{.command}} 权限。{{if .holders}}可以联系有权限的人处理：{{.holders}}。{{else}}请联系 Sluice 管理员开通。{{end}}{{if not .person}}Sluice 还没有登记你的账号；输入 whoami 可查看 ID，交给管理员添加。{{end}}"
missing_grant: "你没有{{if .project}}项目 {{.project}} 的{{end}} {{.command}} 权限。需要在 grants 中添加：{who: [{{or .person \"NAME\"}}], can: [{{.command}}]{{if .project}}, projects: [{{.project}}]{{end}}}"

# bot/command/trail.go
no_right_in_one_project: "你在该命令涉及的某个项目中没有权限。"
not_allowed_in_one_project: "该命令涉及的某个项目中有任务不允许此操作。"
no_job: "没有你可查看的任务 \"{{.typed}}\"。"
