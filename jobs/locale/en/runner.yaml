# Why an attempt was cut short.
cancelled: "cancelled"
timed_out: "timed out after {{.limit}}"
timed_out_unknown: "timed out after {{.limit}}, so whether it took effect is unknown; check before you rerun it"
no_verdict: "internal error: the step gave no verdict"
cancel_failed: "the remote work could not be stopped: {{.error}}"
retrying: "{{.reason}}; trying again in {{.delay}}"
