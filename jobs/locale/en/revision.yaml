# What changed in a job.
job_added: "the job was added"
job_removed: "the job was removed"
check_removed: "the job was removed or renamed, with all its rules"
left_channel: "{{.job}}: the job was loosened, and no longer reports to this channel"
upstream_added: "{{.upstream}} was added to `after`"
upstream_removed: "{{.upstream}} was removed from `after`"
offset_changed: "in `after`, the offset of {{.upstream}} changed from {{.before}} to {{.after}}"

# What changed in a setting.
key_added: "{{.key}} was added"
key_removed: "{{.key}} was removed"
key_changed: "{{.key}} changed"
value_set: "{{.key}} was set to {{.value}}"
value_removed: "{{.key}} was removed (it was {{.value}})"
value_changed: "{{.key}} changed from {{.before}} to {{.after}}"
list_gained: "{{.key}} gained {{.gained}}"
list_lost: "{{.key}} lost {{.lost}}"
list_changed: "{{.key}} gained {{.gained}} and lost {{.lost}}"

# What changed in a rule.
rule: "the rule \"{{.name}}\""
rule_on_table: "the rule \"{{.name}}\" ({{.table}})"
rule_added: "{{.rule}} was added"
rule_removed: "{{.rule}} was removed"
rule_edited: "in {{.rule}}, {{.edit}}"
table_edited: "in the table {{.table}}, {{.edit}}"
no_baseline: "{{.rule}} has no baseline yet. Until it has one it only warns, and holds nothing back."
baseline_from_partitions: "{{.rule}} has no baseline stored. It will measure the earlier partitions that passed; where there are none, or they have changed since, it only warns and holds nothing back."
keep_history: "To keep its history, add `id: {{.id}}` to the rule and reload."

# The notice to a channel.
notice: "The config changed. These checks may be looser, are gone, or lack a baseline:\n{{.changes}}\nIf this was not intended, restore the config and reload. `audit` lists every change."
upgrade_notice: "Sluice was upgraded, and found no earlier values for these rules:\n{{.changes}}"
more: "… and {{.count}} more."

# Entries of the audit log.
service: "the service's settings"
all_grants: "grants in every project"
project_grants: "grants in {{.project}}"
first_record: "The config was recorded. Jobs: {{.jobs}}."
unchanged: "Nothing changed in the config."
totals: "The config changed. Jobs: {{.added}} added, {{.changed}} changed, {{.removed}} removed."
