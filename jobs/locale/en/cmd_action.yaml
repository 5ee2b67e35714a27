# bot/command/ack.go
nothing_to_ack: "{{.target}} has no open alert, so there is nothing to acknowledge."
already_acked: "{{.who}} has already acknowledged it."
ack_done: "{{.who}} acknowledged {{.target}}; it will not escalate."
ack_alerts_done:
  one: "{{.who}} acknowledged 1 alert; it will not escalate."
  other: "{{.who}} acknowledged {{.count}} alerts; they will not escalate."
ack_runs_done:
  one: "{{.who}} acknowledged 1 run; it will not escalate."
  other: "{{.who}} acknowledged {{.count}} runs; they will not escalate."
message_already_acked: "Nothing was done: every alert in that message has been acknowledged or has ended."

# bot/command/approve.go
approve_question: "Approve {{.run}}?"
approve_start_effect: "This lets {{.job}} start. The jobs that wait for it start if it passes."
approve_start_done: "{{.who}} approved the start of {{.run}}."
approve_done: "{{.who}} approved {{.run}}."
approve_replaces_wait: "The approval stands in for the marker file or query that {{.job}} waits for: Sluice has not seen that the data is ready."
released_now: "Approving it lets these jobs start: {{.jobs}}"
released_none: "No job starts yet: its downstream jobs are not waiting, or also wait for other runs."
no_downstream: "No other job depends on it."
released_later: "These no longer wait for it, but still wait for their scheduled time, a resume or their own approval: {{.jobs}}"
start_already_approved: "That button is stale, and changed nothing: {{.who}} already approved its start at {{.time}}. Now: {{.state}}."
not_waiting_to_start: "That button is stale, and changed nothing: this run does not wait for approval to start. Now: {{.state}}."
one_job_at_a_time: "It takes one job at a time."
approve_missed_question:
  one: "Approve 1 missed slot without running it?"
  other: "Approve {{.count}} missed slots without running them?"
missed_unlisted: "Only the first slot of a long gap is listed; {{.count}} are not."
approve_missed_done:
  one: "{{.who}} approved 1 missed slot."
  other: "{{.who}} approved {{.count}} missed slots."

# bot/command/backfill.go
backfill_question:
  one: "Backfill {{.job}}: 1 run?"
  other: "Backfill {{.job}}: {{.count}} runs?"
ignore_upstream: "Ignore upstream"
backfill_done:
  one: "{{.who}} started backfill {{.backfill}} of {{.job}}: 1 run."
  other: "{{.who}} started backfill {{.backfill}} of {{.job}}: {{.count}} runs."
audit_backfill: "Backfill {{.backfill}}"
upstream_ignored: "Upstream runs that do not exist, and are not waited for: {{.count}}."
upstream_missing: "Upstream runs that do not exist: {{.count}}. The backfill waits for them; backfill those too, or add --ignore-upstream."
backfill_needs_range: "It needs the first and the last day."
range_reversed: "FROM ({{.from}}) is after TO ({{.to}}); swap them."
range_in_future: "{{.to}} means slots of a later day, which cannot run yet."
range_too_long: "That range has more than {{.limit}} slots; choose a shorter one."
range_empty: "{{.job}} has no slot in that range that is due yet."

# bot/command/bulk.go
all_running: "There is nothing to start: those runs are already under way."
row_missing: "missing upstream run"
row_restarted: "will be stopped and run again"
row_pending: "already waiting or running"
rows_hidden: "Not listed, because you may not view them here: {{.count}}"
row_skipped_by_policy: "will not be rerun, because the job has `rerun: {{.policy}}`"
row_skipped_by_rights: "will not be rerun, because you lack the right in {{.project}}"
row_skipped_by_upstream: "will not be rerun, because an upstream run will not be"
left_stale:
  one: "1 run is not rerun, so its result will be out of date."
  other: "{{.count}} runs are not rerun, so their results will be out of date."

# bot/command/cancel.go
cancel_question: "Cancel {{.run}}?"
cancel_effect: "This stops {{.job}}. The jobs that wait for it will wait until it is rerun or approved."
cancel_done: "{{.who}} cancelled {{.run}}."
nothing_running: "{{.job}} has no run under way for that date."
cancel_removed_done:
  one: "{{.who}} cancelled 1 run of {{.job}}, which is no longer in the config."
  other: "{{.who}} cancelled {{.count}} runs of {{.job}}, which is no longer in the config."
cancel_backfill_forbidden: "Backfill {{.backfill}} includes jobs for which you lack the cancel right. Ask {{.who}}, who started it; `pause {{.job}}` holds it meanwhile."
cancel_backfill_done:
  one: "{{.who}} cancelled backfill {{.backfill}} of {{.job}}: 1 run stopped."
  other: "{{.who}} cancelled backfill {{.backfill}} of {{.job}}: {{.count}} runs stopped."
cancel_many_question:
  one: "Cancel 1 run of {{.target}}?"
  other: "Cancel {{.count}} runs of {{.target}}?"

