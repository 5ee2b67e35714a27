package httpapi

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// Tables is the answer to GET /api/v1/tables.
type Tables struct {
	HealthyShare *float64        `json:"healthy_share"` // among the tables that have finished learning; null if there are none
	Tables       []Table         `json:"tables"`
	Schemas      []WatchedSchema `json:"schemas"`
}

// WatchedSchema is a schema that is watched, or was switched off.
type WatchedSchema struct {
	Schema    string `json:"schema"`
	Project   string `json:"project"`
	On        bool   `json:"on"`
	LastCheck string `json:"last_check"`
	Error     string `json:"error"`
}

// Table is one watched table.
type Table struct {
	Table            string         `json:"table"`
	Schema           string         `json:"schema"`
	State            watch.State    `json:"state"`
	Freshness        anomaly.State  `json:"freshness"`
	Completeness     anomaly.State  `json:"completeness"`
	Anomalies        []TableAnomaly `json:"anomalies"`
	RootCause        *RootCause     `json:"root_cause"`
	Impact           *Impact        `json:"impact"`
	Error            string         `json:"error"`
	Rows             *int64         `json:"rows"`
	Updates          int            `json:"updates"`
	LastUpdate       string         `json:"last_update"`
	LastCheck        string         `json:"last_check"`
	FrequencySeconds int64          `json:"frequency_seconds"`
	PollSeconds      int64          `json:"poll_seconds"`
	Muted            bool           `json:"muted"`
}

// TableAnomaly is one thing that is wrong with a table.
type TableAnomaly struct {
	Kind  anomaly.Kind  `json:"kind"`
	Cause anomaly.Cause `json:"cause"`
	Since string        `json:"since"`
	Text  string        `json:"text"`
}

// RootCause names a table or a job, or neither if the caller may not see it.
type RootCause struct {
	Table string `json:"table,omitempty"`
	Job   string `json:"job,omitempty"`
	// Unknown means that no upstream table or job is known, so Table is the table itself.
	Unknown bool `json:"unknown,omitempty"`
}

// Impact lists the nearest downstream tables and jobs. More counts the rest, including hidden ones.
type Impact struct {
	Tables []string `json:"tables"`
	Jobs   []string `json:"jobs"`
	Owners []string `json:"owners"`
	More   int      `json:"more"`
}

func (a *API) listTables(c *gin.Context) {
	v := a.Commands.View(request(c))
	schemas := v.Tables.Schemas()
	l := v.Routes.Language(v.Origin)
	if name := c.Query("schema"); name != "" {
		schemas = v.Tables.SchemasNamed(name)
		if len(schemas) == 0 {
			fail(c, http.StatusNotFound, "there is no watched schema "+strconv.Quote(name)+" that you may see")
			return
		}
	}
	state := watch.State(c.Query("state"))
	if err := configs.OneOf(&state, []byte(state), watch.States...); err != nil && c.Query("state") != "" {
		fail(c, http.StatusBadRequest, "state: "+err.Error())
		return
	}
	health := v.Tables.Health(schemas)
	answer := Tables{Tables: []Table{}, Schemas: []WatchedSchema{}}
	if share, judged := health.Share(); judged {
		answer.HealthyShare = &share
	}
	for _, s := range schemas {
		answer.Schemas = append(answer.Schemas, WatchedSchema{s.Name, s.Project, s.On, timestamp(s.Checked), s.Problem.In(l)})
	}
	for _, table := range slices.DeleteFunc(health.Tables, func(t *watch.Table) bool { return state != "" && t.State != state }) {
		described, err := v.Tables.Describe(table)
		if err != nil {
			a.unavailable(c, err)
			return
		}
		answer.Tables = append(answer.Tables, tableJSON(described, l))
	}
	c.JSON(http.StatusOK, answer)
}

func tableJSON(t view.TableHealth, l locale.Language) Table {
	j := Table{
		Table: t.Name, Schema: t.Schema, State: t.State, Freshness: t.Freshness, Completeness: t.Completeness, Anomalies: []TableAnomaly{},
		Error: t.Problem.In(l), Updates: t.Updates, LastUpdate: timestamp(t.LastLoad), LastCheck: timestamp(t.Checked), Muted: t.Mute != nil,
		FrequencySeconds: int64(t.Rhythm.Every.Seconds()), PollSeconds: int64(t.PollEvery.Seconds()),
	}
	if t.Rows != anomaly.UnknownRows {
		j.Rows = &t.Rows
	}
	if len(t.Anomalies) == 0 {
		return j
	}
	for _, a := range t.Anomalies {
		j.Anomalies = append(j.Anomalies, TableAnomaly{a.Kind, a.Cause, timestamp(a.Since), a.Text.In(l)})
	}
	j.RootCause = &RootCause{Table: t.Cause.Name, Unknown: t.CauseUnknown}
	if t.Cause.Job {
		j.RootCause = &RootCause{Job: t.Cause.Name}
	}
	const listed = 100
	nearest := func(names []string) []string { return append([]string{}, names[:min(len(names), listed)]...) }
	j.Impact = &Impact{Tables: nearest(t.Impact.Tables), Jobs: nearest(t.Impact.Jobs), Owners: nearest(t.Impact.Owners)}
	j.Impact.More = t.Impact.Hidden + len(t.Impact.Tables) - len(j.Impact.Tables) + len(t.Impact.Jobs) - len(j.Impact.Jobs)
	return j
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}
