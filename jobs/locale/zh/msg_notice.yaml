# Notices for operators.
title: "Sluice 通知"
undelivered: "发往 {{.channel}} 的消息未能送达"
undelivered_advice: "该消息及之后未送达的消息均保留为死信，发送“状态”可查看数量。"
undelivered_elsewhere: "发往其他频道的消息未能送达"
undelivered_elsewhere_advice: "该消息与本群的任务无关。请转告 Sluice 管理员，运行 sluice do status 可查看具体频道和原因。"

# Alerts from other systems.
alert: "告警 {{.name}} · {{.severity}} · 项目 {{.project}}"
firing: "告警中"
resolved: "已恢复"
info: "提示"
warning: "警告"
critical: "严重"