# bot/command/expected.go
expected_done: "{{.who}} said that the anomaly of {{.table}} is expected; its baseline learns from it."
expected_same_cause:
  one: "The same goes for 1 more table with the same root cause."
  other: "The same goes for {{.count}} more tables with the same root cause."
already_expected: "{{.who}} has already said that this is expected."
no_anomaly: "{{.table}} has no anomaly now, so there is nothing to mark as expected."
stale_incident: "That button is stale, and changed nothing: {{.table}} has had another anomaly since."

# bot/command/mute.go
mute_table_done: "{{.who}} muted {{.target}} until someone unmutes it."
mute_needs_duration: "For how long? Write 30m, 2h or 1d, up to 90d."
mute_done: "{{.who}} muted {{.target}} until {{.time}}. When the mute ends, a message says how many alerts it suppressed."
not_muted: "{{.target}} is not muted."
unmute_done: "{{.who}} unmuted {{.target}}."
nothing_muted: "Nothing is muted."
several_muted: "{{.count}} are muted. Which one?"

# bot/command/pause.go
pause_done: "{{.who}} paused {{.job}}. Its slots wait until it is resumed; an attempt that has started goes on."
resume_done:
  one: "{{.who}} resumed {{.job}}; 1 run had been waiting."
  other: "{{.who}} resumed {{.job}}; {{.count}} runs had been waiting."
resume_question: "Resume {{.job}}?"
resume_effect: "{{.who}} paused it at {{.time}}. This starts every slot of it that has been waiting, in order."

# bot/command/reject.go
reject_question: "Reject {{.run}}?"
reject_effect: "The jobs that wait for {{.job}} will go on waiting."
reject_done: "{{.who}} rejected {{.run}}; its downstream runs go on waiting."

# bot/command/rerun.go
rerun_question: "Rerun {{.run}}?"
rerun_effect: "This starts attempt {{.attempt}} of {{.job}}. The jobs that wait for it start if it passes."
rerun_done: "{{.who}} is rerunning {{.run}}, attempt {{.attempt}}."
downstream_not_rerun: "Downstream runs that have finished are not rerun; add --downstream to rerun them too."
rerun_many_question:
  one: "Rerun 1 run?"
  other: "Rerun {{.count}} runs?"
rerun_many_done:
  one: "{{.who}} is rerunning 1 run."
  other: "{{.who}} is rerunning {{.count}} runs, in dependency order."

# bot/command/resend.go
resend_done:
  one: "{{.who}} is sending 1 dead letter again."
  other: "{{.who}} is sending {{.count}} dead letters again."
no_dead_letters: "There are no dead letters to send."

# bot/command/run.go
double_tap: "You started this job a moment ago, so it was not started again. Its result: {{.state}}."
run_question: "Run {{.run}}?"
run_effect: "This runs {{.job}} for that slot. The jobs that wait for it start if it passes."
run_joined: "{{.run}} is already under way; its result will be posted."
run_done: "{{.who}} started {{.run}}, attempt {{.attempt}}."
no_slot: "{{.job}} has no slot for {{.date}}.{{if .earlier}} The one before is {{.earlier}}, which the button runs.{{end}}"

# bot/command/selection.go
nothing_selected: "Nothing was done: no such run needs a person now, among those that you may view here. Any earlier ones have been rerun, approved or rejected."
skipped_for_rights: "Skipped, because you lack the right: {{.count}}."
bad_message_name: "--message takes the name in a merged message's buttons, such as M412."
no_message: "There is no such message, or it is too old."
over_limit: "That is the most that one command takes. {{.count}} more are left; send the command again for the next ones."
next_ones: "Next ones"

# bot/command/trail.go
audit_only_downstream: "It changed only runs downstream of {{.job}}."
audit_bulk: "Applied to"

# bot/command/watch.go
watch_needs_schema: "On or off, and which schema?"
already_watched: "{{.schema}} is already watched."
not_watched: "{{.schema}} is not being watched."
watch_on_done: "{{.who}} started watching {{.schema}}. A table alerts once its baseline is learned, from its history or its next loads."
watch_has_no_channel: "No channel will get its alerts; add a route for the project {{.project}}."
watch_off_question: "Stop watching {{.schema}}?"
watch_off_tables: "It has {{.tables}}, {{.unhealthy}} of them unhealthy."
watch_off_effect: "While it is off, nothing is collected or sent."
watch_off_done: "{{.who}} stopped watching {{.schema}}. What was learned is kept for 30 days."
bad_schema_name: "\"{{.typed}}\" is not SOURCE.SCHEMA, with a database from `sources`. On Trino, write SOURCE.CATALOG.SCHEMA."
cannot_watch: "That cannot be watched: {{.error}}."
schema_in_other_project: "{{.schema}} belongs to the project {{.project}}. To move it, list it under `watch` in the config."
which_project: "For which project? Add --project with one of: {{.projects}}."
