# What is wrong with a watched table. These start in lower case, because some follow a label.
late: "the load is late: it usually comes around {{.due}}, and had not come by {{.deadline}}; {{.last}}"
late_for_date: "the load for {{.date}} is late: it had not come by {{.deadline}}; {{.last}}"
last_load: "the last load came at {{.time}}"
no_load_yet: "no load has come since watching began"
load_too_small:
  one: "the load is too small: it added 1 row, and about {{.expected}} were expected ({{.range}})"
  other: "the load is too small: it added {{.count}} rows, and about {{.expected}} were expected ({{.range}})"
load_too_large: "the load is too large: it added {{.rows}} rows, and about {{.expected}} were expected ({{.range}})"
table_too_small:
  one: "the table is too small: it has 1 row, and about {{.expected}} were expected ({{.range}})"
  other: "the table is too small: it has {{.count}} rows, and about {{.expected}} were expected ({{.range}})"
table_too_large: "the table is too large: it has {{.rows}} rows, and about {{.expected}} were expected ({{.range}})"
normal_range: "normal is {{.low}} to {{.high}}"
shrunk:
  one: "the table lost 1 row: it fell from {{.before}} to {{.after}}"
  other: "the table lost {{.count}} rows: it fell from {{.before}} to {{.after}}"
empty:
  one: "the table is empty; it had 1 row before"
  other: "the table is empty; it had about {{.count}} rows before"
gone: "the table is gone: it has been missing since {{.since}}"
unconfirmed: "this is based only on the database's statistics, because counting the table took too long"

# How an anomaly ended.
load_came: "Recovered: a load has come."
size_normal: "Recovered: the latest load has the usual size."
rows_back: "Recovered: the row count is back up."
table_back: "Recovered: the table exists again."
marked_expected: "{{.person}} marked this as expected, and the baseline has learned it."
new_baseline: "The table has not gone back to normal. The change has lasted so long that it is now its baseline, and will not cause another alert."

# Why a table or schema cannot be read.
denied: "this account may not read the table; grant it SELECT, or add the table to exclude"
missing: "the table is missing; it may be in the middle of a rebuild"
no_tables: "the schema has no table that this account may see"
internal_error: "internal error; the service's log has the details for a bug report"
schema_unreadable: "The tables of this schema have not been checked since {{.since}}: {{.error}}"
schema_readable: "The tables of this schema are being checked again."
