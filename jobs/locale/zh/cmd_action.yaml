# bot/command/ack.go
nothing_to_ack: "{{.target}} 没有未解决的告警，无需认领。"
already_acked: "{{.who}} 已认领该告警。"
ack_done: "{{.who}} 已认领 {{.target}}，不再升级。"
ack_alerts_done: "{{.who}} 已认领 {{.count}} 条告警，不再升级。"
ack_runs_done: "{{.who}} 已认领 {{.count}} 个运行，不再升级。"
message_already_acked: "未做任何更改：该消息中的告警均已认领或已结束。"

# bot/command/approve.go
approve_question: "放行 {{.run}}？"
approve_start_effect: "将批准 {{.job}} 启动；通过后，等待它的下游任务开始运行。"
approve_start_done: "{{.who}} 已批准启动 {{.run}}。"
approve_done: "{{.who}} 已放行 {{.run}}。"
approve_replaces_wait: "放行将代替 {{.job}} 等待的标记文件或查询结果：Sluice 并未确认数据已就绪。"
released_now: "放行后以下任务开始运行：{{.jobs}}"
released_none: "暂无任务开始运行：下游任务未在等待，或还在等待其他上游。"
no_downstream: "该任务没有下游任务。"
released_later: "以下任务不再等待它，但仍需等待调度时间、恢复或审批：{{.jobs}}"
start_already_approved: "该按钮已过期，未做任何更改：{{.who}} 已于 {{.time}} 批准启动，当前状态：{{.state}}。"
not_waiting_to_start: "该按钮已过期，未做任何更改：该运行不在等待批准启动，当前状态：{{.state}}。"
one_job_at_a_time: "一次只能处理一个任务。"
approve_missed_question: "不运行而直接放行 {{.count}} 个错过的调度？"
missed_unlisted: "连续错过的调度仅列出第一个，另有 {{.count}} 个未列出。"
approve_missed_done: "{{.who}} 已放行 {{.count}} 个错过的调度。"

# bot/command/backfill.go
backfill_question: "补数 {{.job}}：{{.count}} 个运行？"
ignore_upstream: "忽略上游"
backfill_done: "{{.who}} 已启动补数 {{.backfill}}（{{.job}}）：{{.count}} 个运行。"
audit_backfill: "补数 {{.backfill}}"
upstream_ignored: "有 {{.count}} 个上游运行不存在，将不等待它们。"
upstream_missing: "有 {{.count}} 个上游运行不存在，补数会一直等待；请先补上游，或加 --ignore-upstream。"
backfill_needs_range: "请给出起止日期。"
range_reversed: "起始日期（{{.from}}）晚于结束日期（{{.to}}），请对调。"
range_in_future: "{{.to}} 对应的调度在今天之后，暂不能运行。"
range_too_long: "该范围超过 {{.limit}} 次调度，请缩小范围。"
range_empty: "{{.job}} 在该范围内没有已到期的调度。"

# bot/command/bulk.go
all_running: "没有可启动的运行：它们已在进行中。"
row_missing: "缺少上游运行"
row_restarted: "先停止，再重跑"
row_pending: "已在等待或运行"
rows_hidden: "另有 {{.count}} 个你在此无权查看，未列出"
row_skipped_by_policy: "不重跑，因为该任务配置了 rerun: {{.policy}}"
row_skipped_by_rights: "不重跑，因为你没有项目 {{.project}} 的权限"
row_skipped_by_upstream: "不重跑，因为其上游不重跑"
left_stale: "有 {{.count}} 个运行不重跑，其结果将过时。"

# bot/command/cancel.go
cancel_question: "取消 {{.run}}？"
cancel_effect: "将停止 {{.job}}；下游任务会一直等待，直到它被重跑或放行。"
cancel_done: "{{.who}} 已取消 {{.run}}。"
nothing_running: "{{.job}} 在该日期没有进行中的运行。"
cancel_removed_done: "{{.who}} 已取消 {{.job}}（已不在配置中）的 {{.count}} 个运行。"
cancel_backfill_forbidden: "补数 {{.backfill}} 涉及你没有 cancel 权限的任务。请联系发起人 {{.who}}；可先用 pause {{.job}} 暂停。"
cancel_backfill_done: "{{.who}} 已取消补数 {{.backfill}}（{{.job}}）：停止了 {{.count}} 个运行。"
cancel_many_question: "取消 {{.target}} 的 {{.count}} 个运行？"

# bot/command/expected.go
expected_done: "{{.who}} 已将 {{.table}} 的异常标记为符合预期，基线会据此学习。"
expected_same_cause: "根因相同的另外 {{.count}} 张表一并处理。"
already_expected: "{{.who}} 已将其标记为符合预期。"
no_anomaly: "{{.table}} 当前没有异常，无需标记。"
stale_incident: "该按钮已过期，未做任何更改：{{.table}} 此后出现了新的异常。"

