# The states of a watched table.
unhealthy: "unhealthy"
unknown: "unknown"
healthy: "healthy"
learning: "learning"

# Its anomalies.
late: "late"
too_few_rows: "too few rows"
too_many_rows: "too many rows"
rows_vanished: "rows vanished"
empty: "empty"
gone: "gone"

# How often it is loaded or checked.
frequency_unknown: "frequency not known yet"
every_days: "every {{.days}}d"
every: "every {{.duration}}"

# The root cause.
cause_unknown: "Root cause: unknown; no job or table is known to fill this table"
cause_hidden: "Root cause: something upstream that may not be shown here"
cause_job: "Root cause: the job {{.job}}"
cause_itself: "Root cause: this table; nothing known upstream of it has a problem"
cause_table: "Root cause: the table {{.table}}"

# What is downstream.
impact: "Impact: {{.parts}}"
impact_none: "Impact: nothing known lies downstream"
impact_tables:
  one: "1 table ({{.names}})"
  other: "{{.count}} tables ({{.names}})"
impact_jobs:
  one: "1 job ({{.names}})"
  other: "{{.count}} jobs ({{.names}})"
impact_hidden: "{{.count}} not shown here"
impact_cut: "more further down"
impact_owners: "their owners: {{.names}}"
