//go:build bench

package features

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	smallest = 30
	// probes is how many times a verdict is followed to its message.
	probes = 3
)

// shape is a team's jobs. Apart from a few that commands act on, each kind keeps its
// share at every size.
type shape struct {
	wide   int // wait for hub, and gather waits for them all
	deep   int // in one chain below gather
	hourly int // each feeds a daily job
	flaky  int // checks that never pass
	tables int // in the watched schema
	jobs   []job
}

type job struct {
	name, project string
	keys          string // its YAML, less the project
	hour, minute  int    // of its slot
	hourly, check bool
	unscheduled   bool
	blocked       bool // today it waits for hub
	broken        bool // today it did not pass
}

const (
	noop = `sql: {source: dw, script: "select 1"}`
	// Every table has rows with an amount over 30, and none with one below 0.
	badRules  = `[{range: amount, max: 30}, {not_null: id}]`
	goodRules = `[{not_null: customer_id}, {unique: id}, {range: amount, min: 0}, {accepted: status, values: [new, paid]}]`
)

func check(table int, rules string) string {
	return fmt.Sprintf("check: {source: lake, tables: [{table: %s, rules: %s}]}", tableName(table), rules)
}

func tableName(i int) string { return fmt.Sprint("t", i) }

// newShape takes the minute at which hourly jobs run, and the business date that hub's check fails on.
func newShape(n, minute int, badDay string) shape {
	s := shape{wide: n / 5, deep: n / 10, hourly: max(n/100, 1), flaky: max(n/50, 2), tables: n / 10}
	s.addCore(badDay)
	s.addActedOn()
	for i := range s.hourly {
		s.add(job{name: fmt.Sprint("ingest", i), project: "feeds", hourly: true, minute: minute}, "schedule: '%d * * * *', %s", minute, noop)
		s.add(job{name: fmt.Sprint("merge", i), project: "feeds", hour: 2}, "schedule: '0 2 * * *', after: [ingest%d], %s", i, noop)
	}
	for i := range s.flaky {
		s.add(job{name: fmt.Sprint("flaky", i), project: "feeds", hour: 3, check: true, broken: true}, "schedule: '0 3 * * *', %s", check(i%s.tables, badRules))
	}
	s.addMesh(n-len(s.jobs), rand.New(rand.NewPCG(*seed, 1)))
	return s
}

func (s *shape) add(j job, keys string, args ...any) {
	j.keys = fmt.Sprintf(keys, args...)
	s.jobs = append(s.jobs, j)
}

// addCore adds the one huge project: a fan-out, a fan-in and a chain, all held up today by their top.
func (s *shape) addCore(badDay string) {
	s.add(job{name: "hub", project: "core", hour: 1, check: true, broken: true},
		`schedule: '0 1 * * *', reads: [lake.public.t0], check: {source: dw, rules: [{scalar: "select '${yyyy-mm-dd}' = '%s'"}]}`, badDay)
	below := func(name, after string) {
		s.add(job{name: name, project: "core", hour: 1, blocked: true}, "after: [%s], due: '23:00', %s", after, noop)
	}
	var wide []string
	for i := range s.wide {
		wide = append(wide, fmt.Sprint("wide", i))
		below(wide[i], "hub")
	}
	below("gather", strings.Join(wide, ", "))
	for i := range s.deep {
		below(fmt.Sprint("deep", i), s.jobs[len(s.jobs)-1].name)
	}
}

func (s *shape) lastDeep() string { return fmt.Sprint("deep", s.deep-1) }

func (s *shape) addActedOn() {
	s.add(job{name: "orders", project: "shop", hour: 4, check: true}, "schedule: '0 4 * * *', %s", check(1, badRules))
	s.add(job{name: "marker", project: "shop", hour: 4}, "schedule: '0 4 * * *', wait_file: {source: in, path: never.done, attempts: 100}")
	for i := range probes {
		s.add(job{name: fmt.Sprint("load", i), project: "shop", unscheduled: true}, noop)
		s.add(job{name: fmt.Sprint("probe", i), project: "shop", unscheduled: true}, "after: [load%d], notify: [slack%[1]d, wecom%[1]d], %s", i, check(1, badRules))
	}
}

// addMesh adds projects of 40 jobs, each of which waits for up to three of the 60 before it.
func (s *shape) addMesh(n int, random *rand.Rand) {
	for i := range n {
		j := job{name: fmt.Sprint("mesh", i), project: fmt.Sprint("p", i/40), hour: random.IntN(8), minute: random.IntN(60), check: random.IntN(2) == 0}
		var after []string
		for range min(i, random.IntN(4)) {
			after = append(after, fmt.Sprint("mesh", i-1-random.IntN(min(i, 60))))
		}
		slices.Sort(after)
		kind := fmt.Sprintf("reads: [lake.public.%s], writes: [dw.main.mart%d], %s", tableName(random.IntN(s.tables)), i, noop)
		if j.check {
			kind = check(random.IntN(s.tables), goodRules)
		}
		s.add(j, "schedule: '%d %d * * *', after: [%s], owners: [%s], %s", j.minute, j.hour, strings.Join(slices.Compact(after), ", "), personName(random.IntN(people)), kind)
	}
}

// files returns a file of YAML for each project.
func (s *shape) files() map[string]*strings.Builder {
	files := map[string]*strings.Builder{}
	for _, j := range s.jobs {
		if files[j.project] == nil {
			files[j.project] = &strings.Builder{}
			fmt.Fprintf(files[j.project], "defaults: {project: %s}\njobs:\n", j.project)
		}
		fmt.Fprintf(files[j.project], "  %s: {%s}\n", j.name, j.keys)
	}
	return files
}
