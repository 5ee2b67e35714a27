// Package revision records what each start and reload changed in the config. It writes
// the audit entries, and notifies a job's channels when its checks became weaker.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Check is a job kind that has rules.
type Check interface {
	// Describe returns the kind's own settings and its rules. Secrets are filled in.
	Describe() ([]configs.Setting, []Rule)
	// WithoutBaseline lists the strong rules that would find no stored baseline at a slot.
	WithoutBaseline(history jobs.History, job string, slot time.Time) ([]MissingBaseline, error)
	// MigrateResults returns the recent runs of a format 1 store, with the ids and exact
	// measurements of the results that belong to one of its rules beyond doubt.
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

// Subject is one part of the config that is being loaded.
type Subject struct {
	Definition
	Job *jobs.Job // nil for the other parts
}

// OfJob describes a job, given its node in the config.
func OfJob(job *jobs.Job, n configs.Node, channels []string) Subject {
	d := Definition{Key: Key{Job, job.Name}, Project: job.Project, Channels: channels}
	d.Settings = n.Without(job.KindName, "vars", "for_each").Settings()
	d.Settings = append(d.Settings, configs.Setting{Key: "kind", Values: []string{job.KindName}})
	if check, ok := job.Kind.(Check); ok {
		settings, rules := check.Describe()
		d.Settings, d.Rules = append(d.Settings, settings...), rules
	} else {
		d.Opaque = n.Only(job.KindName).Settings()
	}
	return Subject{d, job}
}

// withoutSecrets returns the definition as it may be stored.
func (d Definition) withoutSecrets(redact func(string) string) Definition {
	each := func(settings []configs.Setting, convert func(string) string) []configs.Setting {
		converted := make([]configs.Setting, len(settings))
		for i, setting := range settings {
			converted[i] = configs.Setting{Key: redact(setting.Key), Values: make([]string, len(setting.Values))}
			for j, value := range setting.Values {
				converted[i].Values[j] = convert(value)
			}
		}
		return converted
	}
	d.Settings = each(d.Settings, redact)
	d.Opaque = each(d.Opaque, func(value string) string {
		sum := sha256.Sum256([]byte(redact(value)))
		return hex.EncodeToString(sum[:4])
	})
	d.Rules = slices.Clone(d.Rules)
	for i, rule := range d.Rules {
		d.Rules[i].Name = redact(rule.Name)
		d.Rules[i].Settings = each(rule.Settings, redact)
	}
	return d
}

// Digest is equal for equal definitions, so that an unchanged one need not be read.
type Digest [16]byte

// Digest returns the definition's digest.
func (d Definition) Digest() Digest {
	h := sha256.New()
	writeTexts(h, d.Project)
	writeTexts(h, d.Channels...)
	writeSettings(h, d.Settings)
	writeSettings(h, d.Opaque)
	for _, rule := range d.Rules {
		writeTexts(h, rule.ID, rule.Measures, rule.Name)
		writeSettings(h, rule.Settings)
	}
	return Digest(h.Sum(nil))
}

func writeSettings(h hash.Hash, settings []configs.Setting) {
	for _, setting := range settings {
		writeTexts(h, setting.Key)
		writeTexts(h, setting.Values...)
	}
}

func writeTexts(h hash.Hash, texts ...string) {
	_, _ = io.WriteString(h, strings.Join(texts, "\x00")+"\x01") // a hash cannot fail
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
