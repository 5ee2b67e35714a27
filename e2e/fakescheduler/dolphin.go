package fakescheduler

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The codes are past what a float holds exactly.
const (
	projectCode  = 9007199254740993
	workflowCode = 9007199254740995
)

// Zones are those of a DolphinScheduler's installation.
type Zones struct {
	Answers *time.Location // spring.jackson.time-zone
	Machine *time.Location // its JVMs'
	User    *time.Location // chosen by the token's user; nil for none
}

// Shanghai is the zone of the machine that a fake runs on, unless it is given Zones.
var Shanghai = time.FixedZone("Asia/Shanghai", 8*3600)

type dolphin struct {
	*Server
	Zones
	version string
	word    string // "process", or from 3.3 on "workflow"
	lastID  int
}

// Dolphin starts a DolphinScheduler of version "3.1", "3.2" or "3.3". As shipped, it
// words its answers in UTC whatever the zone of its machine.
func Dolphin(t testing.TB, version string) *Server {
	return DolphinIn(t, version, Zones{Answers: time.UTC, Machine: Shanghai})
}

// DolphinIn is Dolphin in other zones.
func DolphinIn(t testing.TB, version string, zones Zones) *Server {
	d := &dolphin{Server: &Server{Workflow: "project: dw, workflow: build_mart"}, Zones: zones, version: version, word: "process"}
	if version == "3.3" {
		d.word = "workflow"
	}
	d.newID = func(*Run) string { d.lastID++; return strconv.Itoa(d.lastID) }
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusNotFound, object{"status": 404, "error": "Not Found", "path": r.URL.Path})
	})
	for pattern, handler := range map[string]func(*http.Request) (any, int){
		"GET ":                                  d.projects,
		"GET /{p}/%s-definition/simple-list":    d.definitions,
		"GET /{p}/%s-instances":                 d.instances,
		"GET /{p}/%s-instances/{id}":            d.instance,
		"GET /{p}/%s-instances/{id}/tasks":      d.tasks,
		"POST /{p}/executors/start-%s-instance": d.start,
		"POST /{p}/executors/execute":           d.execute,
	} {
		mux.Handle(strings.NewReplacer(" ", " /dolphinscheduler/projects", "%s", d.word).Replace(pattern), guardDolphin(handler))
	}
	zones.serve(mux)
	d.Source = fmt.Sprintf(`{url: "%s/dolphinscheduler", token: %s}`, d.listen(t, "dolphinscheduler", mux), Secret)
	return d.Server
}

// reader is the zone of the token's user, which is the machine's unless they chose one.
func (z Zones) reader() *time.Location { return cmp.Or(z.User, z.Machine) }

func (z Zones) serve(mux *http.ServeMux) {
	mux.Handle("GET /dolphinscheduler/monitor/databases", guardDolphin(func(*http.Request) (any, int) {
		return []object{{"dbType": "MYSQL", "state": "YES", "date": stamp(time.Now(), z.Answers)}}, 0
	}))
	mux.Handle("GET /dolphinscheduler/users/get-user-info", guardDolphin(func(*http.Request) (any, int) {
		return object{"id": 2, "userName": "dq", "timeZone": z.reader().String()}, 0
	}))
}

var dolphinMessages = map[int]string{
	0: "success", 10000: "Internal Server Error", 10001: "request parameter is not valid", 10018: "project not found",
	50001: "process instance does not exist", 50003: "process definition does not exist", 50004: "process definition not online",
	50006: "the state of the process instance does not allow the operation", 50009: "process instance is executing the command, please wait ...",
	50014: "start process instance error", 50015: "execute process instance error",
}

// guardDolphin checks the token and project. Every other error comes as HTTP 200.
func guardDolphin(handler func(*http.Request) (any, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("token") != Secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		data, code := any(nil), 10018
		if p := r.PathValue("p"); p == "" || p == strconv.Itoa(projectCode) {
			data, code = handler(r)
		}
		reply(w, http.StatusOK, object{"code": code, "msg": dolphinMessages[code], "data": data, "success": code == 0, "failed": code != 0})
	}
}

