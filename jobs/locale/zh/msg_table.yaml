# The states of a watched table.
unhealthy: "异常"
unknown: "未知"
healthy: "健康"
learning: "学习中"

# Its anomalies.
late: "更新延迟"
too_few_rows: "数据量偏少"
too_many_rows: "数据量偏多"
rows_vanished: "数据减少"
empty: "表为空"
gone: "表已不存在"

# How often it is loaded or checked.
frequency_unknown: "更新频率未知"
every_days: "每 {{.days}} 天"
every: "每 {{.duration}}"

# The root cause.
cause_unknown: "根因：未知，血缘中没有该表的上游任务或上游表"
cause_hidden: "根因：某个无法在此显示的上游"
cause_job: "根因：任务 {{.job}}"
cause_itself: "根因：本表，已知上游均无异常"
cause_table: "根因：表 {{.table}}"

# What is downstream.
impact: "影响：{{.parts}}"
impact_none: "影响：无已知下游"
impact_tables: "{{.count}} 张表（{{.names}}）"
impact_jobs: "{{.count}} 个任务（{{.names}}）"
impact_hidden: "另有 {{.count}} 项无法在此显示"
impact_cut: "更下游还有更多"
impact_owners: "其负责人：{{.names}}"
