package cli

import (
	"context"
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
	Job       string            `json:"job"`
	Kind      string            `json:"kind"`
	Slot      time.Time         `json:"slot"`
	BizDate   string            `json:"bizdate"`
	Scheduled bool              `json:"scheduled"` // false for a job that runs only on request
	Approval  bool              `json:"approval,omitempty"`
	After     []plannedUpstream `json:"after"`
	Plan      []plannedItem     `json:"plan"`
	Error     string            `json:"error,omitempty"`
}

type plannedItem struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

type plannedUpstream struct {
	Job  string    `json:"job"`
	Slot time.Time `json:"slot"`
}

type planCommand struct {
	*program
	dates dateFlags
	json  bool
}

func newPlanCommand(p *program) *cobra.Command {
	c := &planCommand{program: p}
	cmd := &cobra.Command{
		Use: "plan [JOB…]", Short: "Show the runs scheduled for a day, with their upstream jobs, paths and SQL",
		Long:    "Show the runs scheduled for a day, what each one waits for, and its paths and SQL with the dates filled in.\nNothing is run.",
		Example: "  sluice plan\n  sluice plan orders_quality --date 2027-01-02",
		RunE:    p.withConfig(app.WithJobs, c.run),
	}
	cmd.ValidArgsFunction = p.completeNames(0, jobNames)
	c.dates.addTo(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the plan as JSON")
	return cmd
}

func (p *planCommand) run(_ context.Context, config *app.Config, names []string) error {
	g := config.Graph
	now := p.Clock.Now().In(g.Zone)
	if len(names) == 0 {
		names = g.Names()
	}
	date, dateErr := p.dates.parse(now)
	list, err := findJobs(g, names)
	if err = errors.Join(dateErr, err); err != nil {
		return err
	}
	for _, gap := range g.CalendarWarnings(date.Time) {
		if date.Time.Year() != now.Year() { // a gap in this year is already among the config's warnings
			fmt.Fprintln(p.errOut, "warning:", gap)
		}
	}
	planned := []plannedSlot{}
	for _, job := range list {
		slots := slotsOf(job, date, now)
		if p.json {
			for _, slot := range slots {
				planned = append(planned, p.planSlot(g, slot, now))
			}
		} else {
			p.printSlots(g, job, slots, now)
		}
	}
	if !p.json {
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

func (p *planCommand) planSlot(g *graph.Graph, slot graph.Slot, now time.Time) plannedSlot {
	job := slot.Job
	planned := plannedSlot{
		Job: job.Name, Kind: job.KindName, Slot: slot.Time, BizDate: jobs.BizDate(slot.Time).Format(time.DateOnly),
		Scheduled: job.Schedule != nil, Approval: job.Approval, After: []plannedUpstream{}, Plan: []plannedItem{},
	}
	for _, need := range g.Needs(slot) {
		planned.After = append(planned.After, plannedUpstream{need.Job.Name, need.Time})
	}
	items, err := job.Kind.Plan(attemptAt(slot, now))
	if err != nil {
		planned.Error = p.Secrets.Redact(err.Error())
	}
	for _, item := range items {
		planned.Plan = append(planned.Plan, plannedItem{Label: p.Secrets.Redact(item.Label.String()), Text: p.Secrets.Redact(item.Text)})
	}
	return planned
}

// printSlots shows up to 25 slots in full, which is enough for an hourly job.
func (p *planCommand) printSlots(g *graph.Graph, job *jobs.Job, slots []graph.Slot, now time.Time) {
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
		p.printUpstream(planned.After)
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

// printUpstream prints one line for each upstream job, even if several of its slots are needed.
func (p *planCommand) printUpstream(needs []plannedUpstream) {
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
