# bot/command/ack.go
ack: "say that you are working on an alert, which stops its escalation"

# bot/command/approve.go
approve: "let downstream jobs start though a run did not pass, end a wait for a file or query, or let an approval job start"

# bot/command/audit.go
audit: "list who changed what, and who was refused"

# bot/command/backfill.go
backfill: "run a range of past slots, at a lower priority than scheduled runs"

# bot/command/cancel.go
cancel: "stop a run that is waiting or running, or a whole backfill, such as B12"

# bot/command/confirm.go
confirm: "do what your last preview in this chat showed"

# bot/command/details.go
details: "send a run's files of bad rows again"

# bot/command/digest.go
digest: "summarize the last day, or a period such as 7d, and compare it with the one before"

# bot/command/expected.go
expected: "mark a table's anomaly as normal, so that its baseline learns from it"

# bot/command/health.go
health: "show the health of the watched tables, or of one in detail"

# bot/command/help.go
help: "list the commands, or explain one"
for_viewers: "anyone who may view it"
for_owners: "owners, or with a grant"
for_grants: "only with a grant"
title: "Sluice commands"
footer: "Add --date D or --bizdate D to mean another day. `help COMMAND` says more."
who_may: "Who may: {{.audience}}"
options: "Options: {{.options}}"
line: "{{.usage}}: {{.help}}"

# bot/command/history.go
history: "list a job's runs; with a date, list that run's attempts"

# bot/command/lineage.go
lineage: "show the upstream and downstream tables and jobs"

# bot/command/login.go
login: "get a one-time link that signs you in to the console"
login_in_slack_channel: "Anyone here could use the link. Type `/sluice login`, whose answer only you see, or send me a direct message."
login_in_group: "Anyone here could use the link. Send me `login` in a direct message."
login_unknown_sender: "Only those in `people` can sign in, and you are not there yet; `whoami` shows your id."
login_link: "This link signs {{.who}} in to the console. It works once, within {{.minutes}} minutes; do not pass it on."
login_link_is_local: "It opens only on the service's own machine, until `public_url` is set."

# bot/command/mute.go
mute: "stop its alerts for a time, such as 2h; a job still runs. A table without a duration stays muted"
unmute: "end a mute now"

# bot/command/pause.go
pause: "make a job's slots wait until it is resumed"
resume: "end a pause; the slots that waited run in order"

# bot/command/reject.go
reject: "mark a run as dealt with, and keep its downstream jobs waiting"

# bot/command/rerun.go
rerun: "run a finished run again, with its downstream runs if you like, or all the runs that failed"

# bot/command/resend.go
resend: "send again the messages that could not be delivered (dead letters)"

# bot/command/run.go
run: "start today's slot now, or rerun it if it has finished"

# bot/command/status.go
status: "show today's runs, a job's latest run, or the jobs that use a table"

# bot/command/watch.go
watch: "start or stop watching every table of a schema; this stays in force after a reload"

# bot/command/whoami.go
whoami: "show your id, this chat's id and your rights"
you_are_admin: "You are {{.who}}: the service's own token, with every right."
you_are_unknown: "You are not in `people` yet. Ask your Sluice administrator to add this there: NAME: { {{- .platform}}: {{.user}}}"
you_are: "You are {{.who}}."
you_are_with_id: "You are {{.who}} ({{.platform}}: {{.user}})."
chat_is_channel: "This chat is the channel {{.channel}}; its id is {{.chat}}"
chat_is_unknown: "This chat is not in `channels`; its id is {{.chat}}"
owned_jobs: "Owner of {{.count}}: {{.jobs}}"
grant: "Granted {{.commands}} in {{.projects}}"
every_project: "every project"
other_projects: "projects that do not report to this chat"

# bot/command/why.go
why: "find the upstream run that keeps a job waiting, and offer buttons for it"
