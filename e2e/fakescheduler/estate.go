package fakescheduler

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Definition is a workflow of an Estate.
type Definition struct {
	Project, Name, Description string
	Offline                    bool
	Cron                       string // empty for no timer
	Zone                       string // Asia/Shanghai unless it is set
	TimerOffline               bool
	End                        string // of the timer; in a century unless it is set
	Waits                      []Wait
	Either                     bool // its Dependent task joins them by OR
}

// Wait is an item of a Dependent task.
type Wait struct {
	On      int // the index of a definition
	Period  string
	OneTask bool
}

type estate struct {
	word     string
	all      []Definition
	projects []string
}

// Estate starts a DolphinScheduler of version "3.1", "3.2" or "3.3" that has these
// workflows and runs none. It returns its entry of `sources`.
func Estate(t testing.TB, version string, all []Definition) string {
	e := &estate{word: "process", all: all}
	if version == "3.3" {
		e.word = "workflow"
	}
	for _, d := range all {
		if !slices.Contains(e.projects, d.Project) {
			e.projects = append(e.projects, d.Project)
		}
	}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]func(*http.Request) (any, int){
		"GET ": e.listProjects,
		"GET /{project}/%s-definition/simple-list": e.each(e.summary),
		"GET /{project}/%s-definition/{code}":      e.detail,
		"POST /{project}/schedules/list":           e.each(e.timer),
	} {
		mux.Handle(strings.NewReplacer(" ", " /dolphinscheduler/projects", "%s", e.word).Replace(pattern), guardDolphin(handler))
	}
	Zones{Answers: Shanghai, Machine: Shanghai}.serve(mux)
	return fmt.Sprintf(`{url: "%s/dolphinscheduler", token: %s, timezone: Asia/Shanghai}`, new(Server).listen(t, "dolphinscheduler", mux), Secret)
}

func (e *estate) listProjects(r *http.Request) (any, int) {
	var all []object
	for i, name := range e.projects {
		all = append(all, object{"code": projectCode + i, "name": name})
	}
	return page(r, all)
}

func (e *estate) project(r *http.Request) (string, bool) {
	code, _ := strconv.Atoi(r.PathValue("project"))
	if i := code - projectCode; i >= 0 && i < len(e.projects) {
		return e.projects[i], true
	}
	return "", false
}

func (e *estate) each(entry func(int) object) func(*http.Request) (any, int) {
	return func(r *http.Request) (any, int) {
		project, ok := e.project(r)
		if !ok {
			return nil, 10018
		}
		all := []object{}
		for i, d := range e.all {
			if d.Project == project && entry(i) != nil {
				all = append(all, entry(i))
			}
		}
		return all, 0
	}
}

func (e *estate) summary(i int) object {
	return object{"id": i + 1, "code": workflowCode + i, "name": e.all[i].Name}
}

func releaseState(offline bool) string {
	if offline {
		return "OFFLINE"
	}
	return "ONLINE"
}

func (e *estate) timer(i int) object {
	d := e.all[i]
	if d.Cron == "" {
		return nil
	}
	return object{
		e.word + "DefinitionCode": workflowCode + i, "crontab": d.Cron, "timezoneId": cmp.Or(d.Zone, "Asia/Shanghai"),
		"releaseState": releaseState(d.TimerOffline), "startTime": "2020-01-01 00:00:00", "endTime": cmp.Or(d.End, "2120-01-01 00:00:00"),
	}
}

func (e *estate) detail(r *http.Request) (any, int) {
	code, _ := strconv.Atoi(r.PathValue("code"))
	i := code - workflowCode
	if project, _ := e.project(r); i < 0 || i >= len(e.all) || e.all[i].Project != project {
		return nil, 50003
	}
	d := e.all[i]
	tasks := []object{{"taskType": "SHELL", "flag": "YES", "taskParams": object{"rawScript": "true", "dependence": ""}}}
	var items []object
	for _, w := range d.Waits {
		item := object{"definitionCode": workflowCode + w.On, "depTaskCode": 0, "dateValue": w.Period}
		if w.OneTask {
			item["depTaskCode"] = 77
		}
		items = append(items, item)
	}
	if relation := "AND"; items != nil {
		if d.Either {
			relation = "OR"
		}
		dependence := object{"relation": "AND", "dependTaskList": []object{{"relation": relation, "dependItemList": items}}}
		tasks = append(tasks, object{"taskType": "DEPENDENT", "flag": "YES", "taskParams": object{"dependence": dependence}})
	}
	definition := object{"code": code, "name": d.Name, "description": d.Description, "releaseState": releaseState(d.Offline)}
	return object{e.word + "Definition": definition, "taskDefinitionList": tasks}, 0
}
