package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Options is what loading jobs needs from the rest of the config.
type Options struct {
	Kinds     map[string]func(configs.Node, jobs.Env) jobs.Kind
	Env       jobs.Env // Job and Schedule are filled in for each job
	Calendars map[string]*schedule.Calendar

	// These read and check what a job says about people and messages.
	Owners   func(configs.Node) []string
	Notify   func(configs.Node) []string
	Template func(configs.Node) string

	// Nodes, if not nil, receives each job as it is written, with its defaults and variables.
	Nodes map[string]configs.Node
}

type loader struct {
	Options
	graph     *Graph
	kindNames []string
	keys      []string
	drafts    map[string]*draft
	families  map[string][]string
	broken    map[string]bool // jobs whose error is already reported
	crons     map[[2]string]*schedule.Cron
	unknown   int // job names that were not found
}

// draft is a job that has been read, but not yet linked to other jobs.
type draft struct {
	entry
	spec      spec
	kind      configs.Pair
	job       *jobs.Job
	inherited bool
}

// Load reads the jobs of a config's files, the root file first. It reports problems
// on their nodes; the Graph is valid only if there were none.
func Load(files []File, o Options) *Graph {
	g := &Graph{Zone: o.Env.Zone, byName: map[string]*jobs.Job{}, downstream: map[string][]Edge{}, calendars: map[string]*schedule.Calendar{}}
	l := &loader{
		Options: o, graph: g, kindNames: slices.Sorted(maps.Keys(o.Kinds)),
		drafts: map[string]*draft{}, families: map[string][]string{}, broken: map[string]bool{},
		crons: map[[2]string]*schedule.Cron{},
	}
	l.keys = slices.Concat(l.kindNames, configs.Keys[spec]())
	for _, e := range l.entries(files) {
		l.read(e)
	}
	for _, job := range g.list {
		l.link(l.drafts[job.Name])
	}
	l.refuseCycles()
	for _, job := range g.list {
		l.inherit(l.drafts[job.Name])
	}
	for _, job := range g.list {
		l.finish(l.drafts[job.Name])
		delete(l.drafts, job.Name) // a draft is larger than its job
	}
	return g
}

// knownKeys reports and drops the keys that no job takes.
func (l *loader) knownKeys(n configs.Node) configs.Node {
	for _, pair := range n.Pairs() {
		if !slices.Contains(l.keys, pair.Name) {
			pair.Key.Unknown("key", pair.Name, l.keys)
		}
	}
	return n.Only(l.keys...)
}

func (l *loader) read(e entry) {
	checkName(e.key, "job", e.name)
	if first, taken := l.drafts[e.name]; taken {
		e.key.Errorf("the job %q is already defined at %s; rename one", e.name, first.key.Position())
		return
	}
	d := &draft{entry: e, spec: defaultSpec()}
	l.readKind(d)
	s := &d.spec
	l.knownKeys(e.node).Without(l.kindNames...).Decode(s)
	d.job = &jobs.Job{
		Name: e.name, KindName: d.kind.Name, Project: s.Project, Description: e.node.Redact(s.Description),
		Owners: l.Owners(s.Owners), Notify: l.Notify(s.Notify), Template: l.Template(s.Template),
		Severity: s.Severity, Due: (*jobs.Due)(s.Due), Approval: s.Approval, Rerun: s.Rerun,
		Priority: int(s.Priority), Timeout: s.Timeout, Retries: s.Retries, RetryDelay: s.RetryDelay,
		Reads: s.Reads, Writes: s.Writes,
	}
	if s.Project != "default" {
		checkName(e.node.Key("project"), "project", s.Project)
	}
	if s.Retries < 0 || s.Retries > MaxRetries {
		e.node.Key("retries").Errorf("retries must be from 0 to %d", MaxRetries)
	}
	if s.Schedule.Exists() {
		l.setSchedule(d, s.Schedule.Text(), s.Schedule)
	}

	l.drafts[e.name] = d
	l.graph.byName[e.name] = d.job
	l.graph.list = append(l.graph.list, d.job)
	l.graph.names = append(l.graph.names, e.name)
	if l.Nodes != nil {
		l.Nodes[e.name] = e.node
	}
	if e.family != "" {
		l.families[e.family] = append(l.families[e.family], e.name)
	}
}

func (l *loader) readKind(d *draft) {
	mistyped := false
	for _, pair := range d.node.Pairs() {
		switch _, isKind := l.Kinds[pair.Name]; {
		case !slices.Contains(l.keys, pair.Name):
			mistyped = true
		case isKind && d.kind.Name != "":
			pair.Key.Errorf("a job has one kind, and %q is both %s and %s; make two jobs, one `after` the other", d.name, d.kind.Name, pair.Name)
		case isKind:
			d.kind = pair
		}
	}
	if d.kind.Name == "" && !mistyped {
		d.key.Errorf("the job %q has no kind; add one of: %s", d.name, strings.Join(l.kindNames, ", "))
	}
}

// setSchedule parses each pair of expression and calendar once, however many jobs share it.
func (l *loader) setSchedule(d *draft, text string, blame configs.Node) {
	key := [2]string{text, d.spec.Calendar.Text()}
	calendar, known := l.Calendars[key[1]]
	if known {
		l.graph.calendars[key[1]] = calendar
	} else if d.spec.Calendar.Exists() {
		d.spec.Calendar.Unknown("calendar", key[1], slices.Collect(maps.Keys(l.Calendars)))
	}
	if l.crons[key] == nil {
		cron, err := schedule.ParseCron(text, l.Env.Zone, calendar)
		if err != nil {
			blame.Errorf("schedule %q: %v", text, err)
			return
		}
		l.crons[key] = cron
	}
	d.job.Schedule = l.crons[key]
}

// finish makes the checks that need the job's final schedule, and builds its kind.
func (l *loader) finish(d *draft) {
	job := d.job
	if job.Due != nil && job.Due.After == 0 && job.Schedule != nil && !job.Daily() {
		d.node.Key("due").Errorf("a time of day cannot be due for %q, which runs more than once a day; write a time after the slot, such as 30m", job.Name)
	}
	if d.spec.Calendar.Exists() && job.Schedule == nil && !d.spec.Schedule.Exists() && len(job.After) == 0 {
		d.spec.Calendar.Warnf("the calendar does nothing for %q, which has no `schedule`", job.Name)
	}
	if build := l.Kinds[job.KindName]; build != nil {
		env := l.Env
		env.Job, env.Schedule = job.Name, job.Schedule
		job.Kind = build(d.kind.Value, env)
	}
}

// Describe reads a File of placeholder nodes in the same way that Load reads a real one, so that
// configs.Describe can record which keys exist.
func Describe(f File, o Options) {
	f.Jobs.WithVars(f.Vars)
	for _, job := range append(f.Jobs.Pairs(), configs.Pair{Value: f.Defaults}) {
		var s spec
		job.Value.Decode(&s)
		job.Value.WithVars(append(s.ForEach.Items(), s.Vars)...)
		o.Owners(s.Owners)
		o.Notify(s.Notify)
		o.Template(s.Template)
		for name, build := range o.Kinds {
			build(job.Value.Declare(name), o.Env)
		}
	}
}
