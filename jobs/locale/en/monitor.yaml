no_rows: "no rows"
template_failed: "The monitor's `title` or `message` could not be used: {{.error}}"
rows:
  one: "1 row"
  other: "{{.count}} rows"
file_name: "rows"
more_rows: "… and {{.more}} more, {{.total}} in all"
file_failed: "The rows could not be saved to a file: {{.error}}"
file_cut: "The file has the first {{.rows}}."
