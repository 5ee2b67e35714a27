# How a text names an upstream job, for readers with and without the right to see that job.
upstream: "{{.job}}"
hidden_upstream: "an upstream job"

# Why a run is waiting.
waiting_for_upstream: "waiting for {{.upstream}} of {{.slot}}"
queued: "waiting for its turn"
waiting_for_approval: "waiting for someone to approve its start"
paused: "paused by {{.person}}"
retry_at: "retry {{.retry}} of {{.retries}} starts at {{.time}}"
slot_moved: "its slot was moved to {{.time}}"
resumed: "Sluice restarted, and is continuing this run"

# Why a run ended.
cancelled_by: "cancelled by {{.person}}"
stopped_for_rerun: "stopped by {{.person}}, to be run again"
backfill_cancelled: "backfill {{.backfill}} was cancelled by {{.person}}"
wait_ended: "{{.person}} ended the wait"
start_rejected: "its start was rejected by {{.person}}"
job_removed: "the job was removed from the config"
job_removed_or_renamed: "the job was removed from the config; if it was renamed, run this date under its new name"
slot_abandoned: "this slot never ran, because the job was removed or its schedule changed"
may_have_run: "the store was restored from a backup, and this may have run after the backup was taken; check, then rerun or approve it"
stopped_outcome_unknown: "Sluice stopped while this ran, so whether it took effect is unknown; check before you rerun it"
stopped_during_statement: "Sluice stopped while this ran, so whether it took effect is unknown. Its statement may still be running on the database, and may still commit; wait until it has ended there, and check the table before you rerun it"

# Why a slot was missed. An entry that ends in _cause is for the alert about all the missed slots.
missed_downtime: "Sluice was down at this slot, and did not run it"
missed_removed: "the job was not in the config at this slot, and did not run"
missed_removed_cause: "the job was not in the config"
missed_early: "this slot is from before the job had its schedule, and did not run"
missed_early_cause: "it is from before the job had its schedule; approve it if the work is already done"
missed_old_name: "a removed job may have done this day's work, so it did not run"
missed_old_name_cause: "it may be a new name for a removed job that has a run on that day; approve it if the work is already done, or else rerun it"
missed_renamed: "the job was renamed before it ran this slot"
missed_renamed_cause: "it seems to be {{.old_name}} under a new name"
missed_restored_cause: "the store was restored from a backup, and it may have run after the backup was taken; check before you rerun it"

# Lines of a run's log.
start_approved: "its start was approved by {{.person}}"
stopped_starts_again: "Sluice stopped while this ran; it only reads, so it starts again"
done_before_stop: "the work was done before it could be stopped"
cycle_needs_approval: "a run that it waited for under an earlier config is now waiting for it, so its start needs approval"

# Notices to a job's channels.
workflow_not_stopped: "The workflow of {{.job}} ({{.slot}}) could not be stopped, and may still be running: {{.error}}"
pause_inherited: "{{.job}} is paused, because it may be the paused job {{.old_name}} under a new name. To let it run: resume {{.job}}"
day_skipped: "{{.job}} skips {{.day}}, because it seems to be {{.old_name}} under a new name, which has a run on that day. To run it anyway: run {{.job}} --date {{.day}}"

# Why a command was refused.
slot_in_future: "That slot is on a later day, so it cannot run yet."
not_finished: "Attempt {{.attempt}} has not finished, so there is nothing to rerun. `cancel` stops it."
rerun_forbidden: "{{.job}} has `rerun: {{.policy}}`, so this run cannot be run again."
already_finished: "It has already finished, so there is nothing to cancel."
already_approved: "{{.person}} already approved it at {{.time}}."
already_rejected: "{{.person}} already rejected it at {{.time}}. `rerun` opens it again."
start_already_approved: "{{.person}} already approved its start at {{.time}}."
already_passed: "It passed, so there is nothing to decide."
decide_upstream: "It is waiting for an upstream run. Approve or rerun that run instead; `why {{.job}}` shows it."
no_result_yet: "It has no result yet, so there is nothing to decide."
already_paused: "{{.job}} is already paused, by {{.person}}."
not_paused: "{{.job}} is not paused."
backfill_finished: "Backfill {{.backfill}} has nothing left to cancel."
too_many_runs: "That affects more than {{.limit}} runs. Choose a shorter range, or start from a job further downstream."
