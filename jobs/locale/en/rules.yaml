# What is wrong with a bad row. Each of these is the problem of in_rows.
is_null: "{{.target}} is NULL"
is_blank: "{{.target}} is NULL or blank"
not_unique: "{{.target}} has a duplicate value"
not_listed: "{{.target}} has a value that is not on the list"
no_match: "{{.target}} does not match its pattern"
not_valid: "{{.target}} is not a valid {{.format}}"
no_parent: "{{.target}} is not found in {{.table}}"
not_met: "the condition {{if .sql}}{{.sql}} {{end}}is not met"
not_equal: "{{.subject}} is not {{.value}}"
below: "{{.subject}} is below {{.min}}"
above: "{{.subject}} is above {{.max}}"
outside: "{{.subject}} is outside the range {{.min}} to {{.max}}"
or_null: "{{.problem}} or is NULL"

# How many rows are bad, and their values.
in_rows:
  one: "{{.problem}} in {{.bad}} of {{.count}} row"
  other: "{{.problem}} in {{.bad}} of {{.count}} rows"
with_values: "{{.problem}}: {{.values}}"
with_examples: "{{.problem}}, such as {{.values}}"
value_count:
  one: "{{.value}} ({{.count}} row)"
  other: "{{.value}} ({{.count}} rows)"
returned_rows:
  one: "the query returned {{.count}} row{{if .sql}}: {{.sql}}{{end}}"
  other: "the query returned {{.count}} rows{{if .sql}}: {{.sql}}{{end}}"
where: "where {{.where}}, {{.problem}}"
within_allowed: "within the {{.allow}} allowed"
over_allowed: "more than the {{.allow}} allowed"

# The subject of a sentence. In Chinese, one that ends in SQL ends with a space.
subject_sql: "{{.sql}}"
subject_length: "the length of {{.target}}"
subject_query: "the result of {{.sql}}"
subject_result: "the result"
subject_row_count: "row count"

# A measured value.
no_value: "{{.subject}} has no value"
not_finite: "{{.subject}} is {{.value}}, which is not a finite number"
should_be: "{{.subject}} is {{.value}}, and should be {{.bound}}"
above_max: "{{.subject}} is {{.value}}, above the maximum of {{.bound}}"
below_min: "{{.subject}} is {{.value}}, below the minimum of {{.bound}}"
with_limit: "{{.problem}}; the limit is {{.limit}}"
empty_allowed: "no rows, which is allowed"

# A change against earlier runs. The amount is empty if it is masked, or is a share of 0.
fell: "{{.subject}} fell {{if .amount}}{{.amount}} {{end}}from {{.baseline}} to {{.value}}"
rose: "{{.subject}} rose {{if .amount}}{{.amount}} {{end}}from {{.baseline}} to {{.value}}"
unchanged: "{{.subject}} is the same as {{.baseline}}"
baseline_day:
  one: "{{.value}} on {{.date}} ({{.count}} day earlier)"
  other: "{{.value}} on {{.date}} ({{.count}} days earlier)"
baseline_same_day: "{{.value}} on {{.date}} (an earlier run)"
baseline_average: "{{.value}} (the average of {{.count}} runs)"
no_baseline: "{{.subject}} has no earlier run to compare with yet (against {{.against}}), so this rule does not hold downstream jobs"

# Freshness.
too_old: "the newest {{.target}} is {{.age}} old ({{.value}})"
too_old_masked: "the newest {{.target}} is more than {{.limit}} old"
in_future: "the newest {{.target}} is {{if .ahead}}{{.ahead}} {{end}}in the future; check the source's timezone"
not_a_time: "the newest {{.target}} is not a real time"
days: "{{.count}}d"
hours: "{{.count}}h"
minutes: "{{.count}}m"
seconds: "{{.count}}s"
duration: "{{.larger}} {{.smaller}}"

# Two tables.
sides_differ: "{{.subject}} is {{.value}} here and {{.other_value}} in {{.table}}{{if .difference}}, a difference of {{.difference}}{{end}}"
groups_differ:
  one: "{{.subject}} differs from {{.table}} in {{.bad}} of {{.count}} group by {{.keys}}"
  other: "{{.subject}} differs from {{.table}} in {{.bad}} of {{.count}} groups by {{.keys}}"

# Columns, and a table without rows.
column_missing: "column {{.column}} is missing"
column_extra: "column {{.column}} is not listed"
column_type: "column {{.column}} is {{.found}}, not {{.expected}}"
columns_more:
  one: "{{.count}} more column differs"
  other: "{{.count}} more columns differ"
table_empty: "the table is empty"
no_rows_where: "the table has no rows where {{.where}}"

# Headers in the files of `columns` and `reconcile`.
header_column: "column"
header_expected: "expected"
header_found: "found"
header_this_side: "this side"
header_other_side: "other side"
header_difference: "difference"
