package graph

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// link resolves the job names that a job mentions.
func (l *loader) link(d *draft) {
	seen := map[jobs.Dependency]bool{}
	for _, written := range d.spec.After {
		for _, name := range l.named(written.Job) {
			dep := jobs.Dependency{Job: name, Offset: jobs.Offset(written.Offset)}
			if !seen[dep] {
				seen[dep] = true
				d.job.After = append(d.job.After, dep)
				l.graph.downstream[name] = append(l.graph.downstream[name], Edge{d.job, dep.Offset})
			}
		}
	}
	for _, n := range d.spec.IfNotPassed {
		d.job.IfNotPassed = append(d.job.IfNotPassed, l.named(n)...)
	}
	for _, n := range d.spec.IfFailed {
		d.job.IfFailed = append(d.job.IfFailed, l.named(n)...)
	}
}

// named returns the job that a node names, or all the jobs that for_each made from that name.
func (l *loader) named(n configs.Node) []string {
	const suggestUpTo = 100 // each suggestion compares with every name
	if !n.Exists() {
		return nil
	}
	name := n.Text()
	switch family := l.families[name]; {
	case l.drafts[name] != nil:
		return []string{name}
	case family != nil || l.broken[name]:
		return family
	case l.unknown < suggestUpTo:
		l.unknown++
		n.Unknown("job", name, l.graph.names)
	default:
		n.Errorf("unknown job %q; define it or correct the name", name)
	}
	return nil
}

// refuseCycles reports jobs that would wait for each other, or start each other,
// forever. A dependency on an earlier slot does not make a cycle.
func (l *loader) refuseCycles() {
	upstream := func(keep func(direction int) bool) func(*jobs.Job) []string {
		return func(job *jobs.Job) (names []string) {
			for _, dep := range job.After {
				if keep(direction(dep.Offset)) {
					names = append(names, dep.Job)
				}
			}
			return names
		}
	}
	l.eachCycle(upstream(func(d int) bool { return d >= 0 }), func(cycle []string) {
		l.drafts[cycle[0]].node.Key("after").Errorf("these jobs wait for each other: %s; remove one `after`, or give it an offset such as -1d",
			strings.Join(cycle, " → "))
	})
	l.eachCycle(func(job *jobs.Job) []string { return slices.Concat(job.IfNotPassed, job.IfFailed) }, func(cycle []string) {
		l.drafts[cycle[0]].key.Errorf("these jobs start each other when they fail: %s; remove one, or use `retries`", strings.Join(cycle, " → "))
	})
	// An offset into the future can cancel out an offset into the past, so it must not be part of any cycle.
	for _, job := range l.graph.list {
		for _, later := range upstream(func(d int) bool { return d > 0 })(job) {
			if l.reaches(later, job.Name, map[string]bool{}) {
				l.drafts[job.Name].node.Key("after").Errorf("%s waits for a later slot of %s, which waits for it in turn; remove the offset", job.Name, later)
			}
		}
	}
}

func (l *loader) reaches(from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(l.graph.byName[from].After, func(dep jobs.Dependency) bool { return l.reaches(dep.Job, to, seen) })
}

func (l *loader) eachCycle(next func(*jobs.Job) []string, report func(cycle []string)) {
	const reportUpTo = 20
	var path []string
	onPath, done := map[string]int{}, map[string]bool{}
	reported := 0
	var visit func(name string)
	visit = func(name string) {
		if i, again := onPath[name]; again && reported < reportUpTo {
			reported++
			report(slices.Concat(path[i:], []string{name}))
		}
		if done[name] {
			return
		}
		done[name] = true
		onPath[name] = len(path)
		path = append(path, name)
		for _, other := range next(l.graph.byName[name]) {
			visit(other)
		}
		delete(onPath, name)
		path = path[:len(path)-1]
	}
	for _, name := range l.graph.names {
		visit(name)
	}
}

// inherit gives a job with `after` and no schedule the slots of its least frequent
// upstream job. Of equally frequent ones, it picks the one that runs latest.
func (l *loader) inherit(d *draft) {
	if d.inherited || d.spec.Schedule.Exists() {
		return
	}
	d.inherited = true
	job := d.job
	for _, dep := range job.After {
		up := l.drafts[dep.Job]
		if up == d {
			continue
		}
		l.inherit(up)
		if job.Follows == "" || isRarer(up.job.Schedule, job.Schedule) {
			job.Follows, job.Schedule = dep.Job, up.job.Schedule
		}
	}
	// A job with a calendar of its own keeps only the inherited slots that are on that calendar's days.
	if inherited, ok := job.Schedule.(*schedule.Cron); ok && d.spec.Calendar.Exists() && inherited.Calendar() != d.spec.Calendar.Text() {
		l.setSchedule(d, inherited.Text(), d.spec.Calendar)
	}
}

func isRarer(a, b jobs.Schedule) bool {
	if a == nil || b == nil {
		return a != nil
	}
	return a.(*schedule.Cron).Rarer(b.(*schedule.Cron)) > 0
}
