# Why a check's run ended as it did.
interrupted: "已中断，{{.count}} 条规则中有 {{.unfinished}} 条未完成：{{.cause}}"
not_passed: "{{.count}} 条规则中有 {{.broken}} 条未通过"
also_weak: "{{.reason}}，另有 {{.count}} 条弱规则未通过"
failed: "{{.count}} 条规则中有 {{.failed}} 条无法检查：{{.error}}"
warnings: "{{.count}} 条规则中有 {{.weak}} 条告警"

# Notes about a rule's bad rows.
cluster: "其中 {{.bad_share}} 的 {{.column}} = {{.value}}，而全部数据中只占 {{.share}}"
rows_not_saved: "未能保存异常明细：{{.error}}"
rows_changed: "检查期间数据有变化，最初统计到 {{.count}} 行异常数据"
rows_withheld: "异常明细未发送：找不到 details.mask 中配置的字段 {{.columns}}，请更正后重跑"

# In the output of `sluice plan`.
will_fail: "-- 将失败：{{.error}}"

# One rule's line in a message.
line_not_passed: "“{{.name}}”不通过{{if .finding}}：{{.finding}}{{end}}"
line_of_rule: "“{{.name}}”{{.finding}}"
line_weak: "{{.line}}（弱规则）"
not_checked: "未能检测{{if .error}}：{{.error}}{{end}}"
was_interrupted: "检测中断{{if .error}}：{{.error}}{{end}}"
file_cut: "文件仅含前 {{.count}} 行"

# A result that an earlier version stored without a sentence about its problem.
bad_of_checked: "异常 {{.bad}} / 共 {{.checked}}"
bad_count: "异常 {{.bad}}"
value_is: "值为 {{.value}}"
