package watch

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// boards is what the service shares with its readers.
type boards struct {
	mu       sync.Mutex
	config   *Config
	switches []jobs.Switch
	wanted   []Schema          // from the two above
	shown    map[string]Schema // what the polls found
	current  *Board            // nil once any of that has changed
	last     *Board
}

// Board returns how all stands. It reads the switches from the store, so a command
// finds what the one before it did. It is safe for concurrent use.
func (s *Service) Board() *Board {
	s.mu.Lock()
	defer s.mu.Unlock()
	switches, err := s.Store.Switches()
	if err != nil {
		s.Log.Error("the switches could not be read", "error", err)
		switches = s.switches
	}
	if config := s.Config(); config != s.config || !slices.Equal(switches, s.switches) {
		s.config, s.switches, s.wanted, s.current = config, switches, wanted(config, switches), nil
	}
	if s.current == nil {
		s.current = s.assemble(s.shown)
	}
	return s.current
}

func wanted(c *Config, switches []jobs.Switch) (schemas []Schema) {
	for _, spec := range c.Specs {
		schemas = append(schemas, Schema{Spec: spec, On: true})
	}
	for _, switched := range switches {
		spec, err := c.Propose(switched)
		if err != nil {
			continue // its source has left the config
		}
		if i := slices.IndexFunc(schemas, func(s Schema) bool { return strings.EqualFold(s.Name, spec.Name) }); i >= 0 {
			schemas[i].On, schemas[i].Switched = switched.On, &switched
		} else if switched.Project != "" { // or else it was the config's, and has left it
			schemas = append(schemas, Schema{Spec: spec, On: switched.On, Switched: &switched})
		}
	}
	return schemas
}

// assemble needs the lock.
func (s *Service) assemble(shown map[string]Schema) *Board {
	schemas := make([]*Schema, len(s.wanted))
	for i, want := range s.wanted {
		schema := shown[want.Name]
		if schema.Spec, schema.On, schema.Switched = want.Spec, want.On, want.Switched; !want.On {
			schema.Tables, schema.Problem = nil, locale.Text{}
		}
		schemas[i] = &schema
	}
	s.last = newBoard(s.config, schemas, s.Store, s.last)
	return s.last
}

// preview returns the board as it would be with these snapshots.
func (s *Service) preview(snapshots map[string]Schema) *Board {
	s.mu.Lock()
	defer s.mu.Unlock()
	shown := maps.Clone(s.shown)
	maps.Copy(shown, snapshots)
	return s.assemble(shown)
}

func (s *Service) publish(snapshots map[string]Schema) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if maps.Copy(s.shown, snapshots); len(snapshots) > 0 {
		s.current = nil
	}
}
