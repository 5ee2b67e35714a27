package fakescheduler

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type airflow struct {
	*Server
	major int
	date  string // what its filters call the logical date
}

// Airflow starts an Airflow of version 2 or 3.
func Airflow(t testing.TB, major int) *Server {
	a := &airflow{Server: &Server{Workflow: "workflow: build_mart"}, major: major, date: "execution_date"}
	a.newID = func(r *Run) string {
		return map[bool]string{true: "scheduled__", false: "manual__"}[r.Scheduled] + a.logical(r).UTC().Format("2006-01-02T15:04:05-07:00")
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { a.answer(w, http.StatusNotFound, "Not Found") })
	if major == 3 {
		a.date = "logical_date"
		mux.HandleFunc("GET /api/v2/version", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, object{"version": "3.1.8"}) })
		mux.HandleFunc("POST /auth/token", a.login)
	}
	for pattern, handler := range map[string]func(*http.Request, *Run) (int, any){
		"GET ":                                  func(*http.Request, *Run) (int, any) { return http.StatusOK, object{"total_entries": 1} },
		"GET /{dag}":                            func(*http.Request, *Run) (int, any) { return http.StatusOK, object{"is_paused": a.paused} },
		"GET /{dag}/dagRuns":                    a.list,
		"POST /{dag}/dagRuns":                   a.start,
		"GET /{dag}/dagRuns/{id}":               func(_ *http.Request, run *Run) (int, any) { return http.StatusOK, a.describe(run) },
		"PATCH /{dag}/dagRuns/{id}":             a.patch,
		"POST /{dag}/dagRuns/{id}/clear":        a.clear,
		"GET /{dag}/dagRuns/{id}/taskInstances": a.tasks,
	} {
		mux.Handle(strings.Replace(pattern, " ", fmt.Sprintf(" /api/v%d/dags", major-1), 1), a.guard(handler))
	}
	a.Source = fmt.Sprintf(`{url: "%s", user: dq, password: %s}`, a.listen(t, "airflow", mux), Secret)
	return a.Server
}

// answer puts an error in the version's own form.
func (a *airflow) answer(w http.ResponseWriter, status int, body any) {
	switch {
	case status < http.StatusBadRequest:
		reply(w, status, body)
	case a.major == 3:
		reply(w, status, object{"detail": body})
	default:
		reply(w, status, object{"detail": body, "status": status, "title": http.StatusText(status), "type": "about:blank"})
	}
}

func (a *airflow) token() string { return "jwt-" + strconv.Itoa(a.sessions) }

func (a *airflow) login(w http.ResponseWriter, r *http.Request) {
	var body struct{ Username, Password string }
	if !strictly(r, &body) || body.Username != "dq" || body.Password != Secret {
		a.answer(w, http.StatusUnauthorized, "Invalid credentials")
		return
	}
	reply(w, http.StatusCreated, object{"access_token": a.token()})
}

func (a *airflow) guard(handler func(*http.Request, *Run) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		dag, id := r.PathValue("dag"), r.PathValue("id")
		switch run := a.find(id); {
		case a.major == 2 && (user != "dq" || password != Secret), a.major == 3 && r.Header.Get("Authorization") != "Bearer "+a.token():
			a.answer(w, http.StatusUnauthorized, nil)
		case dag != "" && dag != "build_mart", id != "" && run == nil:
			a.answer(w, http.StatusNotFound, "not found")
		default:
			status, body := handler(r, run)
			a.answer(w, status, body)
		}
	}
}

func strictly(r *http.Request, body any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return r.Header.Get("Content-Type") == "application/json" && decoder.Decode(body) == nil
}

func (a *airflow) invalid() (int, any) {
	if a.major == 3 {
		return http.StatusUnprocessableEntity, []object{{"msg": "the request is not valid"}}
	}
	return http.StatusBadRequest, "the request is not valid"
}

// logical follows each version's default: 2 dates a scheduled run by the start of the
// day that it covers, and 3 by when it fires.
func (a *airflow) logical(r *Run) time.Time {
	if r.Scheduled && a.major == 2 {
		return r.Date.AddDate(0, 0, -1)
	}
	return r.Date
}

