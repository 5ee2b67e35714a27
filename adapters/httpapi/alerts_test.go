package httpapi

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAlertsAreReadInEachForm(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"plain": {
			`{"title": " Disk\nfull ", "text": "91%", "severity": "CRITICAL", "project": "infra", "key": 42, "extra": {}}`,
			"infra|critical|Disk full|91%|false",
		},
		"the URL fills in what is left out": {`{"text": "Disk full\n91%"}`, "web|info|Disk full|91%|false"},
		"resolved by its key alone":         {`{"key": "disk", "resolved": true}`, "web|info|disk||true"},
		"a list in the text of a plain one": {`{"title": "Rows", "text": "[{\"a\": 1}]"}`, `web|info|Rows|[{"a": 1}]|false`},
		"Alertmanager": {
			`{"status": "firing", "alerts": [
			  {"status": "firing", "labels": {"alertname": "Down", "severity": "page", "instance": "a:9100"}, "annotations": {"summary": "a is down", "description": "for 5m"}},
			  {"status": "resolved", "labels": {"alertname": "Slow", "severity": "p3", "project": "db"}}]}`,
			"web|critical|Down: a is down|for 5m\ninstance=a:9100|false; db|info|Slow||true",
		},
		"DolphinScheduler 3.1, in any field": {
			`{"content": "[{\"projectName\":\"dw\",\"processId\":7,\"processName\":\"load-1\",\"taskName\":\"copy\",\"taskState\":\"FAILURE\"}]"}`,
			"dw|info|DolphinScheduler: load-1 FAILURE|taskName: copy, taskState: FAILURE|false",
		},
		"DolphinScheduler after 3.2, with the operator's own fields": {
			`{"severity": "critical", "project": "loans", "text": "[{\"projectName\":\"dw\",\"workflowInstanceName\":\"load-1\",\"event\":\"TIME_OUT\",\"warnLevel\":\"MIDDLE\"}]"}`,
			"loans|critical|DolphinScheduler: load-1 TIME_OUT||false",
		},
		"DolphinScheduler's server down": {
			`[{"type": "WORKER", "host": "w1", "event": "SERVER_DOWN", "warningLevel": "SERIOUS"}]`,
			"web|critical|DolphinScheduler: WORKER w1 SERVER_DOWN|event: SERVER_DOWN, host: w1, type: WORKER, warningLevel: SERIOUS|false",
		},
		"DolphinScheduler's rows": {`{"msg": "[{\"n\": 3}]"}`, "web|info|DolphinScheduler|n: 3|false"},
	} {
		alerts, err := readAlerts([]byte(c.body), "web", "info")
		var got []string
		for _, a := range alerts {
			got = append(got, fmt.Sprintf("%s|%s|%s|%s|%t", a.Project, a.Severity, a.Title, strings.TrimSpace(a.Text), a.Resolved))
		}
		if strings.Join(got, "; ") != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestABadAlertIsRefusedWithAdvice(t *testing.T) {
	for body, want := range map[string]string{
		``: "must be a JSON alert", `{}`: "must be a JSON alert", `[]`: "must be a JSON alert", `title=x`: "must be a JSON alert",
		`{"title": "x", "severity": "urgent"}`:                "info, warning, critical",
		`{"title": "x", "project": "a\nb"}`:                   "one line",
		`{"alerts": [` + strings.Repeat(`{},`, 1000) + `{}]}`: "at most 1000",
	} {
		if _, err := readAlerts([]byte(body), "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", body, err, want)
		}
	}
}

func TestAnAcceptedAlertIsCompleteAndWithinTheLimits(t *testing.T) {
	values := rapid.SampledFrom([]string{`"x"`, `""`, `null`, `7`, `[]`, `[null]`, `[{}]`, `"[{}]"`, `"[null]"`, `{}`, `"` + strings.Repeat("长", 9000) + `"`})
	rapid.Check(t, func(t *rapid.T) {
		var fields []string
		for _, name := range rapid.SliceOf(rapid.SampledFrom([]string{"title", "text", "key", "msg", "alerts", "project"})).Draw(t, "names") {
			fields = append(fields, fmt.Sprintf("%q: %s", name, values.Draw(t, name)))
		}
		alerts, _ := readAlerts([]byte("{"+strings.Join(fields, ",")+"}"), "", "")
		for _, a := range alerts {
			if a.Title == "" || a.Key == "" || a.Project == "" || a.Severity == "" || utf8.RuneCountInString(a.Title+a.Text+a.Key) > maxAlertTitle+maxAlertText+maxAlertKey {
				t.Fatalf("got %.200v", a)
			}
		}
	})
}
