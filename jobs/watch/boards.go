package watch

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// boards builds the Board that the service shares with its readers.
type boards struct {
	store Store

	mu        sync.Mutex
	config    *Config
	overrides []jobs.WatchOverride
	wanted    []Schema          // made from config and overrides
	snapshots map[string]Schema // what the polls found
	current   *Board            // nil after any of these has changed
	last      *Board            // the last one built, whose lineage may be reused
}

// Board returns the state of all watched tables. It reads the overrides from the store, so that a
// command sees what the previous command did. It is safe for concurrent use.
func (s *Service) Board() *Board {
	b := &s.boards
	b.mu.Lock()
	defer b.mu.Unlock()
	overrides, err := s.Store.WatchOverrides()
	if err != nil {
		s.Log.Error("the schemas that were turned on or off in chat could not be read", "error", err)
		overrides = b.overrides
	}
	if config := s.Config(); config != b.config || !slices.Equal(overrides, b.overrides) {
		b.wanted = wantedSchemas(config, overrides)
		b.config = config
		b.overrides = overrides
		b.current = nil
	}
	if b.current == nil {
		b.current = b.build(b.snapshots)
	}
	return b.current
}

func wantedSchemas(c *Config, overrides []jobs.WatchOverride) (schemas []Schema) {
	for _, spec := range c.Specs {
		schemas = append(schemas, Schema{Spec: spec, On: true})
	}
	for _, override := range overrides {
		spec, err := c.Propose(override)
		if err != nil {
			continue // its source was removed from the config
		}
		if i := slices.IndexFunc(schemas, func(s Schema) bool { return strings.EqualFold(s.Name, spec.Name) }); i >= 0 {
			schemas[i].On = override.On
			schemas[i].Override = &override
		} else if override.Project != "" { // without a project, it was in the config and has been removed
			schemas = append(schemas, Schema{Spec: spec, On: override.On, Override: &override})
		}
	}
	return schemas
}

// build must be called with the lock held.
func (b *boards) build(snapshots map[string]Schema) *Board {
	schemas := make([]*Schema, len(b.wanted))
	for i, wanted := range b.wanted {
		schema := snapshots[wanted.Name]
		schema.Spec = wanted.Spec
		schema.On = wanted.On
		schema.Override = wanted.Override
		if !wanted.On {
			schema.Tables = nil
			schema.Problem = locale.Text{}
		}
		schemas[i] = &schema
	}
	b.last = newBoard(b.config, schemas, b.store, b.last)
	return b.last
}

// preview returns the board as it will be when these snapshots are published.
func (b *boards) preview(snapshots map[string]Schema) *Board {
	b.mu.Lock()
	defer b.mu.Unlock()
	all := maps.Clone(b.snapshots)
	maps.Copy(all, snapshots)
	return b.build(all)
}

func (b *boards) publish(snapshots map[string]Schema) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(snapshots) > 0 {
		maps.Copy(b.snapshots, snapshots)
		b.current = nil
	}
}

func (b *boards) published(schema string) Schema {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.snapshots[schema]
}
