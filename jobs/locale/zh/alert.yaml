# 被监控的表
tables_same_cause: "另有 {{.count}} 张表因同一根因异常：{{.tables}}"
tables_not_recovered: "还有 {{.count}} 张相关表尚未恢复：{{.tables}}"
tables_all_recovered: "同一根因的其他表也已全部恢复。"
table_still_wrong: "仍有异常：{{.finding}}"
cause_with_run: "{{.cause}} · {{.slot}}：{{.status}}"

# 文件和图表
files_of_attempt: "第 {{.attempt}} 次尝试的明细文件（{{.who}} 请求）"
no_files_here: "本会话不接收文件，请私聊我获取。"
files_missing: "有 {{.count}} 个文件已被清理或无法读取，未能附上。重跑可重新生成。"
loads_chart: "{{.table}}：绿色为每次更新的行数，灰色为预期范围，红色为异常"
trend_chart: "各周期运行数：绿色为首次通过，蓝色为重跑后通过，黄色为人工放行，灰色为已驳回，红色为未解决"

# 其他消息
resolved_since: "该告警现已恢复。"
lost_to_panic: "因内部错误，有一条消息未能生成。任务不受影响，请用 status 查看当前状态。反馈问题时请附上服务日志。"
merged_hint: "查看单个任务的结果和按钮：status 任务名；获取明细文件：details 任务名"
merged_file: "全部{{.number}}条消息.txt"

# 合并消息中的分类，例如“延迟 3 | 已恢复 2”
label_late: "延迟"
label_missed: "错过调度"
label_backfills: "补数"
label_posts: "监控消息"
label_digests: "汇总"
label_files: "明细"
label_notices: "通知"
label_acked: "已认领"
label_muted: "已静音"
label_unmuted: "静音结束"
label_external: "外部告警"
label_resolved: "已恢复"
label_unhealthy: "表异常"
label_recovered: "已恢复"
label_partly_recovered: "部分恢复"
label_new_baselines: "新基线"
