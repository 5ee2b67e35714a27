# How a run is named.
slot: "{{.time}} (bizdate {{.bizdate}})"
title: "{{.job}} · {{.slot}}"

# A run's state, and what a person decided about it.
waiting: "waiting"
running: "running"
passed: "passed"
not_passed: "not passed"
failed: "failed"
interrupted: "interrupted"
approved: "approved"
rejected: "rejected"
stale: "{{.state}}, stale"
approved_by: "{{.state}}, approved by {{.who}}"
rejected_by: "{{.state}}, rejected by {{.who}}"
