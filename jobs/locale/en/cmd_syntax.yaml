# bot/command/syntax/grammar.go
unknown_command: "There is no command \"{{.typed}}\"{{if .near}}; did you mean {{.near}}?{{else}}.{{end}} `help` lists them."

# bot/command/syntax/line.go
bad_number: "--{{.flag}} needs a whole number, not \"{{.typed}}\"."
misuse: "{{.problem}} Use: {{.usage}}"

# bot/command/syntax/parse.go
too_long: "That command has {{.length}} characters; the limit is {{.limit}}."
extra_word: "\"{{.typed}}\" is one word too many."
flag_takes_no_value: "--{{.flag}} takes no value."
flag_needs_value: "--{{.flag}} needs a value."
flag_needs_space: "Put a space before {{.typed}}."
flag_repeated: "--{{.flag}} is given twice."
unknown_flag_near: "There is no --{{.typed}}; did you mean --{{.near}}?"
unknown_flag: "{{.command}} takes no --{{.typed}}."
partial_date: "Is \"{{.typed}}\" a date? Write it in full, after --date or --bizdate."
date_needs_flag: "Is {{.date}} the scheduled date or the business date? Write --date {{.date}} or --bizdate {{.date}}."
