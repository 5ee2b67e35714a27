# Notices for operators.
title: "Notice from Sluice"
undelivered: "A message to {{.channel}} could not be delivered"
undelivered_advice: "It is kept as a dead letter, and so is any later message that fails. `status` counts them."
undelivered_elsewhere: "A message to another channel could not be delivered"
undelivered_elsewhere_advice: "It is not about this chat's jobs. Please tell whoever runs Sluice; `sluice do status` shows them the channel and the cause."

# Alerts from other systems.
alert: "Alert {{.name}} · {{.severity}} · project {{.project}}"
firing: "firing"
resolved: "resolved"
info: "info"
warning: "warning"
critical: "critical"
