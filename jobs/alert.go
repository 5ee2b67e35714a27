package jobs

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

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
