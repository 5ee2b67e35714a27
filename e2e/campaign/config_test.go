//go:build linux

package campaign

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

var dayOne = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// step is a job's place in its chain, and the start of its name.
type step string

const (
	waiting    step = "marker" // for a file on the FTP server
	checking   step = "check"
	loading    step = "load" // writes a line in the journal
	triggering step = "mart" // starts a remote workflow
	shipping   step = "ship" // needs approval, and then calls the campaign
)

var above = map[step]step{checking: waiting, loading: checking, triggering: loading, shipping: loading}

func stepsOf(chain int) []step {
	return append([]step{waiting, checking, loading}, [][]step{{triggering}, {shipping}, nil}[chain%3]...)
}

// A team has a project and chats of its own. With one chat for all, most alerts would be
// merged, and leave no buttons to tap.
const chainsPerTeam = 3

func teams() int { return (*chains + chainsPerTeam - 1) / chainsPerTeam }

// night is one chain on one day.
type night struct{ chain, day int }

func (n night) date() string { return dayOne.AddDate(0, 0, n.day).Format(time.DateOnly) }
func (n night) team() int    { return n.chain / chainsPerTeam }

// slot is when the chain is due, less the minute that a reload adds or takes away.
func (n night) slot() time.Time {
	return dayOne.AddDate(0, 0, n.day).Add(time.Duration(1 + n.chain*1430 / *chains) * time.Minute)
}

func dayOf(t time.Time) int { return int(t.Sub(dayOne).Hours()) / 24 }

// task is one job on one day, which must have exactly one run.
type task struct {
	step
	night
}

func (k task) job() string    { return fmt.Sprintf("%s%03d", k.step, k.chain) }
func (k task) String() string { return k.job() + " " + k.date() }

// jobPattern matches the name of a job in a chain.
const jobPattern = `\b(?:marker|check|load|mart|ship)\d{3}`

// taskOf reports false for a job that is in no chain.
func taskOf(job, date string) (task, bool) {
	name := strings.TrimRight(job, "0123456789")
	chain, err := strconv.Atoi(job[len(name):])
	return task{step(name), night{chain, dayOf(harness.Time(date + "T00:00:00Z"))}}, err == nil
}

// keptDays is the soak test's retention. It is short, so that the store stops growing early in the
// test.
const keptDays = 5

// config returns a version of the config. Each version differs from the last in every schedule, and
// in a source's settings.
func (w *world) config() string {
	var b strings.Builder
	if *soak > 0 {
		fmt.Fprintf(&b, "retention: {runs: %[1]dd, details: %[1]dd}\n", keptDays)
	}
	// The template puts the attempt in the title, which is all that a merged message keeps.
	fmt.Fprintf(&b, `timezone: UTC
slack: %s
%s
smtp: {url: "smtp://%s", from: sluice@example.com}
templates:
  warning: "{{.Job}} {{.Date}} try {{.Attempt}} {{.State}}\n{{range .Lines}}{{.}}\n{{end}}"
sources:
  dw: {url: %q, max_queries: %d}
  partner: %s
  scheduler0: %s
  scheduler1: %s
watch: [{source: dw, schema: ods, project: aside, severity: info}]
`, w.slack.HTTPConfig(), w.wecom.Config(), w.toMail.Addr, strings.Replace(w.db.URL, w.databaseAddress(), w.toDB.Addr, 1), 4+w.edition%2,
		w.ftp.Source("url", w.ftp.Via(w.toFTP), "timeout", "2s"), w.schedulers[0].Source, w.schedulers[1].Source)
	writePeople(&b)
	w.writeChannels(&b)
	b.WriteString(otherJobs)
	for chain := range *chains {
		w.writeChain(&b, night{chain: chain})
	}
	return b.String()
}

// otherJobs are of the kinds that no chain has. They add to the load, and carry text.
const otherJobs = `jobs:
  notes:  {project: aside, severity: info, schedule: "7 */4 * * *", monitor: {source: dw, query: "select note from orders where chain = 0 and id = 1 limit 2"}}
  ready:  {project: aside, severity: info, schedule: "9 */4 * * *", wait_sql: {source: dw, query: "select count(*) from journal", attempts: 2}}
  sum_up: {project: aside, severity: info, schedule: "11 */12 * * *", digest: {period: 1d}}
  echo:   {project: unheard, shell: {run: 'printf "%s\n" "$SLUICE_CAUSE_REASON" >> causes.txt'}}
`

func (w *world) writeChain(b *strings.Builder, n night) {
	const day = "$[yyyy-MM-dd]"
	at, scheduler := n.slot().Add(time.Duration(w.edition%2)*time.Minute), n.chain/3%2
	keys := map[step]string{
		waiting: fmt.Sprintf(`schedule: "%d %d * * *", wait_file: {source: partner, path: "/%s/%d.done", every: 10m, attempts: %d}`,
			at.Minute(), at.Hour(), day, n.chain, 1+n.chain%2),
		checking: fmt.Sprintf(`check: {source: dw, tables: [{table: orders, where: "chain = %d and day = '%s'", rules: [not_null: customer, unique: id]}]}`, n.chain, day),
		loading:  fmt.Sprintf(`sql: {source: dw, script: "insert into journal select %d, '%s' from pg_sleep(0.05)"}`, n.chain, day),
		triggering: fmt.Sprintf(`if_not_passed: [echo], if_failed: [echo], trigger: {source: scheduler%d, %s, params: {job: %s, day: "%s"}}`,
			scheduler, w.schedulers[scheduler].Workflow, task{triggering, n}.job(), day),
		shipping: fmt.Sprintf(`approval: true, http: {url: %q, method: POST}`, w.dock.URL),
	}
	if slices.Contains(stepsOf(n.chain), shipping) {
		keys[loading] += ", rerun: never" // or the job below would ask anew, at a moment that cannot be seen from outside
	}
	for _, s := range stepsOf(n.chain) {
		if s != waiting {
			keys[s] += fmt.Sprintf(", after: [%s]", task{above[s], n}.job())
		}
		fmt.Fprintf(b, "  %s: {project: team%d, owners: [sam], %s}\n", task{s, n}.job(), n.team(), keys[s])
	}
}

// writeChannels routes every verdict, so that the messages expected in each chat follow from the
// runs alone.
func (w *world) writeChannels(b *strings.Builder) {
	b.WriteString("channels:\n")
	for _, in := range w.all {
		fmt.Fprintf(b, "  %s: %s\n", in.name, in.config)
	}
	b.WriteString("routes:\n")
	for _, in := range w.all {
		if in.team == noTeam {
			fmt.Fprintf(b, "  - {projects: [aside], to: [%[1]s]}\n  - {events: [notice], to: [%[1]s]}\n", in.name)
		} else {
			fmt.Fprintf(b, "  - {projects: [team%d], events: [passed, not_passed, failed, interrupted, approval, alert], to: [%s]}\n", in.team, in.name)
		}
	}
}
