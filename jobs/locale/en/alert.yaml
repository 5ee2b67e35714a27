# Watched tables.
tables_same_cause:
  one: "1 more table is unhealthy for the same reason: {{.tables}}"
  other: "{{.count}} more tables are unhealthy for the same reason: {{.tables}}"
tables_not_recovered:
  one: "1 related table has not recovered yet: {{.tables}}"
  other: "{{.count}} related tables have not recovered yet: {{.tables}}"
tables_all_recovered: "All the other tables with this root cause have recovered too."
table_still_wrong: "Still open: {{.finding}}"
cause_with_run: "{{.cause}} · {{.slot}}: {{.status}}"

# Files and charts.
files_of_attempt: "The files of attempt {{.attempt}}, requested by {{.who}}"
no_files_here: "This channel takes no files. Ask for them in a direct chat with me."
files_missing:
  one: "1 file could not be attached: it was deleted or cannot be read. A rerun creates it again."
  other: "{{.count}} files could not be attached: they were deleted or cannot be read. A rerun creates them again."
loads_chart: "{{.table}}: rows per load in green, the expected range in grey, anomalies in red"
trend_chart: "Runs by period: green passed first time, blue fixed, amber approved, grey rejected, red still open"

# Other messages.
resolved_since: "This alert has since been resolved."
lost_to_panic: "A message was lost because of an internal error. Jobs keep running; check them with `status`. The service's log has the details for a bug report."
merged_hint: "To see one job's summary and buttons, send: status JOB. To get its files, send: details JOB"
merged_file: "all-{{.number}}-messages.txt"

# What a merged message counts its lines as, as in "3 late | 2 recovered".
label_late: "late"
label_missed: "missed"
label_backfills: "backfills"
label_posts: "monitor posts"
label_digests: "digests"
label_files: "files"
label_notices: "notices"
label_acked: "acknowledged"
label_muted: "muted"
label_unmuted: "unmuted"
label_external: "from other systems"
label_resolved: "resolved"
label_unhealthy: "unhealthy tables"
label_recovered: "recovered"
label_partly_recovered: "partly recovered"
label_new_baselines: "new baselines"
