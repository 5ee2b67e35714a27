package dolphin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
	"github.com/sluicebot/sluice/jobs/locale"
)

// instance is a workflow instance.
type instance struct {
	ID           int64
	State        string
	CommandType  string
	CommandParam string // JSON; it may be missing in a list of instances
	ScheduleTime string
	StartTime    string
	RunTimes     int
	DryRun       int
}

var verdicts = map[string]jobs.State{
	"SUCCESS": jobs.Passed, "FAILURE": jobs.Failed,
	"STOP": jobs.Interrupted, "PAUSE": jobs.Interrupted, "BLOCK": jobs.Interrupted,
}

func (i instance) run() trigger.Run {
	return trigger.Run{ID: strconv.FormatInt(i.ID, 10), State: cmp.Or(verdicts[i.State], jobs.Running), Status: i.State, Round: strconv.Itoa(i.RunTimes)}
}

// dateOf formats the slot as a person would type it in DolphinScheduler. It is not converted to
// another zone, because a workflow takes its business date from the day as it is written.
func dateOf(o trigger.Order) string { return o.Slot.Format(time.DateTime) }

// stringParams returns an order's parameters as strings, which is all that DolphinScheduler
// accepts.
func stringParams(o trigger.Order) map[string]string {
	params := make(map[string]string, len(o.Params))
	for name, value := range o.Params {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		params[name] = text
	}
	return params
}

// Start implements trigger.Scheduler. It starts a backfill of one date, since any
// other kind of start ignores the date.
func (s *Source) Start(ctx context.Context, w trigger.Workflow, o trigger.Order) (string, error) {
	form := url.Values{
		w.API + "DefinitionCode": {w.ID}, w.API + "InstancePriority": {"MEDIUM"},
		"execType": {"COMPLEMENT_DATA"}, "scheduleTime": {fmt.Sprintf(`{"complementScheduleDateList":%q}`, dateOf(o))},
		"runMode": {"RUN_MODE_SERIAL"}, "complementDependentMode": {"OFF_MODE"}, "executionOrder": {"ASC_ORDER"},
		"failureStrategy": {"CONTINUE"}, "taskDependType": {"TASK_POST"}, "warningType": {"NONE"}, "warningGroupId": {"0"},
		"workerGroup": {s.settings.WorkerGroup}, "tenantCode": {s.settings.Tenant},
		"environmentCode": {strconv.FormatInt(s.settings.Environment, 10)},
		// This is optional and unused in a serial backfill, but 3.3 fails without it.
		"expectedParallelismNumber": {"1"},
	}
	if len(o.Params) > 0 {
		params, _ := json.Marshal(stringParams(o)) // a map of strings cannot fail
		form.Set("startParams", string(params))
	}
	var data json.RawMessage
	err := s.call(ctx, http.MethodPost, route(w, "executors/start-%s-instance"), form, &data)
	// Only 3.3 returns the instance's id. In earlier versions a master creates the instance later.
	var ids []int64
	if json.Unmarshal(data, &ids) == nil && len(ids) == 1 {
		return strconv.FormatInt(ids[0], 10), nil
	}
	return "", err
}

// instances returns a workflow's instances, newest first. It stops after the first page on which no
// instance is recent.
func (s *Source) instances(ctx context.Context, w trigger.Workflow, recent func(instance) bool) ([]instance, error) {
	filter := map[string]string{before33: "processDefineCode", since33: "workflowDefinitionCode"}[w.API]
	all, err := listPages(ctx, s, route(w, "%s-instances"), url.Values{filter: {w.ID}}, recent)
	slices.SortFunc(all, func(a, b instance) int { return int(b.ID - a.ID) })
	// An instance appears on two pages if a new one was created between the two requests.
	return slices.CompactFunc(all, func(a, b instance) bool { return a.ID == b.ID }), err
}

// Mark implements trigger.Scheduler. The mark is the highest instance id so far.
func (s *Source) Mark(ctx context.Context, w trigger.Workflow) (string, error) {
	latest, err := s.instances(ctx, w, func(instance) bool { return false })
	if err != nil || len(latest) == 0 {
		return "0", err
	}
	return strconv.FormatInt(latest[0].ID, 10), nil
}

// Started implements trigger.Scheduler.
func (s *Source) Started(ctx context.Context, w trigger.Workflow, o trigger.Order, mark string) ([]trigger.Run, error) {
	if mark == "" { // no start was ever prepared
		return nil, nil
	}
	last, err := strconv.ParseInt(mark, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("read the checkpoint: %w", err)
	}
	listed, err := s.instances(ctx, w, func(i instance) bool { return i.ID > last })
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(i instance) bool { return i.ID <= last || !i.mayBeBackfill(o) })
	if len(listed) == 0 {
		return nil, nil
	}
	converted, err := s.inResponseZone(ctx, dateOf(o))
	if err != nil {
		return nil, err
	}
	var runs []trigger.Run
	for _, i := range listed {
		if i, err = s.instance(ctx, w, i.run().ID); err != nil {
			return nil, err
		}
		if i.matchesStart(stringParams(o), dateOf(o), converted) {
			runs = append(runs, i.run())
		}
	}
	return runs, nil
}

