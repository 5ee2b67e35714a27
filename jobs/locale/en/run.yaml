# How a text names an upstream job, for readers with and without the right to see that job.
upstream: "{{.job}}"
hidden_upstream: "an upstream job"

# Why a run is waiting.
waiting_for_upstream: "waiting for {{.upstream}} of {{.slot}}"
