# bot/command/audit.go
audit_title: "审计日志"
audit_empty: "暂无记录。"
audit_done: "已执行"
audit_refused: "已拒绝"
audit_line: "{{.time}} {{.who}}（{{.platform}}）：{{.command}} → {{.verdict}} · {{.result}}"

# bot/command/details.go
no_files: "第 {{.attempt}} 次尝试没有明细文件：{{.state}}。"
files_on_page: "明细文件见该运行的页面。"
files_by_api: "请带令牌 GET 以下地址："
files_not_here: "{{.job}} 不发往本会话，而文件会被这里所有人看到；请私聊我。"
files_sent: "正在发送第 {{.attempt}} 次尝试的明细文件。"
earlier_files: "第 {{.attempt}} 次尝试有明细文件，点击按钮可发送。"

# bot/command/digest.go
bad_digest_scope: "\"{{.typed}}\" 既不是你可查看的项目，也不是 1h 到 92d 之间的周期。"

# bot/command/history.go
history_title: "{{.job}} 的运行历史"
history_empty: "没有可显示的运行记录。"
attempt: "第 {{.attempt}} 次，{{.time}}{{if .who}}，由 {{.who}} 发起{{end}}"

# bot/command/mute.go
muted_until: "已由 {{.who}} 静音至 {{.time}}"

# bot/command/overview.go
day_title: "{{or .project \"状态\"}} · {{.date}}（业务日期 {{.bizdate}}）"
no_jobs: "这里没有你可查看的任务。输入 whoami 查看你和本会话的 ID。"
count_of_state: "{{.state}} {{.count}}"
stale: "已过时"
no_runs_on_day: "当天暂无运行。"
unresolved: "待处理：{{.count}}{{.or_more}}"
approvals: "等待批准后启动：{{.jobs}}"
or_more: "+"
rerun_failed: "重跑失败项"
external_alert: "告警 {{.alert}}：{{.title}}"
external_alerts: "最近一天共有 {{.count}} 条外部告警"
undelivered: "发往 {{.channel}} 未送达：{{.count}} 条死信（{{.error}}）"

# bot/command/status.go
never_run: "还没有运行过。"
job_removed: "该任务已不在配置中"
missed_without_runs: "另有 {{.count}} 次错过的调度没有运行记录；处理请输入 rerun {{.job}} --missed 或 approve {{.job}} --missed"
paused: "已被 {{.who}} 暂停（自 {{.time}}）"
manual: "手动运行"
next_slot: "下次调度 {{.time}}"

# bot/command/status_table.go
table_title: "表 {{.table}}"
table_watched: "表监控：{{.state}}"
table_not_watched: "未开启表监控。"
table_unused: "未发现检查、写入或读取该表的任务。"
table_users_hidden: "另有 {{.count}} 个你在此无权查看的任务或表与该表相连。"
table_reader: "{{.job}}（读取）"
table_writer: "{{.job}}（写入）"
table_checker: "{{.job}}（质量检查）"
idle_job: "▫️ {{.job}}：{{.state}}"
job_without_run: "▫️ {{.job}}：无运行记录"

# bot/command/why.go
why_stale: "结果已过时：以下上游运行此后被重跑，且尚未通过或放行："
why_waiting: "它在等待，根源是："
why_between: "中间等待的运行："
run_between: "↳ {{.run}}"
why_others: "另有 {{.count}} 个上游运行也在阻塞它"
approve_missed: "放行错过的调度"
hidden_job: "你无权查看的任务"
slot_not_due: "{{.run}}：调度时间未到"
slot_missed: "{{.run}}：该次调度已错过，没有运行记录"
slot_without_run: "{{.run}}：该调度时间没有运行记录"

# bot/command/wording.go
state_of_attempt: "{{.state}}（第 {{.attempt}} 次尝试）"
run_line: "{{.icon}} {{.label}}：{{.state}}{{if .reason}} · {{.reason}}{{end}}"

# bot/view/audit.go
audit_service: "服务自身"
audit_bulk_result: "{{.result}}：{{.jobs}}（共 {{.count}} 个）"
