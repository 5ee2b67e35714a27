comma: "、"
semicolon: "；"
colon: "："
dot: " · "
sentences: '{{""}}' # an empty entry would count as missing
lines: "\n"

format1: "{{.zh}}"
