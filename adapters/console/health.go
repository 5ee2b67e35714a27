package console

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const (
	tablesShown  = 40
	schemasShown = 100
	loadsPlotted = 60
	loadsListed  = 10
)

type healthData struct {
	Source, Schema, State, Query string
	Sources                      []string
	SchemaNames                  []string

	Share   float64 // the percentage of healthy tables, rounded down so that 100 means all
	Judged  bool
	States  []stateCount
	Tables  []view.TableHealth
	Pager   pager
	Schemas []*watch.Schema
	Needed  int // how many loads the detector needs to finish learning
}

type stateCount struct {
	State   watch.State
	Count   int
	Address string
}

func healthPage(v *visit) error {
	d := healthData{Source: v.query("source"), Schema: v.query("schema"), State: v.query("state"), Query: v.query("q"), Needed: anomaly.CompletenessUpdates}
	for _, s := range v.Tables.Schemas() {
		d.SchemaNames = append(d.SchemaNames, s.Name)
		if !slices.Contains(d.Sources, s.Source) {
			d.Sources = append(d.Sources, s.Source)
		}
		if cmp.Or(d.Source, s.Source) == s.Source && cmp.Or(d.Schema, s.Name) == s.Name {
			d.Schemas = append(d.Schemas, s)
		}
	}
	h := v.Tables.Health(d.Schemas)
	d.Schemas = firstOf(d.Schemas, schemasShown)
	d.Share, d.Judged = h.Share()
	d.Share = math.Floor(d.Share*1000) / 10
	for _, state := range watch.States {
		if count := h.Counts[state]; count > 0 || state != watch.Unknown {
			d.States = append(d.States, stateCount{state, count, v.toggleState(string(state))})
		}
	}
	tables := slices.DeleteFunc(h.Tables, func(t *watch.Table) bool {
		return d.State != "" && string(t.State) != d.State || !contains(t.Name, d.Query)
	})
	tables, d.Pager = pageOf(v.request, tables, tablesShown)
	for _, t := range tables {
		described, err := v.Tables.Describe(t)
		if err != nil {
			return err
		}
		d.Tables = append(d.Tables, described)
	}
	return v.show("health", d)
}

type tableData struct {
	view.TableHealth
	CauseAddress string
	Metrics      []metric
	Buttons      []chat.Button
	Plot         *loadsPlot
	Loads        []anomaly.Point // newest first
}

// metric is the state of a table's freshness or completeness.
type metric struct {
	Name   string
	State  watch.State
	Needed int
}

func tablePage(v *visit) (err error) {
	found := v.Tables.Named(v.query("name"))
	if len(found) != 1 {
		return errNotFound
	}
	t := found[0]
	d := tableData{Metrics: []metric{
		{v.say("console:freshness"), watch.State(t.Freshness), anomaly.FreshnessUpdates},
		{v.say("console:completeness"), watch.State(t.Completeness), anomaly.CompletenessUpdates},
	}}
	if d.TableHealth, err = v.Tables.Describe(t); err != nil {
		return err
	}
	loads, err := v.Tables.Loads(t, loadsPlotted)
	if err != nil {
		return err
	}
	var overdue time.Time
	if slices.ContainsFunc(t.Anomalies, func(a watch.Anomaly) bool { return a.Cause == anomaly.Late }) {
		overdue = t.Rhythm.Next
	}
	d.Plot = plotLoads(loads.Recent, overdue)
	d.Buttons = append(anomalyButtons(d.TableHealth), muteButton(d.TableHealth))
	d.Loads = slices.Clone(loads.Recent[max(len(loads.Recent)-loadsListed, 0):])
	slices.Reverse(d.Loads)
	if cause := d.Cause; cause.Job {
		d.CauseAddress = here.Job(cause.Name)
	} else if cause.Name != "" && cause.Name != t.Name {
		d.CauseAddress = here.Table(cause.Name)
	}
	return v.show("table", d)
}

func anomalyButtons(t view.TableHealth) (buttons []chat.Button) {
	if len(t.Anomalies) == 0 {
		return nil
	}
	if t.Acked == nil {
		buttons = append(buttons, chat.NewButton(chat.Ack, chat.OnTable.Named(t.Name)))
	}
	return append(buttons, render.ExpectedButton(t.Name, t.Incident, false))
}

func muteButton(t view.TableHealth) chat.Button {
	if t.Mute != nil {
		return chat.NewButton(chat.Unmute, chat.OnTable.Named(t.Name))
	}
	return chat.NewButton(chat.Mute, chat.OnTable.Named(t.Name), "1d").Labelled(locale.New("console:mute_for_a_day"))
}