// mayBeBackfill rules out most instances without a request for their details. Before 3.3, a
// backfill has no schedule time until it runs, which can be hours later in a serial workflow.
func (i instance) mayBeBackfill(o trigger.Order) bool {
	const zonesApart = 26 * time.Hour
	if i.CommandType == "SCHEDULER" || i.CommandType == "START_PROCESS" {
		return false
	}
	return i.ScheduleTime == "" || parse(i.ScheduleTime, o.Slot.Location()).Sub(o.Slot).Abs() <= zonesApart
}

// matchesStart reports whether an instance has the parameters of a start, and one of the forms of
// its date. This is needed because the API has no idempotency key.
func (i instance) matchesStart(params map[string]string, dates ...string) bool {
	var command struct {
		ComplementScheduleDateList string
		StartParams                string
		BackfillTimeList           []string // 3.3
		CommandParams              []struct{ Prop, Value string }
	}
	given := map[string]string{}
	readable := json.Unmarshal([]byte(i.CommandParam), &command) == nil &&
		(command.StartParams == "" || json.Unmarshal([]byte(command.StartParams), &given) == nil)
	for _, p := range command.CommandParams {
		given[p.Prop] = p.Value
	}
	dated := slices.ContainsFunc(dates, func(date string) bool {
		return i.ScheduleTime == date || command.ComplementScheduleDateList == date || slices.Equal(command.BackfillTimeList, []string{date})
	})
	return dated && (!readable || maps.Equal(given, params)) // unreadable parameters do not rule an instance out
}

// Scheduled implements trigger.Scheduler.
func (s *Source) Scheduled(ctx context.Context, w trigger.Workflow, from, to time.Time) ([]trigger.Run, error) {
	zone, err := s.responseZone(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := s.instances(ctx, w, func(i instance) bool { return !parse(i.StartTime, zone).Before(from) })
	var runs []trigger.Run
	for _, i := range listed {
		run := i.run()
		run.Time = parse(i.ScheduleTime, zone)
		if !run.Time.Before(from) && run.Time.Before(to) {
			runs = append(runs, run)
		}
	}
	return runs, err
}

func (s *Source) instance(ctx context.Context, w trigger.Workflow, id string) (i instance, err error) {
	if err = s.call(ctx, http.MethodGet, route(w, "%s-instances/"+id), nil, &i); err == nil && i.State == "" {
		err = s.Garbled(http.MethodGet, http.StatusOK, product)
	}
	return i, err
}

// Run implements trigger.Scheduler.
func (s *Source) Run(ctx context.Context, w trigger.Workflow, id string) (trigger.Run, error) {
	i, err := s.instance(ctx, w, id)
	return i.run(), err
}

type taskInstance struct{ Name, State string }

func (s *Source) tasks(ctx context.Context, w trigger.Workflow, id string) ([]taskInstance, error) {
	var data struct{ TaskList []taskInstance }
	err := s.call(ctx, http.MethodGet, route(w, "%s-instances/"+id+"/tasks"), nil, &data)
	return data.TaskList, err
}

// Idle implements trigger.Scheduler. The tasks of a dry run succeed without running, and a task
// that is forbidden to run is skipped and has no instance.
func (s *Source) Idle(ctx context.Context, w trigger.Workflow, id string) (locale.Text, error) {
	i, err := s.instance(ctx, w, id)
	if err != nil {
		return locale.Text{}, err
	}
	if i.DryRun != 0 {
		return locale.New("source:dolphin_dry_run"), nil
	}
	tasks, err := s.tasks(ctx, w, id)
	if err != nil || len(tasks) > 0 {
		return locale.Text{}, err
	}
	return locale.New("source:dolphin_tasks_forbidden"), nil
}

// FailedTasks implements trigger.Scheduler.
func (s *Source) FailedTasks(ctx context.Context, w trigger.Workflow, id string) ([]string, error) {
	tasks, err := s.tasks(ctx, w, id)
	var names []string
	for _, task := range tasks {
		if task.State == "FAILURE" {
			names = append(names, task.Name)
		}
	}
	return names, err
}

// Rerun implements trigger.Scheduler.
func (s *Source) Rerun(ctx context.Context, w trigger.Workflow, id string) error {
	return s.execute(ctx, w, id, "REPEAT_RUNNING")
}

// Stop implements trigger.Scheduler. The server refuses to stop an instance that is already
// stopping.
func (s *Source) Stop(ctx context.Context, w trigger.Workflow, id string) error {
	if i, err := s.instance(ctx, w, id); err != nil || i.State == "READY_STOP" {
		return err
	}
	return s.execute(ctx, w, id, "STOP")
}

func (s *Source) execute(ctx context.Context, w trigger.Workflow, id, what string) error {
	return s.call(ctx, http.MethodPost, route(w, "executors/execute"), url.Values{w.API + "InstanceId": {id}, "executeType": {what}}, nil)
}
