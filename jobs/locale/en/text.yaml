# Separators of lists.
comma: ", "
semicolon: "; "
colon: ": "
dot: " · "
sentences: " "
lines: "\n"

# A sentence that store format 1 kept in both languages.
format1: "{{.en}}"
