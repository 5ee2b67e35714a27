# bot/command/audit.go
audit_title: "Audit log"
audit_empty: "There is nothing to show."
audit_done: "done"
audit_refused: "refused"
audit_line: "{{.time}} {{.who}} ({{.platform}}): {{.command}} → {{.verdict}} · {{.result}}"

# bot/command/details.go
no_files: "Attempt {{.attempt}} has no files: {{.state}}."
files_on_page: "The files are on the run's page."
files_by_api: "GET these with your token:"
files_not_here: "Everyone here would get the files, and {{.job}} does not report to this chat. Ask me in a direct message."
files_sent: "The files of attempt {{.attempt}} are on their way."
earlier_files: "Attempt {{.attempt}} has files, which the button sends."

# bot/command/digest.go
bad_digest_scope: "\"{{.typed}}\" is neither a project that you may view nor a period from 1h to 92d."

# bot/command/history.go
history_title: "History of {{.job}}"
history_empty: "There are no runs to show."
attempt: "attempt {{.attempt}}, {{.time}}{{if .who}}, asked by {{.who}}{{end}}"

# bot/command/mute.go
muted_until: "muted by {{.who}} until {{.time}}"

# bot/command/overview.go
day_title: "{{or .project \"Status\"}} · {{.date}} (bizdate {{.bizdate}})"
no_jobs: "There is no job that you may view here. `whoami` shows your id and this chat's."
count_of_state: "{{.count}} {{.state}}"
stale: "stale"
no_runs_on_day: "No runs on this day so far."
unresolved: "Needing a person: {{.count}}{{.or_more}}"
approvals: "Waiting for approval to start: {{.jobs}}"
or_more: "+"
rerun_failed: "Rerun failed"
external_alert: "Alert {{.alert}}: {{.title}}"
external_alerts: "Alerts from other systems in the last day: {{.count}}"
undelivered:
  one: "Not delivered to {{.channel}}: 1 dead letter ({{.error}})"
  other: "Not delivered to {{.channel}}: {{.count}} dead letters ({{.error}})"

# bot/command/status.go
never_run: "It has not run yet."
job_removed: "The job is no longer in the config"
missed_without_runs: "Missed slots that have no run: {{.count}}. To deal with them: rerun {{.job}} --missed, or approve {{.job}} --missed"
paused: "paused by {{.who}} since {{.time}}"
manual: "runs when asked"
next_slot: "next slot {{.time}}"

# bot/command/status_table.go
table_title: "Table {{.table}}"
table_watched: "Watched: {{.state}}"
table_not_watched: "It is not watched."
table_unused: "No job is known to check, write or read it."
table_users_hidden:
  one: "It is also linked to 1 job or table that you may not view here."
  other: "It is also linked to {{.count}} jobs or tables that you may not view here."
table_reader: "{{.job}} (reads it)"
table_writer: "{{.job}} (writes it)"
table_checker: "{{.job}} (checks it)"
idle_job: "▫️ {{.job}}: {{.state}}"
job_without_run: "▫️ {{.job}}: no run"

# bot/command/why.go
why_stale: "It is stale, because this upstream run was rerun afterwards and has not passed or been approved:"
why_waiting: "It waits because of this:"
why_between: "Waiting in between:"
run_between: "↳ {{.run}}"
why_others: "Other upstream runs that it also waits for: {{.count}}"
approve_missed: "Approve missed slots"
hidden_job: "a job that you may not view"
slot_not_due: "{{.run}}: its slot has not come yet"
slot_missed: "{{.run}}: that slot was missed, and has no run"
slot_without_run: "{{.run}}: it has no run for that slot"

# bot/command/wording.go
state_of_attempt: "{{.state}} (attempt {{.attempt}})"
run_line: "{{.icon}} {{.label}}: {{.state}}{{if .reason}} · {{.reason}}{{end}}"

# bot/view/audit.go
audit_service: "the service itself"
audit_bulk_result: "{{.result}}: {{.jobs}} ({{.count}} in all)"
