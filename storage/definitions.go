package storage

import (
	"errors"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/revision"
)

// The digests have their own bucket, so that a start reads only the definitions that changed.
var (
	bucketDefinitions       = []byte("definitions")        // part, name → definitionRecord
	bucketDefinitionDigests = []byte("definition_digests") // part, name → its digest
)

type definitionRecord struct {
	Project  string                 `json:"project,omitempty"`
	Channels []string               `json:"channels,omitempty"`
	Settings []settingRecord        `json:"settings,omitempty"`
	Opaque   []settingRecord        `json:"opaque,omitempty"`
	Rules    []ruleDefinitionRecord `json:"rules,omitempty"`
}

type ruleDefinitionRecord struct {
	ID       string          `json:"id"`
	Measures string          `json:"measures"`
	Kind     string          `json:"kind"`
	Name     string          `json:"name"`
	Settings []settingRecord `json:"settings,omitempty"`
}

type settingRecord struct {
	Key    string   `json:"k"`
	Values []string `json:"v,omitempty"`
}

func recordSetting(s configs.Setting) settingRecord { return settingRecord(s) }
func (s settingRecord) load() configs.Setting       { return configs.Setting(s) }

func definitionKey(k revision.Key) []byte { return []byte(string(k.Part) + " " + k.Name) }

func putDefinition(tx *bolt.Tx, d revision.Definition) error {
	record := definitionRecord{
		Project: d.Project, Channels: d.Channels, Settings: each(d.Settings, recordSetting), Opaque: each(d.Opaque, recordSetting),
		Rules: each(d.Rules, func(r revision.Rule) ruleDefinitionRecord {
			return ruleDefinitionRecord{r.ID, r.Measures, r.Kind, r.Name, each(r.Settings, recordSetting)}
		}),
	}
	key := definitionKey(d.Key)
	digest := d.Digest()
	definitions := tx.Bucket(bucketDefinitions)
	definitions.FillPercent = 0.9 // a first start writes them all at once, and few change later
	return errors.Join(put(definitions, key, record), tx.Bucket(bucketDefinitionDigests).Put(key, digest[:]))
}

func deleteDefinition(tx *bolt.Tx, k revision.Key) error {
	key := definitionKey(k)
	return errors.Join(tx.Bucket(bucketDefinitions).Delete(key), tx.Bucket(bucketDefinitionDigests).Delete(key))
}

// SaveRevision stores a config's changed definitions with their audit entries and events.
func (s *Store) SaveRevision(r revision.Revision) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		w := writer{tx: tx}
		write(&w, r.Removed, deleteDefinition)
		write(&w, r.Saved, putDefinition)
		write(&w, []jobs.Change{{Audit: r.Audit, Events: r.Events}}, apply)
		return w.err
	})
}

// DefinitionDigests returns the digest of each part of the last recorded config.
func (s *Store) DefinitionDigests() (map[revision.Key]revision.Digest, error) {
	return view(s, func(tx *bolt.Tx) (map[revision.Key]revision.Digest, error) {
		digests := map[revision.Key]revision.Digest{}
		err := tx.Bucket(bucketDefinitionDigests).ForEach(func(key, value []byte) error {
			part, name, _ := strings.Cut(string(key), " ")
			var digest revision.Digest
			copy(digest[:], value)
			digests[revision.Key{Part: revision.Part(part), Name: name}] = digest
			return nil
		})
		return digests, err
	})
}

// Definition returns one part of the last recorded config.
func (s *Store) Definition(k revision.Key) (revision.Definition, bool, error) {
	return lookup(s, bucketDefinitions, definitionKey(k), func(d definitionRecord, _ *time.Location) revision.Definition {
		return revision.Definition{
			Key: k, Project: d.Project, Channels: d.Channels, Settings: each(d.Settings, settingRecord.load), Opaque: each(d.Opaque, settingRecord.load),
			Rules: each(d.Rules, func(r ruleDefinitionRecord) revision.Rule {
				return revision.Rule{ID: r.ID, Measures: r.Measures, Kind: r.Kind, Name: r.Name, Settings: each(r.Settings, settingRecord.load)}
			}),
		}
	})
}
