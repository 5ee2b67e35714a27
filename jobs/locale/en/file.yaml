# Files of bad rows.

# This prefix marks the note in the header of a CSV file, also in stored ones. Do not change it.
cut_prefix: "Cut: "
cut: "first {{.rows}} of {{.total}} rows"
cut_total_unknown: "only the first {{.rows}} rows"
name_of_several: "{{.count}}_rules"
cut_several: "Cut: not all rows"
notes_sheet: "Sheet"
notes_rule: "Rule"
notes_note: "Note"
