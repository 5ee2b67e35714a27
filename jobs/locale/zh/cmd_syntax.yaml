# bot/command/syntax/grammar.go
unknown_command: "没有命令 \"{{.typed}}\"{{if .near}}，是不是 {{.near}}？{{else}}。{{end}}输入 帮助 查看全部命令。"

# bot/command/syntax/line.go
bad_number: "--{{.flag}} 需要整数，而不是 \"{{.typed}}\"。"
misuse: "{{.problem}}用法：{{.usage}}"

# bot/command/syntax/parse.go
too_long: "命令有 {{.length}} 个字符，上限为 {{.limit}}。"
extra_word: "多出了 \"{{.typed}}\"。"
flag_takes_no_value: "--{{.flag}} 不带参数值。"
flag_needs_value: "--{{.flag}} 缺少参数值。"
flag_needs_space: "请在 {{.typed}} 前加一个空格。"
flag_repeated: "--{{.flag}} 重复了。"
unknown_flag_near: "没有 --{{.typed}}，是不是 --{{.near}}？"
unknown_flag: "{{.command}} 不支持 --{{.typed}}。"
partial_date: "\"{{.typed}}\" 是日期吗？请在 --date 或 --bizdate 后写完整日期。"
date_needs_flag: "{{.date}} 是调度日期还是业务日期？请写 --date {{.date}} 或 --bizdate {{.date}}。"
