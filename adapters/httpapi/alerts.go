package httpapi

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// The most alerts in a request, and the most characters in each field. A title or text that is too
// long is cut, because rejecting it would lose the alert.
const (
	maxAlerts     = 1000
	maxAlertTitle = 200
	maxAlertText  = 8000
	maxAlertKey   = 200
	maxProject    = 128
)

// Raised is the answer to POST /api/v1/alerts.
type Raised struct {
	Alerts  []RaisedAlert `json:"alerts"`
	Warning string        `json:"warning,omitempty"`
}

// RaisedAlert is an alert that was stored.
type RaisedAlert struct {
	Name     string   `json:"name"`     // for `ack` and `mute`
	Channels []string `json:"channels"` // the channels that it is routed to, now or by escalation
}

func (a *API) raise(c *gin.Context) {
	req, body, ok := readPost(c)
	if !ok {
		return
	}
	alerts, err := readAlerts(body, c.Query("project"), c.Query("severity"))
	if err != nil {
		fail(c, http.StatusBadRequest, err.Error())
		return
	}
	switch reply, err := a.Commands.Raise(c.Request.Context(), req, alerts); {
	case err != nil:
		a.unavailable(c, err)
	case reply.Result.Refused():
		fail(c, refusals[reply.Result], reply.Message.Plain())
	default:
		c.JSON(http.StatusOK, a.raised(alerts))
	}
}

func (a *API) raised(alerts []jobs.Alert) Raised {
	routes := a.Setup().Routes
	answer := Raised{Alerts: []RaisedAlert{}}
	for _, one := range alerts {
		subject := one.Profile()
		channels := routes.Now(subject, route.Alert)
		for _, step := range routes.Later(subject, route.Alert) {
			channels = append(channels, step.Channel)
		}
		answer.Alerts = append(answer.Alerts, RaisedAlert{one.Name(), append([]string{}, routes.Distinct(channels)...)})
		if len(channels) == 0 && !one.Resolved {
			answer.Warning = fmt.Sprintf("no route takes a %s alert of the project %s, so only `status` shows it; add one under `routes`", one.Severity, one.Project)
		}
	}
	if answer.Warning != "" {
		a.Log.Warn(answer.Warning)
	}
	return answer
}

// readAlerts reads a body in any supported format. project and severity come from the URL, and are
// the defaults for alerts that lack them.
func readAlerts(body []byte, project, severity string) ([]jobs.Alert, error) {
	fallback, err := readSeverity(severity)
	if err != nil {
		return nil, err
	}
	alerts, err := decodeAlerts(body)
	if err != nil {
		return nil, err
	} else if len(alerts) > maxAlerts {
		return nil, fmt.Errorf("the body holds %d alerts; send at most %d at once", len(alerts), maxAlerts)
	}
	for i := range alerts {
		a := &alerts[i]
		a.Project = cmp.Or(strings.TrimSpace(a.Project), project, "default")
		a.Severity = cmp.Or(a.Severity, fallback, jobs.Warning)
		if utf8.RuneCountInString(a.Project) > maxProject || strings.ContainsFunc(a.Project, unicode.IsControl) {
			return nil, fmt.Errorf("project must be one line of at most %d characters", maxProject)
		}
		if a.Key == "" || utf8.RuneCountInString(a.Key) > maxAlertKey {
			a.Key = fmt.Sprintf("%.16x", sha256.Sum256([]byte(cmp.Or(a.Key, a.Title+"\x00"+a.Text))))
		}
		a.Title = chat.Clip(strings.TrimSpace(chat.OneLine(a.Title)), maxAlertTitle)
		a.Text = chat.Clip(a.Text, maxAlertText)
	}
	return alerts, nil
}

// severityWords holds the words that monitors commonly use.
var severityWords = map[jobs.Severity][]string{
	jobs.Info:     {"info", "informational", "notice", "low", "none", "提示"},
	jobs.Warning:  {"warning", "warn", "minor", "medium", "middle", "警告"},
	jobs.Critical: {"critical", "crit", "error", "fatal", "major", "high", "serious", "page", "emergency", "严重"},
}

// readSeverity returns the empty severity for an empty word.
func readSeverity(word string) (jobs.Severity, error) {
	word = strings.ToLower(strings.TrimSpace(word))
	for severity, words := range severityWords {
		if slices.Contains(words, word) {
			return severity, nil
		}
	}
	if word != "" {
		return "", fmt.Errorf("severity %q is not one of: info, warning, critical", chat.Clip(word, 40))
	}
	return "", nil
}