func page(r *http.Request, all []object) (any, int) {
	number, _ := strconv.Atoi(r.FormValue("pageNo"))
	size, _ := strconv.Atoi(r.FormValue("pageSize"))
	if number < 1 || size < 1 {
		return nil, 10001
	}
	return object{"totalList": window(all, (number-1)*size, size), "total": len(all), "totalPage": (len(all) + size - 1) / size, "currentPage": number}, 0
}

func (d *dolphin) projects(r *http.Request) (any, int) {
	var all []object
	for i := range 120 {
		all = append(all, object{"code": i + 1, "name": fmt.Sprintf("dw_team_%d", i)})
	}
	all = append(all, object{"code": projectCode, "name": "dw"})
	return page(r, slices.DeleteFunc(all, func(p object) bool { return !strings.Contains(p["name"].(string), r.FormValue("searchVal")) }))
}

func (d *dolphin) definitions(*http.Request) (any, int) {
	return []object{{"id": 1, "code": 77, "name": "build_mart_old"}, {"id": 2, "code": workflowCode, "name": "build_mart"}}, 0
}

func stamp(t time.Time, zone *time.Location) any {
	if t.IsZero() {
		return nil
	}
	return t.In(zone).Format(time.DateTime)
}

func (d *dolphin) describe(run *Run) object {
	id, _ := strconv.Atoi(run.ID)
	states := map[State]string{Queued: "SERIAL_WAIT", Running: "RUNNING_EXECUTION", Succeeded: "SUCCESS", Failed: "FAILURE", Stopping: "READY_STOP", Stopped: "STOP"}
	command := "COMPLEMENT_DATA"
	if run.Scheduled {
		command = "SCHEDULER"
	} else if run.Date.IsZero() {
		command = "START_PROCESS"
	}
	scheduled := stamp(run.Date, d.Answers)
	if run.State == Queued && !run.Scheduled && d.version != "3.3" {
		scheduled = nil // a master sets a backfill's when it begins
	}
	return object{
		"id": id, d.word + "DefinitionCode": workflowCode, "state": states[run.State], "commandType": command,
		"scheduleTime": scheduled, "startTime": stamp(run.began, d.Answers), "runTimes": run.Rounds, "commandParam": nil,
		"dryRun": map[bool]int{true: 1}[run.Dry],
	}
}

func (d *dolphin) instances(r *http.Request) (any, int) {
	runs := slices.Clone(d.runs)
	slices.SortStableFunc(runs, func(a, b *Run) int { return b.began.Compare(a.began) })
	var all []object
	// Without its filter, which is misspelt before 3.3, the list has other workflows' runs too.
	if r.FormValue(map[string]string{"process": "processDefineCode", "workflow": "workflowDefinitionCode"}[d.word]) != strconv.Itoa(workflowCode) {
		all = append(all, object{"id": 1 << 30, "state": "SUCCESS"})
	}
	for _, run := range runs {
		all = append(all, d.describe(run))
	}
	return page(r, all)
}

func encoded(v any) string {
	text, _ := json.Marshal(v) // plain values cannot fail
	return string(text)
}

func (d *dolphin) instance(r *http.Request) (any, int) {
	run := d.find(r.PathValue("id"))
	if run == nil {
		return nil, 50001
	}
	command := object{"complementScheduleDateList": stamp(run.Date, d.Machine)}
	if len(run.Params) > 0 {
		command["StartParams"] = encoded(run.Params)
	}
	if d.version == "3.3" {
		var params []object
		for name, value := range run.Params {
			params = append(params, object{"prop": name, "value": value, "direct": "IN", "type": "VARCHAR"})
		}
		command = object{"backfillTimeList": []any{stamp(run.Date, d.Machine)}, "commandParams": params}
	}
	detail := d.describe(run)
	detail["commandParam"] = encoded(command)
	return detail, 0
}

