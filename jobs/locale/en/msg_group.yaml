# Lists.
critical_line: "[critical] {{.line}}"
counted: "{{.count}} {{.label}}"

# A source that cannot be reached.
outage:
  one: "Cannot reach {{.source}}: 1 run failed"
  other: "Cannot reach {{.source}}: {{.count}} runs failed"
outage_now: "Now: {{.counts}}"
outage_advice: "Once the source is back, Rerun all reruns these runs, and any others that could not reach it."

# Late runs.
many_late: "{{.runs}} runs are late"
many_held: "{{.runs}} runs are held"
late: "Late: it was due by {{.due}}"
stuck: "Stuck: still waiting a day after its slot"
held: "Held: the config has changed, but an upstream run from before is not released"
since_then: "Since then: {{.status}}"
blocked_by: "Blocked by {{.run}}: {{.status}}"
blocked_by_hidden: "Blocked by an upstream job that does not report here"
blocker_has_no_run: "it has no run"
blocker_released: "{{.run}} has been released since. `why {{.job}}` shows what it still waits for."
blocker_removed: "{{.job}} is no longer in the config and cannot be rerun. Check the data, then approve it to let the downstream runs start."

# Missed slots.
missed:
  one: "1 slot missed"
  other: "{{.count}} slots missed"
missed_while_down:
  one: "1 slot missed while Sluice was down"
  other: "{{.count}} slots missed while Sluice was down"
missed_range: "{{.slots}} slots, {{.from}} to {{.to}}"
missed_because: "{{.slots}} ({{.cause}})"
missed_effect: "These slots have no result, so their downstream runs are waiting."
missed_one_job: "For one job: rerun JOB --missed, or approve JOB --missed"

# Backfills.
backfill: "Backfill {{.id}} · {{.job}} · {{.from}} to {{.to}}"
backfill_cancelled: "Cancelled by {{.who}}"
backfill_running: "Under way: {{.done}} of {{.total}} done"
backfill_finished: "Finished: {{.done}} of {{.done}} done"
backfill_asked: "Asked for by {{.who}}"

# Many messages merged into one.
merged_alerts: "{{.alerts}} alerts in one message"
merged_updates: "{{.updates}} updates in one message"
with_critical: "{{.counts}} (critical: {{.critical}})"