# bot/command/mute.go
mute_table_done: "{{.who}} 已将 {{.target}} 静音，直至手动取消。"
mute_needs_duration: "静音多久？请写 30m、2h、1d 或 30分钟，最长 90 天。"
mute_done: "{{.who}} 已将 {{.target}} 静音至 {{.time}}，到期自动结束并汇报期间的告警。"
not_muted: "{{.target}} 没有被静音。"
unmute_done: "{{.who}} 已取消 {{.target}} 的静音。"
nothing_muted: "当前没有静音项。"
several_muted: "有 {{.count}} 项被静音，请指明。"

# bot/command/pause.go
pause_done: "{{.who}} 已暂停 {{.job}}。其调度将等待至恢复；已开始的尝试不受影响。"
resume_done: "{{.who}} 已恢复 {{.job}}，此前有 {{.count}} 个运行在等待。"
resume_question: "恢复 {{.job}}？"
resume_effect: "{{.who}} 于 {{.time}} 暂停了该任务。恢复后，等待中的调度将依次运行。"

# bot/command/reject.go
reject_question: "驳回 {{.run}}？"
reject_effect: "驳回后，等待 {{.job}} 的下游任务将继续等待。"
reject_done: "{{.who}} 已驳回 {{.run}}，下游继续等待。"

# bot/command/rerun.go
rerun_question: "重跑 {{.run}}？"
rerun_effect: "将发起 {{.job}} 的第 {{.attempt}} 次尝试；通过后，等待它的下游任务开始运行。"
rerun_done: "{{.who}} 已重跑 {{.run}}，第 {{.attempt}} 次尝试。"
downstream_not_rerun: "已结束的下游运行不会重跑；加 --downstream 可一并重跑。"
rerun_many_question: "重跑 {{.count}} 个运行？"
rerun_many_done: "{{.who}} 已重跑 {{.count}} 个运行，按依赖顺序执行。"

# bot/command/resend.go
resend_done: "{{.who}} 正在重发 {{.count}} 条死信。"
no_dead_letters: "没有需要重发的死信。"

# bot/command/run.go
double_tap: "你刚刚已启动过该任务，因此没有再次启动。运行结果：{{.state}}。"
run_question: "运行 {{.run}}？"
run_effect: "将运行 {{.job}} 的该次调度；通过后，等待它的下游任务开始运行。"
run_joined: "{{.run}}尚未结束，无需再次发起；结束后会发送结果。"
run_done: "{{.who}} 已启动 {{.run}}，第 {{.attempt}} 次尝试。"
no_slot: "{{.job}} 在 {{.date}} 没有调度。{{if .earlier}}上一次调度是 {{.earlier}}，点击按钮可运行它。{{end}}"

# bot/command/selection.go
nothing_selected: "未做任何更改：你可在此查看的运行中没有符合条件的待处理项，此前的均已重跑或已处理。"
skipped_for_rights: "另有 {{.count}} 个因你没有权限而跳过。"
bad_message_name: "--message 后请写合并消息按钮中的名称，如 M412。"
no_message: "没有这条消息，或它已过期。"
over_limit: "已达单条命令的上限，另有 {{.count}} 个未处理；再次发送该命令可继续处理。"
next_ones: "继续处理"

# bot/command/trail.go
audit_only_downstream: "仅更改了 {{.job}} 下游的运行。"
audit_bulk: "涉及"

# bot/command/watch.go
watch_needs_schema: "请指明 on 或 off，以及 schema。"
already_watched: "{{.schema}} 已在监控中。"
not_watched: "{{.schema}} 未在监控中。"
watch_on_done: "{{.who}} 已开启对 {{.schema}} 的监控。各表从自身历史或之后的更新中学习完毕后开始告警。"
watch_has_no_channel: "没有频道会收到它的告警，请为项目 {{.project}} 添加 route。"
watch_off_question: "关闭对 {{.schema}} 的监控？"
watch_off_tables: "共 {{.tables}}，其中 {{.unhealthy}} 张异常。"
watch_off_effect: "关闭期间不采集、不告警。"
watch_off_done: "{{.who}} 已关闭对 {{.schema}} 的监控，已学到的基线保留 30 天。"
bad_schema_name: "\"{{.typed}}\" 不是 数据源.schema 的形式，或数据源不是 sources 中的数据库；Trino 请写 数据源.catalog.schema。"
cannot_watch: "无法监控：{{.error}}。"
schema_in_other_project: "{{.schema}} 属于项目 {{.project}}；如需更改，请在配置的 watch 中列出它。"
which_project: "属于哪个项目？请加 --project，可选：{{.projects}}。"
