# Why a check's run ended as it did.
interrupted:
  one: "stopped with {{.unfinished}} of {{.count}} rule unfinished: {{.cause}}"
  other: "stopped with {{.unfinished}} of {{.count}} rules unfinished: {{.cause}}"
not_passed:
  one: "{{.broken}} of {{.count}} rule did not pass"
  other: "{{.broken}} of {{.count}} rules did not pass"
also_weak:
  one: "{{.reason}}, nor did {{.count}} weak rule"
  other: "{{.reason}}, nor did {{.count}} weak rules"
failed:
  one: "{{.failed}} of {{.count}} rule could not be checked: {{.error}}"
  other: "{{.failed}} of {{.count}} rules could not be checked: {{.error}}"
warnings:
  one: "warnings from {{.weak}} of {{.count}} rule"
  other: "warnings from {{.weak}} of {{.count}} rules"

# Notes about a rule's bad rows.
cluster: "{{.bad_share}} have {{.column}} = {{.value}}, against {{.share}} of all rows"
rows_not_saved: "the bad rows could not be saved: {{.error}}"
rows_changed:
  one: "the data changed during the check, which first counted {{.count}} bad row"
  other: "the data changed during the check, which first counted {{.count}} bad rows"
rows_withheld: "the bad rows were not sent: details.mask lists {{.columns}}, but no such column was found; correct it and rerun"

# In the output of `sluice plan`.
will_fail: "-- will fail: {{.error}}"

# One rule's line in a message.
line_not_passed: "\"{{.name}}\" did not pass{{if .finding}}: {{.finding}}{{end}}"
line_of_rule: "\"{{.name}}\" {{.finding}}"
line_weak: "{{.line}} (weak rule)"
not_checked: "could not be checked{{if .error}}: {{.error}}{{end}}"
was_interrupted: "was interrupted{{if .error}}: {{.error}}{{end}}"
file_cut:
  one: "the file holds the first row"
  other: "the file holds the first {{.count}} rows"

# A result that an earlier version stored without a sentence about its problem.
bad_of_checked: "{{.bad}} of {{.checked}} bad"
bad_count: "{{.bad}} bad"
value_is: "the value is {{.value}}"
