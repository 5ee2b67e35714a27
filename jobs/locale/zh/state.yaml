# How a run is named.
slot: "{{.time}}（业务日期 {{.bizdate}}）"
title: "{{.job}} · {{.slot}}"

# A run's state, and what a person decided about it.
waiting: "等待中"
running: "运行中"
passed: "通过"
not_passed: "不通过"
failed: "执行失败"
interrupted: "已中断"
approved: "已放行"
rejected: "已驳回"
stale: "{{.state}}，已过时"
approved_by: "{{.state}}，已由 {{.who}} 放行"
rejected_by: "{{.state}}，已由 {{.who}} 驳回"
