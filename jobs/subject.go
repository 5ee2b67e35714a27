package jobs

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
)

// Subject is what an event is about. It only names the thing, because events are stored
// and the config may change before one is delivered.
type Subject interface {
	// IncidentKey is the same for all events that share an incident and a mute.
	IncidentKey() string
	// Name is what people type in commands such as ack and mute.
	Name() string
	// Label is what messages call the subject.
	Label() string
}

// The prefixes of incident keys. They are stored.
const (
	JobKeyPrefix   = "job:"
	TableKeyPrefix = "table:"
	AlertKeyPrefix = "alert:"
)

// JobSubject is a job, or one of its runs if Run is set.
type JobSubject struct {
	Job  string
	Slot time.Time
	Run  Ref
}

// RunSubject returns the subject of events about one attempt of a run.
func RunSubject(run Run) JobSubject { return JobSubject{Job: run.Job, Slot: run.Slot, Run: run.Ref()} }

// IncidentKey implements Subject.
func (s JobSubject) IncidentKey() string { return JobKeyPrefix + s.Job }

// Name implements Subject.
func (s JobSubject) Name() string { return s.Job }

// Label implements Subject.
func (s JobSubject) Label() string { return s.Job }

// TableSubject is a table in a watched schema.
type TableSubject struct {
	Schema string // such as dw.ods
	Table  string // such as dw.ods.orders
}

// IncidentKey implements Subject.
func (s TableSubject) IncidentKey() string { return TableKeyPrefix + s.Table }

// Name implements Subject.
func (s TableSubject) Name() string { return s.Table }

// Label implements Subject.
func (s TableSubject) Label() string { return s.Table }

// SchemaSubject is a watched schema.
type SchemaSubject struct {
	Schema string // such as dw.ods
}

// IncidentKey implements Subject.
func (s SchemaSubject) IncidentKey() string { return TableKeyPrefix + s.Schema }

// Name implements Subject.
func (s SchemaSubject) Name() string { return s.Schema }

// Label implements Subject.
func (s SchemaSubject) Label() string { return s.Schema }

// ServiceSubject is Sluice itself. It belongs to no project.
type ServiceSubject struct{}

// IncidentKey implements Subject.
func (ServiceSubject) IncidentKey() string { return JobKeyPrefix }

// Name implements Subject.
func (ServiceSubject) Name() string { return "" }

// Label implements Subject.
func (ServiceSubject) Label() string { return "" }

// Profile implements Owned.
func (ServiceSubject) Profile() Profile { return Profile{Severity: Warning} }

// Project stands for a whole project, where rights apply to something that is not a job or a schema.
type Project string

// Profile implements Owned.
func (p Project) Profile() Profile {
	return Profile{Type: ProjectProfile, Project: string(p), Severity: Warning}
}

// Owned is something that routes and rights apply to: a job, a watched schema, an alert from
// another system, a project, or the service itself. Implementations must be comparable.
type Owned interface {
	Profile() Profile
}

// Profile is what routes and rights need to know about a subject.
type Profile struct {
	Type     ProfileType
	Name     string
	Project  string
	Owners   []string // people, with groups expanded
	Severity Severity
	Notify   []string // channels that get its messages, whatever the routes say
}

// ProfileType says what a Profile describes. It is empty for the service itself, and for a nil job.
type ProfileType string

// The types of profile.
const (
	JobProfile     ProfileType = "job"
	SchemaProfile  ProfileType = "schema"
	AlertProfile   ProfileType = "alert"
	ProjectProfile ProfileType = "project"
)

// ReportsToChannels reports whether the subject is visible to everyone in the channels that its
// routes lead to. That is not so for an alert from another system, or for the service itself.
func (p Profile) ReportsToChannels() bool { return p.Type != "" && p.Type != AlertProfile }

// Profile implements Owned. A nil job, which is one that has left the config, has the zero Profile.
func (j *Job) Profile() Profile {
	if j == nil {
		return Profile{}
	}
	return Profile{Type: JobProfile, Name: j.Name, Project: j.Project, Owners: j.Owners, Severity: j.Severity, Notify: j.Notify}
}

// Profiles returns the profile of each subject.
func Profiles[T Owned](subjects []T) []Profile {
	profiles := make([]Profile, len(subjects))
	for i, subject := range subjects {
		profiles[i] = subject.Profile()
	}
	return profiles
}

// Alert is an alert that another system sent to Sluice. Its text is untrusted. It is
// both a Subject and Owned, because the config knows nothing about it.
type Alert struct {
	Key      string // with Project, it identifies the problem across repeated reports
	Project  string
	Severity Severity
	Title    string
	Text     string
	Resolved bool
}

// ID is the same for every report of one problem.
func (a Alert) ID() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(a.Project+"\x00"+a.Key)))
}

// IncidentKey implements Subject.
func (a Alert) IncidentKey() string { return AlertKeyPrefix + a.ID() }

// Name is a short name that people can type. The Key may be long and contain spaces.
func (a Alert) Name() string { return "A" + strings.ToUpper(a.ID()[:8]) }

// Label implements Subject.
func (a Alert) Label() string { return a.Title }

// Profile implements Owned.
func (a Alert) Profile() Profile {
	return Profile{Type: AlertProfile, Name: a.Name(), Project: a.Project, Severity: a.Severity}
}
