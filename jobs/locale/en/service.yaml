# Notices about the service itself.
store_unwritable: "Sluice cannot write its store. No job runs and no alert is sent until that is fixed: {{.error}}"
store_recovered: "The store can be written again. Jobs and alerts have resumed."
store_damaged: "Jobs and alerts may stop: {{.error}}"
listener_failed: "A chat platform has stopped receiving commands and button taps. Fix its settings and reload: {{.error}}"
panic_stopping: "Sluice is stopping because of an internal error in its {{.part}}. No job runs until it is started again. The service's log has the details for a bug report."
panic_restarting: "Sluice had an internal error in its {{.part}}, and restarts that part in a minute. Jobs keep running. The service's log has the details for a bug report."

# A reload that was refused, and why.
reload_refused: "The new config was refused, and the old one keeps running. {{.why}}"
reload_invalid: "Run `sluice validate` to see why."
reload_needs_restart: "It changes {{.key}}, which takes a restart."
reload_changes_zone: >-
  It changes timezone, which takes a restart. Sluice will not start in a zone that changes the dates of its stored runs.
  {{.undo}}, unless both zones have the same local time.
restore_zone: "Set `timezone: {{.zone}}` again"
remove_zone: "Remove `timezone` again"

# The audit entry for failed sign-ins.
wrong_tokens: "Wrong tokens or sign-in links: {{.count}}, from {{.addresses}}."

# The message of `sluice doctor --send`.
test_title: "Test message from Sluice"
test_text: "The channel {{.channel}} works. You do not need to do anything."
