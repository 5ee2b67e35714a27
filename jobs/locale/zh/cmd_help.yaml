# bot/command/ack.go
ack: "认领告警：表示正在处理，并停止升级"

# bot/command/approve.go
approve: "放行未通过的运行、结束对文件或查询的等待，或批准任务启动"

# bot/command/audit.go
audit: "查看谁做了什么变更、谁被拒绝"

# bot/command/backfill.go
backfill: "补跑一段历史调度，优先级低于正常调度"

# bot/command/cancel.go
cancel: "停止等待中或运行中的任务，或整个补数（如 B12）"

# bot/command/confirm.go
confirm: "执行你在本会话中最近一次预览的操作"

# bot/command/details.go
details: "重新发送某次运行的异常明细文件"

# bot/command/digest.go
digest: "汇总最近一天或指定周期（如 7d）的情况，并与上期对比"

# bot/command/expected.go
expected: "将表的异常标记为符合预期，基线会据此学习"

# bot/command/health.go
health: "查看受监控表的健康状况，或某张表的详情"

# bot/command/help.go
help: "列出命令，或说明某个命令"
for_viewers: "有查看权限的人"
for_owners: "任务负责人或被授权者"
for_grants: "仅被授权者"
title: "Sluice 命令"
footer: "加 --date 日期 或 --bizdate 业务日期 可指定某天。输入 帮助 命令 查看详情。"
who_may: "谁可使用：{{.audience}}"
options: "选项：{{.options}}"
line: "{{.alias}}（{{.usage}}）：{{.help}}"

# bot/command/history.go
history: "列出任务的历次运行；指定日期则列出各次尝试"

# bot/command/lineage.go
lineage: "查看任务或表的上下游"

# bot/command/login.go
login: "获取登录控制台的一次性链接"
login_in_slack_channel: "链接会被这里所有人看到。请输入 /sluice login（回复仅你可见），或私聊我。"
login_in_group: "链接会被这里所有人看到，请私聊我发送 登录。"
login_unknown_sender: "只有 people 中的人可以登录，你还不在其中；输入 whoami 查看你的 ID。"
login_link: "此链接用于 {{.who}} 登录控制台，{{.minutes}} 分钟内有效且只能使用一次，请勿转发。"
login_link_is_local: "未设置 public_url，链接只能在服务所在的机器上打开。"

# bot/command/mute.go
mute: "暂停其告警一段时间（如 2h、2小时），任务照常运行；表可不写时长，则一直静音"
unmute: "立即结束静音"

# bot/command/pause.go
pause: "暂停任务，其调度将等待至恢复"
resume: "恢复任务，等待中的调度依次运行"

# bot/command/reject.go
reject: "驳回：结束对该运行的处理，不放行下游"

# bot/command/rerun.go
rerun: "重跑已结束的运行，可连同下游，或重跑所有失败项"

# bot/command/resend.go
resend: "重新发送未送达的消息（死信）"

# bot/command/run.go
run: "立即运行今天的调度；已结束的则重跑"

# bot/command/status.go
status: "查看今天的运行情况、某任务最近一次运行，或与某张表相关的任务"

# bot/command/watch.go
watch: "开启或关闭对整个 schema 的监控，重新加载配置后仍然有效"

# bot/command/whoami.go
whoami: "查看你的 ID、本会话的 ID 和你的权限"
you_are_admin: "你是 {{.who}}：服务自带的令牌，拥有全部权限。"
you_are_unknown: "你还不在 people 中，请让 Sluice 管理员添加：NAME: { {{- .platform}}: {{.user}}}"
you_are: "你是 {{.who}}。"
you_are_with_id: "你是 {{.who}}（{{.platform}}: {{.user}}）。"
chat_is_channel: "本会话是频道 {{.channel}}，ID 为 {{.chat}}"
chat_is_unknown: "本会话不在 channels 中，ID 为 {{.chat}}"
owned_jobs: "负责 {{.count}} 个任务：{{.jobs}}"
grant: "已授权 {{.commands}}，范围：{{.projects}}"
every_project: "所有项目"
other_projects: "不发往本群的项目"

# bot/command/why.go
why: "找出阻塞该任务的根源，并给出处理按钮"
