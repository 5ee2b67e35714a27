package e2e

import (
	"strings"
	"testing"
)

const auditedConfig = `
people: {lin: {token: lin-token-1234}, wang: {token: wang-token-1234}}
grants:
  - {who: lin, can: [audit], projects: [loans]}
routes:
  - {projects: [loans], to: [oncall]}
  - {projects: [hr], to: [hr]}
jobs:
  loans: {project: loans, check: {source: db, tables: [{table: t, rules: [{range: amount, max: 100}, {unique: id}]}]}}
  staff: {project: hr, check: {source: db, tables: [{table: hr_t, rules: [{not_null: badge}]}]}}
  export: {project: loans, after: [loans], shell: {run: "true", env: {KEY: "${env:EXPORT_KEY}"}}}`

func audited(edits ...string) string {
	config := pipelineConfig(strings.NewReplacer(edits...).Replace(auditedConfig))
	return strings.Replace(config, "channels:\n", "channels:\n  hr: {room: hr}\n", 1)
}

func startAudited(t *testing.T) *pipeline {
	p := newPipeline(t, "2027-01-01T00:30:00Z", "")
	p.Env = append(p.Env, "EXPORT_KEY=planted-export-key")
	p.Configure(audited())
	p.Start()
	return p
}

func TestAReloadIsAuditedAndALoosenedRuleIsAnnounced(t *testing.T) {
	p := startAudited(t)
	says(t, p.Do("audit"), 200, "start", "Jobs: 3")

	p.Reload(audited("max: 100}, {unique: id}", "max: 5000}", "not_null: badge", "not_null: badge, weak: true", "can: [audit]", "can: [audit, approve]"))
	says(t, p.Do("audit loans"), 200, "reload", "max changed from 100 to 5000", "id is unique", "removed")
	says(t, p.DoAs("lin-token-1234", "audit"), 200, "max changed from 100 to 5000", "lin", "approve", "!badge", "!staff")
	p.awaitPost("room=oncall", "loans", "max changed from 100 to 5000", "id is unique")
	p.awaitPost("room=hr", "staff", "weak")
	holds(t, strings.Join(p.posts("room=oncall"), ""), "!staff")
	holds(t, strings.Join(p.posts("room=hr"), ""), "!loans")
}

func TestChangesMadeWhileTheServiceWasDownAreAudited(t *testing.T) {
	p := startAudited(t)
	p.Stop()
	p.Configure(audited("after: [loans], ", "", `"true"`, `"echo ${env:EXPORT_KEY}"`, "  staff:", "  #", "  - {projects: [hr], to: [hr]}\n", ""))
	p.Start()
	says(t, p.Do("audit"), 200, "start", "after", "shell.run", "staff", "removed", "!planted-export-key")
	p.awaitPost("room=oncall", "export", "after", "loans")
	p.awaitPost("room=hr", "staff", "removed")
}

func TestAStricterRuleIsAuditedQuietly(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("max: 100", "max: 50"))
	p.Reload(audited("max: 100", "max: 50"))
	says(t, p.Do("audit"), 200, "max changed from 100 to 50", "Nothing changed")

	// Messages to a channel keep their order, so this one shows that no earlier one is owed.
	p.Reload(audited("max: 100", "max: 51"))
	p.awaitPost("max changed from 50 to 51")
	holds(t, strings.Join(p.posts(), ""), "!from 100")
}

func TestAConfigChangeNamesNoJobOfAnotherProject(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("after: [loans]", "after: [loans, staff]"))
	p.Reload(audited())
	p.awaitPost("room=oncall", "export", "after")
	holds(t, strings.Join(p.posts("room=oncall"), ""), "!staff")
	says(t, p.DoAs("lin-token-1234", "audit export"), 200, "after", "!staff")
	says(t, p.Do("audit export"), 200, "staff was added", "staff was removed")
}

func TestALostDependencyIsAnnouncedHoweverItWasWritten(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("after: [loans]", "after: {job: loans}"))
	says(t, p.Do("audit export"), 200, "!reload")
	p.Reload(audited("after: [loans], ", ""))
	p.awaitPost("room=oncall", "export", "loans was removed")
}

func TestAConfigChangeShowsNoPersonalValueOfAFilter(t *testing.T) {
	p := startAudited(t)
	p.Reload(audited("{unique: id}", `{unique: id, where: "phone <> '13812345678'"}`, "max: 100", "max: 13900000000"))
	p.awaitPost("room=oncall", "where was set to phone", "max changed from 100 to 13900000000")
	holds(t, strings.Join(p.posts(), ""), "!13812345678")
	says(t, p.Do("audit loans"), 200, "where", "!13812345678")
}
