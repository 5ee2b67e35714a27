# bot/command/confirm.go
needs_confirmation: "Nothing happens until you confirm."
confirm: "Confirm"
preview_outdated: "Nothing was done: something has changed since that preview, or it was already confirmed. Here is a new preview."
confirm_takes_no_name: "`confirm` takes no name: it confirms your last preview. To say that you are working on an alert, use `ack {{.typed}}`."
nothing_to_confirm: "You have no recent preview in this chat to confirm. Use the preview's Confirm button, or send the command again."

# bot/command/handler.go
internal_error: "This command hit an internal error and changed nothing. Jobs and other commands go on as usual. The service's log has the details for a bug report."

# bot/command/query.go
refusal_to: "To {{.who}}: {{.refusal}}"

# bot/command/handler.go
too_fast: "That is more than {{.limit}} commands a second; slow down."

# bot/command/answer.go
next_page: "Next page"
no_such_page: "There is no page {{.page}}; the last is {{.pages}}."
page: "Page {{.page}} of {{.pages}} ({{.total}} in all)."

# bot/command/wording.go
jobs:
  one: "1 job"
  other: "{{.count}} jobs"
tables:
  one: "1 table"
  other: "{{.count}} tables"
bar: " | "
labelled: "{{.label}}{{if .value}}: {{.value}}{{end}}"
