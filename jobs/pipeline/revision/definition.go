// Package revision records what each start and reload changed in the config. It writes
// the audit entries, and notifies a job's channels when its checks became weaker.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Check is a job kind that has rules.
type Check interface {
	// Describe returns the kind's own settings and its rules. Secrets are filled in.
	// The caller may change the lists of settings, but not the values in them.
	Describe() ([]configs.Setting, []Rule)
	// WithoutBaseline lists the strong rules that would find no stored baseline at a slot.
	WithoutBaseline(history jobs.History, job string, slot time.Time) ([]MissingBaseline, error)
	// MigrateResults returns the recent runs of a format 1 store, after adding an id and an exact
	// measurement to each result that certainly belongs to one of its rules.
	MigrateResults(history jobs.History, job string, now time.Time) ([]jobs.Run, error)
}

// MissingBaseline is a strong `change` rule that has no earlier value to compare with.
type MissingBaseline struct {
	Rule          string // its id
	HasPartitions bool   // it can measure earlier partitions instead
}

// Part is a kind of definition.
type Part string

// The parts of a config that are recorded.
const (
	Job     Part = "job"
	Grants  Part = "grants"  // those of one project
	Service Part = "service" // everything else
)

// Key identifies a definition. Name is a job's, or a project's for its grants.
type Key struct {
	Part Part
	Name string
}

// Definition is one part of a config, as it is stored. It holds no secrets.
type Definition struct {
	Key
	Project  string
	Channels []string // where the job's alerts go
	Settings []configs.Setting
	// Opaque holds only hashes, of settings such as scripts that may hold a password.
	Opaque []configs.Setting
	Rules  []Rule
}

// Rule is one rule of a check.
type Rule struct {
	ID       string
	Measures string // the same for rules that differ only in their limits
	Kind     string
	Name     string
	Settings []configs.Setting // its options, and the keys below
}

// The settings of a rule that are not among its options in the config.
const (
	KeyTable      = "table"
	KeyTableWhere = "table's where"
	KeyTarget     = "target"
)

// upstreamPrefix and a job's name are the key of one entry of `after`. Its value is the offset.
const upstreamPrefix = "after."

// Subject is one part of the config that is being loaded.
type Subject struct {
	Definition
	Job *jobs.Job // nil for the other parts
}

// OfJob describes a job, given its node in the config.
func OfJob(job *jobs.Job, n configs.Node, channels []string) Subject {
	d := Definition{Key: Key{Job, job.Name}, Project: job.Project, Channels: channels}
	d.Settings = n.Without(job.KindName, "vars", "for_each", "after", "if_failed", "if_not_passed").Settings()
	d.Opaque = n.Only("if_failed", "if_not_passed").Settings() // they may name jobs of other projects
	for _, dependency := range job.After {
		d.Settings = append(d.Settings, configs.Setting{Key: upstreamPrefix + dependency.Job, Values: []string{offsetText(dependency.Offset)}})
	}
	d.Settings = append(d.Settings, configs.Setting{Key: "kind", Values: []string{job.KindName}})
	if check, ok := job.Kind.(Check); ok {
		settings, rules := check.Describe()
		d.Settings = append(d.Settings, settings...)
		d.Rules = rules
	} else {
		d.Opaque = append(d.Opaque, n.Only(job.KindName).Settings()...)
	}
	return Subject{d, job}
}

// removeSecrets makes the definition safe to store.
func (d *Definition) removeSecrets(redact func(string) string) {
	convertValues(d.Settings, redact)
	convertValues(d.Opaque, func(value string) string {
		sum := sha256.Sum256([]byte(redact(value)))
		return hex.EncodeToString(sum[:4])
	})
	for i, rule := range d.Rules {
		d.Rules[i].Name = redact(rule.Name)
		convertValues(rule.Settings, redact)
	}
}

// convertValues copies a list of values before it changes one, since the job still uses it.
func convertValues(settings []configs.Setting, convert func(string) string) {
	for i := range settings {
		copied := false
		for j, value := range settings[i].Values {
			converted := convert(value)
			if converted == value {
				continue
			}
			if !copied {
				settings[i].Values = slices.Clone(settings[i].Values)
				copied = true
			}
			settings[i].Values[j] = converted
		}
	}
}

// Digest is equal for equal definitions, so that an unchanged one need not be read.
type Digest [16]byte

// Digest returns the definition's digest.
func (d Definition) Digest() Digest {
	text := appendTexts(make([]byte, 0, 1024), d.Project)
	text = appendTexts(text, d.Channels...)
	text = appendSettings(text, d.Settings)
	text = appendSettings(text, d.Opaque)
	for _, rule := range d.Rules {
		text = appendTexts(text, rule.ID, rule.Measures, rule.Name)
		text = appendSettings(text, rule.Settings)
	}
	sum := sha256.Sum256(text)
	return Digest(sum[:])
}

func appendSettings(text []byte, settings []configs.Setting) []byte {
	for _, setting := range settings {
		text = appendTexts(appendTexts(text, setting.Key), setting.Values...)
	}
	return text
}

func appendTexts(text []byte, items ...string) []byte {
	for _, item := range items {
		text = append(append(text, item...), 0)
	}
	return append(text, 1)
}

// setting returns the values under a key as one text, which is empty if there are none.
func (r Rule) setting(key string) string {
	for _, setting := range r.Settings {
		if setting.Key == key {
			return strings.Join(setting.Values, ", ")
		}
	}
	return ""
}