func (a *airflow) describe(r *Run) object {
	run := object{
		"dag_run_id": r.ID, "logical_date": a.logical(r).UTC(), "data_interval_end": r.Date.UTC(), "end_date": nil,
		"run_type": map[bool]string{true: "scheduled", false: "manual"}[r.Scheduled],
		"state":    map[State]string{Queued: "queued", Running: "running", Succeeded: "success", Failed: "failed", Stopped: "failed"}[r.State],
	}
	if r.finished() {
		run["end_date"] = r.began.UTC()
	}
	return run
}

func (a *airflow) list(r *http.Request, _ *Run) (int, any) {
	bound := func(suffix string) time.Time {
		t, _ := time.Parse(time.RFC3339, r.FormValue(a.date+suffix))
		return t
	}
	for name := range r.URL.Query() {
		if !slices.Contains([]string{"limit", "offset", "order_by"}, name) && bound(strings.TrimPrefix(name, a.date)).IsZero() {
			return a.invalid()
		}
	}
	runs := slices.DeleteFunc(slices.Clone(a.runs), func(run *Run) bool {
		return a.logical(run).Before(bound("_gte")) || !bound("_lte").IsZero() && a.logical(run).After(bound("_lte"))
	})
	if order := r.FormValue("order_by"); order == "-"+a.date {
		slices.SortFunc(runs, func(x, y *Run) int { return a.logical(y).Compare(a.logical(x)) })
	} else if order != "" {
		return a.invalid()
	}
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	listed := []object{}
	for _, run := range window(runs, offset, min(limit, 100)) {
		listed = append(listed, a.describe(run))
	}
	return http.StatusOK, object{"dag_runs": listed, "total_entries": len(runs)}
}

var allowedRunID = regexp.MustCompile(`^[A-Za-z0-9_.~:+-]{1,250}$`)

func (a *airflow) start(r *http.Request, _ *Run) (int, any) {
	var body struct {
		ID   string                     `json:"dag_run_id"`
		Date time.Time                  `json:"logical_date"`
		Conf map[string]json.RawMessage `json:"conf"`
	}
	if !strictly(r, &body) || body.Date.IsZero() || !allowedRunID.MatchString(body.ID) || strings.HasPrefix(body.ID, "scheduled__") {
		return a.invalid()
	}
	if slices.ContainsFunc(a.runs, func(run *Run) bool { return run.ID == body.ID || a.logical(run).Equal(body.Date) }) {
		if a.major == 3 {
			return http.StatusConflict, object{"reason": "Unique constraint violation"}
		}
		return http.StatusConflict, "DAGRun already exists"
	}
	run := Run{ID: body.ID, Date: body.Date, Params: map[string]string{}}
	for name, value := range body.Conf {
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is no text stays JSON
		run.Params[name] = text
	}
	if body.Date.Before(a.startDate) {
		run.State, run.NoTasks = Succeeded, true
	}
	return http.StatusOK, a.describe(a.add(run))
}

func (a *airflow) patch(r *http.Request, run *Run) (int, any) {
	var body struct{ State string }
	if !strictly(r, &body) || body.State != "failed" {
		return a.invalid()
	}
	run.State = Stopped
	return http.StatusOK, a.describe(run)
}

func (a *airflow) clear(r *http.Request, run *Run) (int, any) {
	body := struct {
		DryRun bool `json:"dry_run"`
	}{true}
	if !strictly(r, &body) {
		return a.invalid()
	}
	if body.DryRun {
		return a.tasks(r, run)
	}
	if !run.NoTasks { // it is the cleared task instances that put their run back in the queue
		run.again()
	}
	return http.StatusOK, a.describe(run)
}

func (a *airflow) tasks(r *http.Request, run *Run) (int, any) {
	tasks := []object{{"task_id": "fine", "state": "success"}, {"task_id": "below", "state": "upstream_failed"}}
	for _, name := range run.failedTasks {
		tasks = append(tasks, object{"task_id": name, "state": "failed"})
	}
	tasks = slices.DeleteFunc(tasks, func(task object) bool {
		return run.NoTasks || r.FormValue("state") != "" && task["state"] != r.FormValue("state")
	})
	return http.StatusOK, object{"task_instances": tasks, "total_entries": len(tasks)}
}