func (d *dolphin) tasks(r *http.Request) (any, int) {
	run := d.find(r.PathValue("id"))
	if run == nil {
		return nil, 50001
	}
	if run.NoTasks { // a task that is forbidden to run gets no instance
		return object{"taskList": []object{}}, 0
	}
	tasks := []object{{"name": "fine", "state": "SUCCESS"}}
	for _, name := range run.failedTasks {
		tasks = append(tasks, object{"name": name, "state": "FAILURE"})
	}
	return object{"taskList": tasks}, 0
}

// fits reports whether a form's enums are those that Spring would bind. "" allows absence.
func fits(r *http.Request, enums map[string][]string) bool {
	for name, values := range enums {
		if !slices.Contains(values, r.FormValue(name)) {
			return false
		}
	}
	return true
}

func (d *dolphin) start(r *http.Request) (any, int) {
	var run Run
	valid := fits(r, map[string][]string{
		"failureStrategy": {"END", "CONTINUE"}, "warningType": {"NONE", "SUCCESS", "FAILURE", "ALL"},
		"execType": {"", "START_PROCESS", "COMPLEMENT_DATA"}, "taskDependType": {"", "TASK_ONLY", "TASK_PRE", "TASK_POST"},
		"runMode": {"", "RUN_MODE_SERIAL", "RUN_MODE_PARALLEL"}, "complementDependentMode": {"", "OFF_MODE", "ALL_DEPENDENT"},
		"executionOrder": {"", "ASC_ORDER", "DESC_ORDER"}, d.word + "InstancePriority": {"", "HIGHEST", "HIGH", "MEDIUM", "LOW", "LOWEST"},
	})
	if params := r.FormValue("startParams"); !valid || !r.Form.Has("scheduleTime") || params != "" && json.Unmarshal([]byte(params), &run.Params) != nil {
		return nil, 50014
	}
	if r.FormValue("execType") == "COMPLEMENT_DATA" { // any other start ignores the date
		parallel, unset := strconv.Atoi(r.FormValue("expectedParallelismNumber"))
		if d.version == "3.3" && unset != nil || d.version == "3.2" && unset == nil && parallel < 1 {
			return nil, 50014
		}
		zone := d.reader()
		if d.version == "3.1" {
			zone = d.Machine // the text goes to a master unread
		}
		var dates map[string]string
		_ = json.Unmarshal([]byte(r.FormValue("scheduleTime")), &dates) // then it has no date
		var err error
		if run.Date, err = time.ParseInLocation(time.DateTime, dates["complementScheduleDateList"], zone); err != nil {
			return nil, 50014
		}
	}
	if d.serial {
		run.State = Queued
	}
	switch {
	case r.FormValue(d.word+"DefinitionCode") != strconv.Itoa(workflowCode):
		return nil, 50003
	case d.paused:
		return nil, 50004
	case d.version == "3.3":
		id, _ := strconv.Atoi(d.add(run).ID)
		return []int{id}, 0
	}
	d.commands = append(d.commands, func() { d.add(run) })
	return map[string]any{"3.1": nil, "3.2": 13579246801357}[d.version], 0
}

func (d *dolphin) execute(r *http.Request) (any, int) {
	run, what := d.find(r.FormValue(d.word+"InstanceId")), r.FormValue("executeType")
	switch {
	case run == nil:
		return nil, 50001
	case what != "REPEAT_RUNNING" && what != "STOP":
		return nil, 50015
	case (what == "STOP") == run.finished(), what == "STOP" && run.State == Stopping:
		return nil, map[string]int{"3.1": 50006, "3.2": 50015, "3.3": 10000}[d.version]
	case what == "STOP":
		run.State = Stopping
		d.commands = append(d.commands, func() { run.State = Stopped })
	case len(d.commands) > 0 && d.version == "3.1":
		return nil, 50009
	default:
		d.commands = append(d.commands, run.again) // until then its old state shows
	}
	return nil, 0
}
