# The summary of a run.
could_not_check_failed: "Failed, could not check"
could_not_check_interrupted: "Interrupted, could not check"
passed_with_warnings: "Passed with warnings, nothing is held back"
holding:
  one: "Holding 1 job: {{.jobs}}"
  other: "Holding {{.count}} jobs: {{.jobs}}"
hidden_jobs: "{{.count}} not shown here"
and_more: "{{.names}} and {{.count}} more"
totals: "{{.passed}} passed | {{.not_passed}} not passed | {{.failed}} failed"
totals_with_weak: "{{.passed}} passed | {{.not_passed}} not passed ({{.weak}} weak) | {{.failed}} failed"
stale: "Stale: {{.run}} was run again afterwards, and is not released."
stale_hidden: "Stale: an upstream run was run again afterwards, and is not released."
about: "About this job: {{.text}}"
attempt: "Attempt {{.attempt}}"
attempt_asked: "Attempt {{.attempt}}, asked for by {{.who}}"

# The summary of an attempt that is no longer the latest.
now: "Now, attempt {{.attempt}}: {{.status}}"
rerun_by: "Rerun by {{.who}}. {{.now}}"
before: "Before: {{.verdict}}"

# Decisions.
cleared_by: "Approved to start by {{.who}}"
approved_by: "Approved by {{.who}}"
rejected_by: "Rejected by {{.who}}"
nothing_released: "Nothing is released."
wait_over: "The wait is over, and downstream jobs can start."
verdict_stays: "The verdict stays ({{.state}}), and downstream jobs can start."
acked_by: "Acknowledged by {{.who}}"
muted_by: "Muted by {{.who}} until {{.end}}"
until_unmuted: "someone unmutes it"
unmuted_by: "Unmuted by {{.who}}; it held back {{.messages}}."
mute_ended: "The mute has ended; it held back {{.messages}}."
messages:
  one: "1 message"
  other: "{{.count}} messages"

# Notes that are added to a summary.
streak: "This has happened {{.times}} times since {{.since}}."
mixed_streak: "It has gone wrong {{.times}} times since {{.since}}, in more than one way."
fixed: "Fixed."
fixed_with_downstream: "Fixed: the jobs that wait for it can start."
recovered:
  one: "It passes again, after 1 alert since {{.since}}."
  other: "It passes again, after {{.count}} alerts since {{.since}}."
still_open: "Still open in this job: {{.runs}}. To rerun: rerun {{.job}} --failed"
runs:
  one: "1 run"
  other: "{{.count}} runs"
at_least: "at least {{.runs}}"
escalated: "Escalated: still open after {{.after}}, and nobody has acknowledged it."

# A file that is sent as a message of its own.
file_of_monitor: "[All rows] {{.job}}"
file_of_rule: "[Bad rows] \"{{.rule}}\" did not pass"
file_of_rules: "[Bad rows] {{.rules}} rules of {{.job}} did not pass"
file_job: "Job: {{.run}}"
file_table: "Table: {{.table}}"
file_rule: "Rule: {{.rule}}"
file_result: "Result: {{.finding}}"
