# Notices about the service itself.
store_unwritable: "Sluice 无法写入存储，恢复之前不会运行任务或发送告警：{{.error}}"
store_recovered: "存储已恢复写入，任务继续运行。"
store_damaged: "存储已损坏，任务和告警可能中断：{{.error}}"
listener_failed: "有聊天平台无法接收命令和按钮点击，请修正其配置后重新加载：{{.error}}"
panic_stopping: "Sluice 因内部错误即将退出（模块：{{.part}}），重新启动前不会运行任务。详情见服务日志，请据此反馈问题。"
panic_restarting: "Sluice 发生内部错误（模块：{{.part}}），该模块将在 1 分钟后自动重启，任务继续运行。详情见服务日志，请据此反馈问题。"

# A reload that was refused, and why.
reload_refused: "新配置未生效，仍按旧配置运行。{{.why}}"
reload_invalid: "可用 sluice validate 查看原因。"
reload_needs_restart: "其中修改了 {{.key}}，需要重启才能生效。"
reload_changes_zone: "其中修改了 timezone，需要重启才能生效；若新时区会改变已有实例的日期，Sluice 将拒绝启动。除非两个时区的时间相同，否则{{.undo}}。"
restore_zone: "请改回 timezone: {{.zone}}"
remove_zone: "请删除 timezone"

# The audit entry for failed sign-ins.
wrong_tokens: "错误的令牌或登录链接：{{.count}} 次，来自 {{.addresses}}。"

# The message of `sluice doctor --send`.
test_title: "来自 Sluice 的测试消息"
test_text: "通道 {{.channel}} 工作正常，无需处理。"
