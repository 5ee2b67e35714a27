package airflow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/trigger"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	runPrefix = "sluice__"
	pageSize  = 100 // Airflow's default maximum
	maxPages  = 100
)

type dagRun struct {
	ID          string    `json:"dag_run_id"`
	State       string    `json:"state"`
	Type        string    `json:"run_type"`
	LogicalDate time.Time `json:"logical_date"`
	IntervalEnd time.Time `json:"data_interval_end"`
	EndDate     string    `json:"end_date"`
}

func (d dagRun) run() trigger.Run {
	run := trigger.Run{ID: d.ID, State: jobs.Running, Status: d.State, Round: d.EndDate, Time: d.LogicalDate}
	// A scheduled run's logical date is the start of its data interval, but it runs at the end.
	if (d.Type == "scheduled" || d.Type == "backfill") && !d.IntervalEnd.IsZero() {
		run.Time = d.IntervalEnd
	}
	switch d.State {
	case "success":
		run.State = jobs.Passed
	case "failed":
		run.State = jobs.Failed
	}
	return run
}

func dagPath(w trigger.Workflow) string { return "/dags/" + url.PathEscape(w.ID) }

func runPath(w trigger.Workflow, id string) string {
	return dagPath(w) + "/dagRuns/" + strings.ReplaceAll(url.PathEscape(id), "+", "%2B")
}

// runID returns the id of an order's run. The job's name is hashed, because it may contain
// characters that an id may not.
func runID(o trigger.Order) string {
	job := sha256.Sum256([]byte(o.Job))
	return fmt.Sprintf("%s%s__%x", runPrefix, o.Slot.UTC().Format("20060102T150405Z"), job[:4])
}

// Resolve implements trigger.Scheduler.
func (s *Source) Resolve(ctx context.Context, _, name string) (w trigger.Workflow, err error) {
	if w.API, err = s.version(ctx); err != nil {
		return w, err
	}
	w.ID = name
	var dag struct {
		Paused bool `json:"is_paused"`
	}
	if err = s.call(ctx, w.API, http.MethodGet, dagPath(w), nil, &dag); refused(err, http.StatusNotFound) {
		err = fmt.Errorf("%s has no DAG %q; `workflow` is its dag_id, and the url must end before /api", product, name)
	}
	w.Paused = dag.Paused
	return w, err
}

// Mark implements trigger.Scheduler. No mark is needed, because a run is found by its id.
func (*Source) Mark(context.Context, trigger.Workflow) (string, error) { return "", nil }

// Start implements trigger.Scheduler.
func (s *Source) Start(ctx context.Context, w trigger.Workflow, o trigger.Order) (string, error) {
	body := struct {
		ID          string                     `json:"dag_run_id"`
		LogicalDate string                     `json:"logical_date"`
		Conf        map[string]json.RawMessage `json:"conf"`
	}{runID(o), o.Slot.Format(time.RFC3339), o.Params}
	var created dagRun
	err := s.call(ctx, w.API, http.MethodPost, dagPath(w)+"/dagRuns", body, &created)
	if !refused(err, http.StatusConflict) {
		return created.ID, err
	}
	date := o.Slot.UTC().Format(time.RFC3339)
	runs, listErr := s.list(ctx, w, url.Values{dateField(w) + "_gte": {date}, dateField(w) + "_lte": {date}}, o.Slot)
	if listErr != nil {
		// The run may be ours, from before a restart.
		return "", fmt.Errorf("a run exists, but %w; %w", listErr, jobs.ErrUnknownOutcome)
	}
	i := slices.IndexFunc(runs, func(d dagRun) bool { return d.LogicalDate.Equal(o.Slot) })
	if i < 0 {
		return "", err
	}
	ours := runs[i].ID == body.ID
	return "", &trigger.Taken{Run: runs[i].run(), Ours: ours, OtherJob: !ours && strings.HasPrefix(runs[i].ID, runPrefix)}
}

// Started implements trigger.Scheduler.
func (s *Source) Started(ctx context.Context, w trigger.Workflow, o trigger.Order, _ string) ([]trigger.Run, error) {
	run, err := s.Run(ctx, w, runID(o))
	if errors.Is(err, trigger.ErrNoRun) {
		return nil, nil
	}
	return []trigger.Run{run}, err
}

func dateField(w trigger.Workflow) string {
	if w.API == airflow2 {
		return "execution_date"
	}
	return "logical_date"
}

