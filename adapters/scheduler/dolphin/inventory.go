package dolphin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluicebot/sluice/jobs/kinds/trigger"
)

// readers is how many workflows are fetched concurrently.
const readers = 8

// Project is a project that the token's user may see.
type Project = named

// Definition is a workflow, with its timer and what it waits for.
type Definition struct {
	Code              int64
	Name, Description string
	Online            bool
	Timer             *Timer // nil if it has none
	Waits             []Wait
}

// Timer is a workflow's schedule.
type Timer struct {
	Cron, Zone string
	Online     bool
	Start, End time.Time // zero if the API does not give them
}

// Wait is one item of a Dependent task.
type Wait struct {
	Workflow int64
	Period   string // such as today or last1Days
	OneTask  bool   // it waits for one task, and not the whole workflow
	Either   bool   // it is an alternative to another item
}

// Projects lists the projects.
func (s *Source) Projects(ctx context.Context) ([]Project, error) {
	return listPages(ctx, s, "/projects", url.Values{}, func(Project) bool { return true })
}

// list returns a project's workflows, and finds out which version of the API the server has. The
// API does not report its version, so each one is tried.
func (s *Source) list(ctx context.Context, project string) (w trigger.Workflow, workflows []named, err error) {
	var first error
	w.Project = project
	for _, w.API = range []string{before33, since33} {
		if err = s.call(ctx, http.MethodGet, route(w, "%s-definition/simple-list"), nil, &workflows); err == nil {
			return w, workflows, nil
		}
		if !unreachable(err) {
			first = cmp.Or(first, err) // the server knows this version's path, so its error is the useful one
		}
	}
	return w, nil, cmp.Or(first, err)
}

// Definitions reads a project's workflows, with one request for each. The API's list of all
// workflows includes every task's script, and its lineage does not say which day's run is waited
// for.
func (s *Source) Definitions(ctx context.Context, p Project) ([]Definition, error) {
	w, listed, err := s.list(ctx, strconv.FormatInt(p.Code, 10))
	if err != nil {
		return nil, err
	}
	timers, err := s.timers(ctx, w)
	if err != nil {
		return nil, err
	}
	all := make([]Definition, len(listed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, entry := range listed {
		all[i] = Definition{Code: entry.Code, Name: entry.Name, Timer: timers[entry.Code]}
		group.Go(func() error { return s.describe(ctx, w, &all[i]) })
	}
	return all, group.Wait()
}

func (s *Source) timers(ctx context.Context, w trigger.Workflow) (map[int64]*Timer, error) {
	var listed []struct {
		ProcessDefinitionCode, WorkflowDefinitionCode         int64
		Crontab, TimezoneID, ReleaseState, StartTime, EndTime string
	}
	// This is a POST although it only reads. Before 3.2, the paged GET requires a workflow.
	if err := s.call(ctx, http.MethodPost, route(w, "schedules/list"), nil, &listed); err != nil {
		return nil, fmt.Errorf("list the timers: %w", err)
	}
	zone, err := s.responseZone(ctx)
	if err != nil {
		return nil, err
	}
	timers := map[int64]*Timer{}
	for _, t := range listed {
		timers[cmp.Or(t.ProcessDefinitionCode, t.WorkflowDefinitionCode)] = &Timer{t.Crontab, t.TimezoneID, t.ReleaseState == "ONLINE", parse(t.StartTime, zone), parse(t.EndTime, zone)}
	}
	return timers, nil
}

func (s *Source) describe(ctx context.Context, w trigger.Workflow, d *Definition) error {
	type definition struct{ Description, ReleaseState string }
	var data struct {
		ProcessDefinition, WorkflowDefinition definition
		TaskDefinitionList                    []struct {
			TaskType, Flag string
			TaskParams     json.RawMessage
		}
	}
	if err := s.call(ctx, http.MethodGet, route(w, "%s-definition/"+strconv.FormatInt(d.Code, 10)), nil, &data); err != nil {
		return fmt.Errorf("read the workflow %q: %w", d.Name, err)
	}
	found := cmp.Or(data.ProcessDefinition, data.WorkflowDefinition)
	d.Description = found.Description
	d.Online = found.ReleaseState == "ONLINE"
	for _, task := range data.TaskDefinitionList {
		if task.TaskType != "DEPENDENT" || task.Flag == "NO" {
			continue
		}
		waits, err := waitsOf(task.TaskParams)
		if err != nil {
			return fmt.Errorf("read a Dependent task of the workflow %q: %w", d.Name, err)
		}
		d.Waits = append(d.Waits, waits...)
	}
	return nil
}

func waitsOf(params json.RawMessage) (waits []Wait, err error) {
	var task struct {
		Dependence struct {
			Relation       string
			DependTaskList []struct {
				Relation       string
				DependItemList []struct {
					// DolphinScheduler's UI stores these as numbers or as strings.
					DefinitionCode, DepTaskCode json.Number
					DateValue                   string
				}
			}
		}
	}
	if err := json.Unmarshal(params, &task); err != nil {
		return nil, err
	}
	groups := task.Dependence.DependTaskList
	for _, group := range groups {
		either := task.Dependence.Relation == "OR" && len(groups) > 1 || group.Relation == "OR" && len(group.DependItemList) > 1
		for _, item := range group.DependItemList {
			workflow, _ := item.DefinitionCode.Int64() // 0 if it is invalid, which matches no workflow
			oneTask, _ := item.DepTaskCode.Int64()     // 0 means the workflow, and -1 all its tasks
			waits = append(waits, Wait{workflow, item.DateValue, oneTask > 0, either})
		}
	}
	return waits, nil
}
