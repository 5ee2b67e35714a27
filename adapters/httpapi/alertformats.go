package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
)

// plainAlert is Sluice's own format. Alertmanager's and DolphinScheduler's are recognised by their
// fields.
type plainAlert struct {
	Title    scalar `json:"title"`
	Text     scalar `json:"text"`
	Severity scalar `json:"severity"`
	Project  scalar `json:"project"`
	Key      scalar `json:"key"`
	Resolved bool   `json:"resolved"`

	Alerts []alertmanagerAlert `json:"alerts"`
}

// scalar is a JSON string, or the source text of any other JSON value.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = scalar(data)
	}
	return nil
}

var errNoAlert = errors.New(`the body must be a JSON alert such as {"title": "Disk full", "text": "…"}, Alertmanager's webhook or DolphinScheduler's HTTP alert`)

func decodeAlerts(body []byte) ([]jobs.Alert, error) {
	if entries := dolphinEntries(body); entries != nil {
		return fromDolphin(entries, jobs.Alert{}), nil
	}
	var plain plainAlert
	if err := json.Unmarshal(body, &plain); err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoAlert, err)
	}
	if plain.Alerts != nil {
		return fromAlertmanager(plain.Alerts), nil
	}
	severity, err := readSeverity(string(plain.Severity))
	if err != nil {
		return nil, err
	}
	a := jobs.Alert{
		Key: string(plain.Key), Project: string(plain.Project), Severity: severity,
		Title: strings.TrimSpace(string(plain.Title)), Text: strings.TrimSpace(string(plain.Text)), Resolved: plain.Resolved,
	}
	// DolphinScheduler puts its list, as a string, in a field whose name its admin chose.
	var fields map[string]scalar
	_ = json.Unmarshal(body, &fields) // the body has just been decoded as an object
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if entries := dolphinEntries([]byte(fields[name])); entries != nil && (a.Title == "" || entries[0].known()) {
			return fromDolphin(entries, a), nil
		}
	}
	if a.Title == "" {
		a.Title, a.Text, _ = strings.Cut(a.Text, "\n")
	}
	if a.Title == "" && a.Resolved {
		a.Title = a.Key
	}
	if a.Title == "" {
		return nil, errNoAlert
	}
	return []jobs.Alert{a}, nil
}

// alertmanagerAlert is one alert of Alertmanager's webhook.
type alertmanagerAlert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	Fingerprint string            `json:"fingerprint"`
}

func fromAlertmanager(managed []alertmanagerAlert) (alerts []jobs.Alert) {
	for _, m := range managed {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(m.Labels)) {
			if !slices.Contains([]string{"alertname", "severity", "project"}, name) {
				labels = append(labels, name+"="+m.Labels[name])
			}
		}
		name := m.Labels["alertname"]
		severity, _ := readSeverity(m.Labels["severity"]) // an unknown severity must not lose the alert
		alerts = append(alerts, jobs.Alert{
			Key: cmp.Or(m.Fingerprint, name+" "+strings.Join(labels, " ")), Project: m.Labels["project"], Severity: severity, Resolved: m.Status == "resolved",
			Title: cmp.Or(strings.Trim(name+": "+m.Annotations["summary"], ": "), "Alertmanager"),
			Text:  strings.Join([]string{cmp.Or(m.Annotations["description"], m.Annotations["message"]), strings.Join(labels, ", "), m.Annotations["runbook_url"]}, "\n"),
		})
	}
	return alerts
}

// dolphinEntry is one entry of DolphinScheduler's alert: a workflow, a task, a server,
// or a row of a query. Its fields differ by kind and by release.
type dolphinEntry map[string]scalar

// dolphinEntries returns nil for anything but a list of objects.
func dolphinEntries(data []byte) (entries []dolphinEntry) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) || json.Unmarshal(data, &entries) != nil || len(entries) == 0 {
		return nil
	}
	return entries
}

func (e dolphinEntry) first(names ...string) string {
	for _, name := range names {
		if e[name] != "" {
			return string(e[name])
		}
	}
	return ""
}

// workflow returns the name of the workflow instance. After 3.2, "process" was renamed "workflow".
func (e dolphinEntry) workflow() string { return e.first("workflowInstanceName", "processName") }

// known reports whether the entry is about a workflow or a server.
func (e dolphinEntry) known() bool { return e.workflow() != "" || e["event"] != "" && e["host"] != "" }

func (e dolphinEntry) line() string {
	names := slices.Sorted(maps.Keys(e))
	if e.workflow() != "" {
		names = []string{"taskName", "taskState", "taskType", "taskEndTime", "taskHost", "logPath", "processEndTime", "workflowEndTime", "owner"}
	}
	var parts []string
	for _, name := range names {
		if e[name] != "" {
			parts = append(parts, name+": "+strings.TrimSpace(string(e[name])))
		}
	}
	return strings.Join(parts, ", ")
}

// fromDolphin combines the entries into one alert. The fields in given, which the admin configured,
// take priority.
func fromDolphin(entries []dolphinEntry, given jobs.Alert) []jobs.Alert {
	first := entries[0]
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.line())
	}
	state := first.first("event", "workflowExecutionStatus", "processState", "taskState")
	what := cmp.Or(first.workflow(), strings.TrimSpace(first.first("type")+" "+first.first("host")))
	level, _ := readSeverity(first.first("warnLevel", "warningLevel"))
	a := jobs.Alert{
		Key: given.Key, Project: cmp.Or(given.Project, first.first("projectName")), Severity: cmp.Or(given.Severity, level),
		Title: cmp.Or(given.Title, "DolphinScheduler"), Text: strings.Join(lines, "\n"),
	}
	if first.known() {
		a.Title += ": " + strings.TrimSpace(what+" "+state)
		if state == "SUCCESS" {
			a.Severity = jobs.Info
		}
	}
	return []jobs.Alert{a}
}
