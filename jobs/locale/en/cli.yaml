# The columns of the table of rules.
result: Result
table: Table
rule: Rule
bad: Bad
checked: Checked
value: Value

# The output of `sluice replay`.
freshness: freshness
completeness: completeness
recovered: back to normal
new_normal: accepted as the new normal
replay_summary: "From {{.from}} to {{.to}} (UTC{{.offset}}). Polls: {{.polls}}. Loads: {{.loads}}."
usual_interval: "Usual time between loads: {{.interval}}."
alert_count: "Alerts about {{.kind}}: {{.count}}; {{.status}}."
ended_healthy: healthy at the end
ended_unhealthy: unhealthy at the end
still_learning: "still learning, which takes {{.loads}} loads"
