# bot/command/expected.go
which_table: "Which table?"

# bot/command/find.go
job_removed: "{{.job}} is no longer in the config. Its runs can still be approved or rejected."
which_job: "Which job?"
several_jobs: "\"{{.typed}}\" matches {{.count}} jobs: {{.jobs}}. Which one?"
no_job_near: "There is no job \"{{.typed}}\"; did you mean {{.jobs}}?"
no_job_in_chat: "No job \"{{.typed}}\" reports to this chat. For your other jobs, send me a direct message."
no_project: "There is no project \"{{.typed}}\" that you may view."

# bot/command/find_incident.go
several_alerts: "Alerts of several projects have that key. Name one, such as {{.alert}}."

# bot/command/find_run.go
two_dates: "Give --date or --bizdate, not both."
bad_date: "\"{{.typed}}\" is not a date; write 2027-01-02, 20270102, 2027-01-02T13:00, today or yesterday."
bizdate_with_time: "\"{{.typed}}\" has a time of day, but a business date is a whole day. Use --date for one slot."
no_attempt: "That run has no attempt {{.attempt}}; its latest is {{.latest}}."
no_run_on_date: "{{.job}} has no run for {{.date}}."
never_run: "{{.job}} has not run yet. `run {{.job}}` starts it."
several_runs: "{{.count}} runs of {{.job}} need that. Which one? Add --date, or tap it."
stale_attempt: "That button is stale, and changed nothing: attempt {{.attempt}} was already started{{if .who}} by {{.who}}{{end}}. Now: {{.state}}."

# bot/command/find_table.go
several_tables: "\"{{.typed}}\" matches {{.count}} tables: {{.tables}}. Which one?"
no_table_near: "No watched table is called \"{{.typed}}\"; did you mean {{.near}}?"
no_table: "There is no watched table or schema \"{{.typed}}\" that you may view here."

# bot/command/lineage.go
which_job_or_table: "Which job or table?"
no_job_or_table: "There is no job or table \"{{.typed}}\" that you may view here."

# bot/command/resend.go
no_channel: "There is no channel \"{{.typed}}\" that you may view; `status` shows which have dead letters."

# bot/command/rights.go
no_right_in_hidden_project: "You lack the {{.command}} right in a project that this affects, and that you may not view here."
no_right: "You lack the {{.command}} right{{if .project}} in the project {{.project}}{{end}}. {{if .holders}}Ask someone who can do it: {{.holders}}.{{else}}Ask your Sluice administrator for it.{{end}}{{if not .person}} Sluice does not know you yet; `whoami` shows the id that your administrator needs.{{end}}"
missing_grant: "You lack the {{.command}} right{{if .project}} in the project {{.project}}{{end}}. It needs this under `grants`: {who: [{{or .person \"NAME\"}}], can: [{{.command}}]{{if .project}}, projects: [{{.project}}]{{end}}}"

# bot/command/trail.go
no_right_in_one_project: "You lack the right in one of the projects that it reaches."
not_allowed_in_one_project: "A job in one of the projects that it reaches does not allow it."
no_job: "There is no job \"{{.typed}}\" that you may view."
