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
