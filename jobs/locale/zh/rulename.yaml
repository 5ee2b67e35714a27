# The default names of rules. A name says what should hold.
not_null: "{{.target}} 不为空"
not_blank: "{{.target}} 不为空白"
unique: "{{.target}} 唯一"
accepted: "{{.target}} 在允许的取值内"
pattern: "{{.target}} 符合正则"
format: "{{.target}} 是有效的{{.format}}"
references: "{{.target}} 存在于 {{.table}}"
freshness: "{{.target}} 及时更新"
change: "{{.target}} 相对 {{.against}} 波动正常"
bounded: "{{.target}} {{.bounds}}"
length: "{{.target}} 的长度{{.bounds}}"
bad_rows: "{{.target}} 无结果"
reconcile: "{{.target}} 与 {{.table}} 一致"
columns: "字段与定义一致"
has_rows: "{{.table}} 有数据"

# Additions to a name.
where: "{{.name}}（{{.where}}）"
numbered: "{{.name}} ({{.number}})"

# What `min` and `max` ask for.
has_value: "有值"
equals: "等于 {{.value}}"
at_least: "不小于 {{.min}}"
at_most: "不大于 {{.max}}"
between: "介于 {{.min}} 和 {{.max}} 之间"

# The values of a format rule's `is`. In Chinese, one that starts with a Latin letter starts with a space.
email: "邮箱地址"
cn_mobile: "手机号"
cn_id_card: "身份证号"
uuid: " UUID"
ipv4: " IPv4 地址"
date: "日期"
number: "数字"
