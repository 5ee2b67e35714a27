# The columns of the table of rules.
result: 结果
table: 表
rule: 规则
bad: 异常
checked: 检查
value: 值

# The output of `sluice replay`.
freshness: 及时性
completeness: 完整性
recovered: 已恢复
new_normal: 已作为新的基线
replay_summary: "{{.from}} 至 {{.to}}（UTC{{.offset}}）。检查 {{.polls}} 次，更新 {{.loads}} 次。"
usual_interval: "通常的更新间隔：{{.interval}}。"
alert_count: "{{.kind}}告警 {{.count}} 次；{{.status}}。"
ended_healthy: 最终正常
ended_unhealthy: 最终异常
still_learning: "仍在学习，需要 {{.loads}} 次更新"
