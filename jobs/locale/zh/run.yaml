upstream: "上游 {{.job}}"
hidden_upstream: "上游任务"

waiting_for_upstream: "等待{{.upstream}}（{{.slot}}）"
