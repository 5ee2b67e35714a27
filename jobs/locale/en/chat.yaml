# Every platform.
omitted: "… and {{.count}} more not shown"
owners: "Owners: {{.names}}"
not_stored: "Sluice could not confirm this"
not_stored_advice: "It may not have taken effect. Check with status, then try again."

# Slack.
open_link: "Open in Sluice"
confirm_title: "Approve {{.job}}?"
confirm_deny: "Go back"
upload_failed: "{{.icon}} The file {{.file}} could not be attached ({{.error}})."

# Mail and webhooks.
file_deleted: "The file {{.file}} is no longer on disk."
file_too_large: "The mail server refused the attachment as too large."
not_delivered: "Not delivered to {{.recipient}}"
text_refused: "The robot refused this message's text, so only its title is shown."
