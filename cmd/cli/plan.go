package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// plannedSlot is one entry of `sluice plan --json`.
type plannedSlot struct {
	Job       string        `json:"job"`
	Kind      string        `json:"kind"`
	Slot      time.Time     `json:"slot"`
	BizDate   string        `json:"bizdate"`
	Scheduled bool          `json:"scheduled"` // false for a job that runs only when asked
	Approval  bool          `json:"approval,omitempty"`
	After     []plannedNeed `json:"after"`
	Plan      jobs.Plan     `json:"plan"`
	Error     string        `json:"error,omitempty"`
}

type plannedNeed struct {
	Job  string    `json:"job"`
	Slot time.Time `json:"slot"`
}

func (p *program) plan() *cobra.Command {
	var dates dateFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use: "plan [JOB…]", Short: "Show a day's slots, what each waits for, and its paths and SQL",
		Long:    "Show a day's slots, what each waits for, and its rendered paths and SQL. It touches nothing.",
		Example: "  sluice plan\n  sluice plan orders_quality --date 2027-01-02",
		RunE:    func(_ *cobra.Command, names []string) error { return p.planDay(names, dates, asJSON) },
	}
	cmd.ValidArgsFunction = p.completing(0, jobNames)
	dates.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	return cmd
}

func (p *program) planDay(names []string, dates dateFlags, asJSON bool) error {
	config, err := p.load(app.WithJobs)
	if err != nil {
		return err
	}
	defer config.Close()
	g, now := config.Graph, p.Clock.Now().In(config.Graph.Zone)
	if len(names) == 0 {
		names = g.Names()
	}
	date, dateErr := dates.parse(now)
	list, err := findJobs(g, names)
	if err = errors.Join(dateErr, err); err != nil {
		return err
	}
	for _, gap := range g.Gaps(date.Time) {
		if date.Time.Year() != now.Year() { // this year's is among the config's warnings
			fmt.Fprintln(p.errOut, "warning:", gap)
		}
	}
	planned := []plannedSlot{}
	for _, job := range list {
		slots := slotsOf(job, date, now)
		if asJSON {
			for _, slot := range slots {
				planned = append(planned, p.planSlot(g, slot, now))
			}
		} else {
			p.printSlots(g, job, slots, now)
		}
	}
	if !asJSON {
		return nil
	}
	return p.printJSON(struct {
		Date  string        `json:"date"`
		Slots []plannedSlot `json:"slots"`
	}{date.Time.Format(time.DateOnly), planned})
}

func slotsOf(job *jobs.Job, date schedule.Date, now time.Time) []graph.Slot {
	if job.Schedule == nil {
		at, _ := date.Slot(nil, now)
		return []graph.Slot{{Job: job, Time: at}}
	}
	from, to := date.Span()
	return graph.SlotsIn(job, from, to, math.MaxInt)
}

func (p *program) planSlot(g *graph.Graph, slot graph.Slot, now time.Time) plannedSlot {
	job := slot.Job
	planned := plannedSlot{
		Job: job.Name, Kind: job.KindName, Slot: slot.Time, BizDate: jobs.BizDate(slot.Time).Format(time.DateOnly),
		Scheduled: job.Schedule != nil, Approval: job.Approval, After: []plannedNeed{}, Plan: jobs.Plan{},
	}
	for _, need := range g.Needs(slot) {
		planned.After = append(planned.After, plannedNeed{need.Job.Name, need.Time})
	}
	items, err := job.Kind.Plan(attemptAt(slot, now))
	if err != nil {
		planned.Error = p.Secrets.Redact(err.Error())
	}
	for _, item := range items {
		planned.Plan = append(planned.Plan, jobs.PlanItem{Label: p.Secrets.Redact(item.Label), Text: p.Secrets.Redact(item.Text)})
	}
	return planned
}

// printSlots shows at most an hourly job's worth of slots in full.
func (p *program) printSlots(g *graph.Graph, job *jobs.Job, slots []graph.Slot, now time.Time) {
	const inFull = 25
	if len(slots) == 0 {
		fmt.Fprintf(p.out, "%s (%s): no slot on this day\n\n", job.Name, job.KindName)
	}
	for _, slot := range slots[:min(len(slots), inFull)] {
		planned := p.planSlot(g, slot, now)
		fmt.Fprintf(p.out, "%s (%s) · %s\n", job.Name, job.KindName, render.When(slot.Time, locale.English))
		if !planned.Scheduled {
			fmt.Fprintln(p.out, "  runs only when asked")
		}
		p.printNeeds(planned.After)
		if job.Approval {
			fmt.Fprintln(p.out, "  waits for a person's approval")
		}
		for _, item := range planned.Plan {
			text := " " + item.Text
			if strings.Contains(item.Text, "\n") {
				text = strings.ReplaceAll("\n"+strings.TrimRight(item.Text, "\n"), "\n", "\n    ")
			}
			fmt.Fprintf(p.out, "  %s:%s\n", item.Label, text)
		}
		if planned.Error != "" {
			fmt.Fprintln(p.out, "  cannot be planned:", planned.Error)
		}
		fmt.Fprintln(p.out)
	}
	if len(slots) > inFull {
		fmt.Fprintf(p.out, "%s: %d more slots, to %s; --json has them all\n\n", job.Name, len(slots)-inFull, render.Moment(slots[len(slots)-1].Time))
	}
}

// printNeeds gives each upstream job one line, however many of its slots are needed.
func (p *program) printNeeds(needs []plannedNeed) {
	for len(needs) > 0 {
		n := 1
		for n < len(needs) && needs[n].Job == needs[0].Job && needs[n].Slot.After(needs[n-1].Slot) {
			n++
		}
		fmt.Fprintf(p.out, "  waits for %s · %s", needs[0].Job, render.Moment(needs[0].Slot))
		if n > 1 {
			fmt.Fprintf(p.out, " to %s (%d slots)", render.Moment(needs[n-1].Slot), n)
		}
		fmt.Fprintln(p.out)
		needs = needs[n:]
	}
}
