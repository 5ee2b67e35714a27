# The default names of rules. A name says what should hold.
not_null: "{{.target}} is not null"
not_blank: "{{.target}} is not blank"
unique: "{{.target}} is unique"
accepted: "{{.target}} is an accepted value"
pattern: "{{.target}} matches its pattern"
format: "{{.target}} is a valid {{.format}}"
references: "{{.target}} exists in {{.table}}"
freshness: "{{.target}} is fresh"
change: "{{.target}} is steady against {{.against}}"
bounded: "{{.target}} {{.bounds}}"
length: "the length of {{.target}} {{.bounds}}"
bad_rows: "no rows from {{.target}}"
reconcile: "{{.target}} agrees with {{.table}}"
columns: "the columns are as listed"
has_rows: "{{.table}} has rows"

# Additions to a name.
where: "{{.name}} where {{.where}}"
numbered: "{{.name}} ({{.number}})"

# What `min` and `max` ask for.
has_value: "has a value"
equals: "is {{.value}}"
at_least: "is at least {{.min}}"
at_most: "is at most {{.max}}"
between: "is from {{.min}} to {{.max}}"

# The values of a format rule's `is`. In Chinese, one that starts with a Latin letter starts with a space.
email: "email address"
cn_mobile: "mobile number"
cn_id_card: "ID number"
uuid: "UUID"
ipv4: "IPv4 address"
date: "date"
number: "number"
