# What is wrong with a bad row. Each of these is the problem of in_rows.
is_null: "{{.target}} 为空"
is_blank: "{{.target}} 为空或空白"
not_unique: "{{.target}} 重复"
not_listed: "{{.target}} 出现枚举范围外的值"
no_match: "{{.target}} 不符合正则"
not_valid: "{{.target}} 不是有效的{{.format}}"
no_parent: "{{.target}} 在 {{.table}} 中不存在"
not_met: "不满足条件{{if .sql}} {{.sql}}{{end}}"
not_equal: "{{.subject}}不等于 {{.value}}"
below: "{{.subject}}小于 {{.min}}"
above: "{{.subject}}大于 {{.max}}"
outside: "{{.subject}}不在 {{.min}} 至 {{.max}} 范围内"
or_null: "{{.problem}}，或为空"

# How many rows are bad, and their values.
in_rows: "{{.problem}}，异常 {{.bad}} 行（共 {{.count}} 行）"
with_values: "{{.problem}}：{{.values}}"
with_examples: "{{.problem}}，例如 {{.values}}"
value_count: "{{.value}}（{{.count}} 行）"
returned_rows: "查询返回 {{.count}} 行异常数据{{if .sql}}：{{.sql}}{{end}}"
where: "在 {{.where}} 的数据中，{{.problem}}"
within_allowed: "在允许的 {{.allow}} 以内"
over_allowed: "超过允许的 {{.allow}}"

# The subject of a sentence. In Chinese, one that ends in SQL ends with a space.
subject_sql: "{{.sql}} "
subject_length: "{{.target}} 的长度"
subject_query: "{{.sql}} 的结果"
subject_result: "结果"
subject_row_count: "行数"

# A measured value.
no_value: "{{.subject}}没有值"
not_finite: "{{.subject}}为 {{.value}}，不是有效数值"
should_be: "{{.subject}}为 {{.value}}，应为 {{.bound}}"
above_max: "{{.subject}}为 {{.value}}，高于上限 {{.bound}}"
below_min: "{{.subject}}为 {{.value}}，低于下限 {{.bound}}"
with_limit: "{{.problem}}，阈值为 {{.limit}}"
empty_allowed: "没有数据（已允许）"

# A change against earlier runs. The amount is empty if it is masked, or is a share of 0.
fell: "{{.subject}}从 {{.baseline}} 下降到 {{.value}}{{if .amount}}，降幅 {{.amount}}{{end}}"
rose: "{{.subject}}从 {{.baseline}} 上升到 {{.value}}{{if .amount}}，涨幅 {{.amount}}{{end}}"
unchanged: "{{.subject}}与 {{.baseline}} 相同"
baseline_day: "{{.date}}（{{.count}} 天前）的 {{.value}}"
baseline_same_day: "{{.date}}（当天较早实例）的 {{.value}}"
baseline_average: "{{.count}} 次运行的平均值 {{.value}}"
no_baseline: "{{.subject}}还没有可对比的历史样本（对比 {{.against}}），本规则暂不阻塞下游"

# Freshness.
too_old: "{{.target}} 已有 {{.age}}未更新（最新值 {{.value}}）"
too_old_masked: "{{.target}} 超过 {{.limit}}未更新"
in_future: "{{.target}} 的最新值比当前时间晚{{if .ahead}} {{.ahead}}{{end}}，请检查数据源的时区"
not_a_time: "{{.target}} 的最新值不是有效的时间"
days: "{{.count}} 天"
hours: "{{.count}} 小时"
minutes: "{{.count}} 分钟"
seconds: "{{.count}} 秒"
duration: "{{.larger}} {{.smaller}}"

# Two tables.
sides_differ: "{{.subject}}为 {{.value}}，而 {{.table}} 为 {{.other_value}}{{if .difference}}，相差 {{.difference}}{{end}}"
groups_differ: "{{.subject}}与 {{.table}} 不一致：按 {{.keys}} 分组，{{.count}} 组中有 {{.bad}} 组存在差异"

# Columns, and a table without rows.
column_missing: "缺少字段 {{.column}}"
column_extra: "多出字段 {{.column}}"
column_type: "字段 {{.column}} 的类型是 {{.found}}，应为 {{.expected}}"
columns_more: "另有 {{.count}} 个字段不一致"
table_empty: "表为空"
no_rows_where: "没有满足 {{.where}} 的数据"

# Headers in the files of `columns` and `reconcile`.
header_column: "字段"
header_expected: "应为"
header_found: "实为"
header_this_side: "本方"
header_other_side: "对方"
header_difference: "差值"