// list returns runs, newest first. It stops after the first page that has a run from before from.
func (s *Source) list(ctx context.Context, w trigger.Workflow, query url.Values, from time.Time) ([]dagRun, error) {
	query.Set("order_by", "-"+dateField(w))
	query.Set("limit", strconv.Itoa(pageSize))
	var runs []dagRun
	for range maxPages {
		var page struct {
			Runs  []dagRun `json:"dag_runs"`
			Total int      `json:"total_entries"`
		}
		query.Set("offset", strconv.Itoa(len(runs)))
		if err := s.call(ctx, w.API, http.MethodGet, dagPath(w)+"/dagRuns?"+query.Encode(), nil, &page); err != nil {
			return nil, err
		}
		runs = append(runs, page.Runs...)
		if len(page.Runs) == 0 || len(runs) >= page.Total || runs[len(runs)-1].run().Time.Before(from) {
			break
		}
	}
	return runs, nil
}

// Scheduled implements trigger.Scheduler. For a run that a person or another DAG started, the
// logical date counts as its time.
func (s *Source) Scheduled(ctx context.Context, w trigger.Workflow, from, to time.Time) ([]trigger.Run, error) {
	listed, err := s.list(ctx, w, url.Values{dateField(w) + "_lte": {to.UTC().Format(time.RFC3339)}}, from)
	var runs []trigger.Run
	for _, d := range listed {
		if run := d.run(); !run.Time.Before(from) && run.Time.Before(to) {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// Run implements trigger.Scheduler.
func (s *Source) Run(ctx context.Context, w trigger.Workflow, id string) (trigger.Run, error) {
	var d dagRun
	err := s.call(ctx, w.API, http.MethodGet, runPath(w, id), nil, &d)
	if refused(err, http.StatusNotFound) {
		err = trigger.ErrNoRun
	} else if err == nil && d.State == "" {
		err = s.Garbled(http.MethodGet, http.StatusOK, product)
	}
	return d.run(), err
}

// taskPage is the first page of a run's task instances.
type taskPage struct {
	Tasks []taskInstance `json:"task_instances"`
	Total int            `json:"total_entries"`
}

type taskInstance struct {
	ID    string `json:"task_id"`
	State string `json:"state"`
}

func (s *Source) tasks(ctx context.Context, w trigger.Workflow, id string, query url.Values) (page taskPage, err error) {
	query.Set("limit", strconv.Itoa(pageSize))
	err = s.call(ctx, w.API, http.MethodGet, runPath(w, id)+"/taskInstances?"+query.Encode(), nil, &page)
	return page, err
}

// Idle implements trigger.Scheduler. Airflow gives a run only the tasks whose start_date and
// end_date enclose its logical date, and a run with no unfinished task is a success.
func (s *Source) Idle(ctx context.Context, w trigger.Workflow, id string) (locale.Text, error) {
	page, err := s.tasks(ctx, w, id, url.Values{})
	ran := slices.ContainsFunc(page.Tasks, func(task taskInstance) bool { return task.State != "removed" })
	if err != nil || ran || page.Total > len(page.Tasks) {
		return locale.Text{}, err
	}
	return locale.New("source:airflow_outside_dates"), nil
}

// FailedTasks implements trigger.Scheduler. Those that only failed upstream are left out.
func (s *Source) FailedTasks(ctx context.Context, w trigger.Workflow, id string) ([]string, error) {
	page, err := s.tasks(ctx, w, id, url.Values{"state": {"failed"}})
	var names []string
	for _, task := range page.Tasks {
		if task.State == "failed" {
			names = append(names, task.ID)
		}
	}
	return names, err
}

// Rerun implements trigger.Scheduler. Unless told otherwise, a clear is a dry run.
func (s *Source) Rerun(ctx context.Context, w trigger.Workflow, id string) error {
	return s.call(ctx, w.API, http.MethodPost, runPath(w, id)+"/clear", map[string]bool{"dry_run": false}, &struct{}{})
}

// Stop implements trigger.Scheduler. Marking a run failed is how Airflow ends its tasks.
func (s *Source) Stop(ctx context.Context, w trigger.Workflow, id string) error {
	return s.call(ctx, w.API, http.MethodPatch, runPath(w, id), map[string]string{"state": "failed"}, &struct{}{})
}
