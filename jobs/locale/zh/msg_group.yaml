# Lists.
critical_line: "【严重】{{.line}}"
counted: "{{.label}} {{.count}}"

# A source that cannot be reached.
outage: "无法连接 {{.source}}：{{.count}} 个运行执行失败"
outage_now: "当前：{{.counts}}"
outage_advice: "数据源恢复后点“全部重跑”，即可重跑所有因此失败的运行。"

# Late runs.
many_late: "{{.runs}} 个运行已延迟"
many_held: "{{.runs}} 个运行仍被阻塞"
late: "已延迟：应于 {{.due}} 前通过"
stuck: "已卡住：调度时间过去一天仍在等待"
held: "仍被阻塞：配置已更改，但更改前的上游运行尚未放行"
since_then: "此后：{{.status}}"
blocked_by: "阻塞于 {{.run}}：{{.status}}"
blocked_by_hidden: "被一个不发往本会话的上游任务阻塞"
blocker_has_no_run: "尚无运行"
blocker_released: "{{.run}} 此后已放行。发送“原因 {{.job}}”可查看它还在等待什么。"
blocker_removed: "{{.job}} 已不在配置中，无法重跑。请核实数据后放行，下游即可开始运行。"

# Missed slots.
missed: "错过 {{.count}} 次调度"
missed_while_down: "Sluice 停机期间错过 {{.count}} 次调度"
missed_range: "{{.slots}} 次，{{.from}} 至 {{.to}}"
missed_because: "{{.slots}}（{{.cause}}）"
missed_effect: "这些调度没有运行结果，其下游仍在等待。"
missed_one_job: "只处理一个任务：重跑 任务名 --错过，或 放行 任务名 --错过"

# Backfills.
backfill: "补数 {{.id}} · {{.job}} · {{.from}} 至 {{.to}}"
backfill_cancelled: "已由 {{.who}} 取消"
backfill_running: "进行中：已完成 {{.done}} / {{.total}}"
backfill_finished: "已结束：已完成 {{.done}} / {{.done}}"
backfill_asked: "由 {{.who}} 发起"

# Many messages merged into one.
merged_alerts: "{{.alerts}} 条告警已合并"
merged_updates: "{{.updates}} 条消息已合并"
with_critical: "{{.counts}}（其中严重 {{.critical}}）"
