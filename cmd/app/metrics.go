package app

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// metrics serves only counts and no names, so it needs no token.
func (s *Service) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{s})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 2})
}

// collector reads the service at each scrape.
type collector struct{ *Service }

// Describe implements prometheus.Collector. Describing nothing leaves the metrics unchecked.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, label ...string) {
		out <- metric(prometheus.GaugeValue, name, help, value, label...)
	}
	gauge("jobs", "Jobs in the config.", float64(len(c.config().Graph.Jobs())))

	c.collectTables(gauge)

	load, err := c.engineLoad(context.Background())
	gauge("engine_up", "1 while the engine answers and the store can be written.", map[bool]float64{true: 1}[err == nil])
	if err == nil {
		gauge("runs_running", "Runs with a step in progress.", float64(load.Running))
		gauge("lag_seconds", "The longest time that a ready run has waited for a worker, not counting backfills.", load.Lag.Seconds())
		for _, wait := range []jobs.Wait{jobs.ForUpstream, jobs.ForApproval, jobs.ForResume, jobs.ForTime, jobs.ForTurn, jobs.ForSignal} {
			gauge("runs_waiting", "Waiting runs, by what they wait for.", float64(load.Waiting[wait]), "for", string(wait))
		}
		for _, state := range append([]jobs.State{jobs.Passed}, view.BadStates...) {
			out <- metric(prometheus.CounterValue, "attempts_total", "Attempts that ended, by state.", float64(load.Ended[state]), "state", string(state))
		}
	}

	unresolved := 0
	graph := c.config().Graph
	scanErr := c.store.Scan(jobs.Query{States: view.BadStates, Undecided: true}, func(b jobs.RunSummary) bool {
		if graph.Job(b.Job) != nil {
			unresolved++
		}
		return true
	})
	backlog, backlogErr := c.store.Backlog()
	if err := errors.Join(scanErr, backlogErr); err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	var oldest time.Duration
	if backlog.Waiting > 0 {
		oldest = max(c.env.Clock.Now().Sub(backlog.Since), 0)
	}
	gauge("runs_unresolved", "Runs that ended without passing and are neither approved nor rejected.", float64(unresolved))
	gauge("outbox_messages", "Messages not yet delivered.", float64(backlog.Waiting))
	gauge("outbox_oldest_seconds", "The age of the oldest undelivered message.", oldest.Seconds())
	gauge("dead_letters", "Messages that could not be delivered and are no longer retried.", float64(backlog.Dead))
}

// collectTables also reports the age of the oldest poll, because a stuck watcher would leave every
// table healthy.
func (c collector) collectTables(gauge func(name, help string, value float64, label ...string)) {
	tables := map[watch.State]int{}
	anomalies := map[anomaly.Kind]int{}
	var schemas, unreadable int
	var oldest time.Duration
	for _, s := range c.watcher.Board().Schemas {
		if !s.On {
			continue
		}
		schemas++
		if !s.Problem.IsZero() {
			unreadable++
		}
		if !s.Checked.IsZero() {
			oldest = max(oldest, c.env.Clock.Now().Sub(s.Checked))
		}
		for i := range s.Tables {
			tables[s.Tables[i].State]++
			for _, a := range s.Tables[i].Anomalies {
				anomalies[a.Kind]++
			}
		}
	}
	gauge("watch_schemas", "Schemas that are watched.", float64(schemas))
	gauge("watch_schemas_unreadable", "Watched schemas that cannot be read.", float64(unreadable))
	gauge("watch_oldest_read_seconds", "The longest time since a watched schema was last read.", oldest.Seconds())
	for _, state := range watch.States {
		gauge("watch_tables", "Watched tables, by state.", float64(tables[state]), "state", string(state))
	}
	for _, kind := range []anomaly.Kind{anomaly.Freshness, anomaly.Completeness} {
		gauge("watch_anomalies", "Open anomalies, by kind.", float64(anomalies[kind]), "kind", string(kind))
	}
}

// metric accepts at most one label, given as a name and a value.
func metric(kind prometheus.ValueType, name, help string, value float64, label ...string) prometheus.Metric {
	half := len(label) / 2
	return prometheus.MustNewConstMetric(prometheus.NewDesc("sluice_"+name, help, label[:half], nil), kind, value, label[half:]...)
}

// engineLoad asks the engine for its counts of runs. An error means that the engine is not working.
func (s *Service) engineLoad(ctx context.Context) (flow.Load, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	answer := make(chan flow.Load, 1)
	if err := s.engine.Apply(ctx, func(state *flow.State) { answer <- state.Load() }); err != nil {
		return flow.Load{}, err
	}
	return <-answer, nil
}
