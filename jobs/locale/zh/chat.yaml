# Every platform.
omitted: "… 另有 {{.count}} 条未显示"
owners: "负责人：{{.names}}"
not_stored: "Sluice 未能确认此操作"
not_stored_advice: "操作可能未生效。请发送 状态 查看后重试。"

# Slack.
open_link: "在 Sluice 中打开"
confirm_title: "确认放行 {{.job}}？"
confirm_deny: "返回"
upload_failed: "{{.icon}} 文件 {{.file}} 未能上传（{{.error}}）。"

# Mail and webhooks.
file_deleted: "文件 {{.file}} 已不在磁盘上。"
file_too_large: "附件过大，已被邮件服务器拒收。"
not_delivered: "未能送达 {{.recipient}}"
text_refused: "机器人拒收了本消息的正文，仅显示标题。"
