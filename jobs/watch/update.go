package watch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
)

// update is one round of the service's loop. It collects what has changed since the last round.
type update struct {
	*Service
	now       time.Time
	changed   map[*schema]bool
	snapshots map[string]Schema
	states    []jobs.TableState // these may be saved before change
	change    jobs.Change
}

// update applies the config, the feedback and the results of polls. It stores them, and only
// then shows them on the board.
func (s *Service) update(ctx context.Context, polled []*schema) error {
	u := &update{Service: s, now: s.now(), changed: map[*schema]bool{}, snapshots: map[string]Schema{}}
	for _, schema := range polled {
		u.changed[schema] = true
	}
	caught := panics.Try(func() {
		u.applyConfig()
		u.applyFeedback()
	})
	if caught != nil {
		s.Log.Error("updating the list of watched schemas panicked", "panic", caught.Value, "stack", string(caught.Stack))
	}
	u.collect()
	if err := u.save(ctx); err != nil {
		return err
	}
	s.boards.publish(u.snapshots)
	if len(u.change.Events) > 0 {
		s.OnEvents()
	}
	return nil
}

// applyConfig turns schemas on and off to match the config and the overrides.
func (u *update) applyConfig() {
	specs := map[string]*Spec{}
	for _, wanted := range u.Board().Schemas {
		if !wanted.On {
			continue
		}
		specs[wanted.Name] = wanted.Spec
		if u.schemas[wanted.Name] == nil {
			u.schemas[wanted.Name] = newSchema(jobs.SchemaState{Name: wanted.Name})
		}
	}
	for name, schema := range u.schemas {
		switch spec, stopPoll := specs[name], u.polling[schema]; {
		case stopPoll != nil:
			if spec == nil {
				stopPoll()
			}
		case spec != nil && !schema.on:
			u.changed[schema] = true
			schema.turnOn(spec, u.now)
		case spec != nil && spec != schema.spec:
			schema.spec = spec
			schema.nextPoll = u.now
		case spec == nil && !schema.off:
			u.changed[schema] = true
			schema.turnOff(u.now)
		case spec == nil && u.now.Sub(schema.Checked) > forgetAfter:
			delete(u.schemas, name)
			u.change.DropSchemas = append(u.change.DropSchemas, name)
		}
	}
}

func (u *update) applyFeedback() {
	all, err := u.Store.Feedback()
	if err != nil {
		u.Log.Error("the anomalies that were marked as expected could not be read", "error", err)
	}
	for _, feedback := range all {
		schema := u.schemas[feedback.Schema]
		if u.polling[schema] != nil {
			continue // it is read again when the poll ends
		}
		u.change.DropFeedback = append(u.change.DropFeedback, feedback)
		if schema != nil {
			u.changed[schema] = true
			schema.guard(u.Log, u.now, func() { schema.applyFeedback(feedback, u.now) })
		}
	}
}

// collect updates the incidents of the schemas that changed, and gathers what must be stored.
// A panic fails only the schema in which it happens.
func (u *update) collect() {
	schemas := slices.SortedFunc(maps.Keys(u.changed), func(a, b *schema) int { return strings.Compare(a.Name, b.Name) })
	// A root cause may be in another schema, so every snapshot is needed before any incident is updated.
	ok := map[*schema]bool{}
	for _, schema := range schemas {
		ok[schema] = schema.guard(u.Log, u.now, func() { u.takeSnapshot(schema) })
	}
	causes := sync.OnceValue(func() *causeFinder {
		stuck, err := stuckJobs(u.Store, u.now)
		if err != nil {
			u.Log.Error("runs could not be read, so no job is named as a root cause", "error", err)
		}
		return newCauseFinder(u.boards.preview(u.snapshots), stuck)
	})
	for _, schema := range schemas {
		if !ok[schema] || !schema.guard(u.Log, u.now, func() { u.collectTables(schema, causes) }) {
			u.snapshots[schema.Name] = u.boards.published(schema.Name).withProblem(schema.problem)
		}
		schema.collectState(&u.change, u.now)
	}
	sortRootCausesFirst(u.change.Events)
}

func (u *update) takeSnapshot(schema *schema) {
	if schema.on {
		u.snapshots[schema.Name] = schema.snapshot(u.now)
	} else {
		u.snapshots[schema.Name] = Schema{Checked: schema.Checked}
	}
}

// collectTables takes the schema's unsaved changes only as its last step, so that a panic loses none of them.
func (u *update) collectTables(schema *schema, causes func() *causeFinder) {
	if schema.on {
		schema.updateIncidents(causes, u.now)
	}
	if len(schema.unsaved.TableIncidents) > 0 {
		u.takeSnapshot(schema)
	}
	dirty, states := schema.encodeDirtyTables()
	for i, t := range dirty {
		if t.saveWithEvents {
			u.change.TableStates = append(u.change.TableStates, states[i])
		} else {
			u.states = append(u.states, states[i])
		}
		t.dirty = false
		t.saveWithEvents = false
	}
	u.change.TableIncidents = append(u.change.TableIncidents, schema.unsaved.TableIncidents...)
	u.change.DropTables = append(u.change.DropTables, schema.unsaved.DropTables...)
	u.change.Events = append(u.change.Events, schema.unsaved.Events...)
	schema.unsaved = jobs.Change{}
	schema.tablesSaved = len(dirty) > 0
}

// save commits the states of many tables in parts, and then the incidents together with their
// events. If Sluice stops in between, the next start finds that the stored states differ from
// the incidents, and creates the same events.
func (u *update) save(ctx context.Context) error {
	first, size := 0, 0
	for i, state := range u.states {
		size += len(state.Data)
		if size < u.Budget.CommitBytes {
			continue
		}
		if err := u.Save(ctx, jobs.Change{TableStates: u.states[first : i+1]}); err != nil {
			return err
		}
		first, size = i+1, 0
	}
	u.change.TableStates = append(u.change.TableStates, u.states[first:]...)
	if u.change.IsZero() {
		return nil
	}
	return u.Save(ctx, u.change)
}
