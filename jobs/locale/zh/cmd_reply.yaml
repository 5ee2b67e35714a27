# bot/command/confirm.go
needs_confirmation: "确认后才会执行。"
confirm: "确认"
preview_outdated: "未执行：预览之后情况已有变化，或该预览已被确认。以下是最新的预览。"
confirm_takes_no_name: "“确认”只用于执行刚才的预览，后面不带名称。如需认领告警，请输入：认领 {{.typed}}"
nothing_to_confirm: "你在本会话中没有待确认的预览。请点击预览上的“确认”按钮，或重新发送命令。"

# bot/command/handler.go
internal_error: "该命令遇到内部错误，未做任何更改。任务和其他命令不受影响。详情见服务日志，请据此反馈问题。"

# bot/command/query.go
refusal_to: "致 {{.who}}：{{.refusal}}"

# bot/command/handler.go
too_fast: "命令超过每秒 {{.limit}} 条，请稍后再试。"

# bot/command/answer.go
next_page: "下一页"
no_such_page: "没有第 {{.page}} 页，共 {{.pages}} 页。"
page: "第 {{.page}}/{{.pages}} 页（共 {{.total}} 条）。"

# bot/command/wording.go
jobs: "{{.count}} 个任务"
tables: "{{.count}} 张表"
bar: " | "
labelled: "{{.label}}{{if .value}}：{{.value}}{{end}}"
