package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/replay"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

type replayCommand struct {
	*program
	json           bool
	zone, language string
}

func newReplayCommand(p *program) *cobra.Command {
	c := &replayCommand{program: p}
	cmd := &cobra.Command{
		Use: "replay FILE.csv", Short: "Show the alerts that schema watching would raise for a log of row counts",
		Long: "Run the anomaly detector over one table's log, and print its alerts. It needs no config.\n\n" +
			"The file has one row for each poll, with the columns time and row_count: the rows in the whole table\n" +
			fmt.Sprintf("at that time. It may have up to %d MB; - reads standard input.", replay.MaxBytes>>20),
		Example: "  sluice replay orders.csv\n  sluice replay --json --timezone Asia/Shanghai orders.csv",
		Args:    argCount(1, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return c.run(args[0]) },
	}
	cmd.Flags().BoolVar(&c.json, "json", false, `print one {"time", "kind"} line per alert`)
	cmd.Flags().StringVar(&c.zone, "timezone", "", "the `ZONE` of the table's days, such as Asia/Shanghai (default: the file's offsets, else the machine's)")
	cmd.Flags().StringVar(&c.language, "language", "en", "the language of the output: en or zh")
	return cmd
}

func (p *replayCommand) run(path string) error {
	var language locale.Language
	if err := language.UnmarshalText([]byte(p.language)); err != nil {
		return fmt.Errorf("--language: %w", err)
	}
	var zone app.Zone
	if p.zone != "" {
		if err := zone.UnmarshalText([]byte(p.zone)); err != nil {
			return fmt.Errorf("--timezone: %w", err)
		}
	}
	log, err := replay.Open(path, zone.Location)
	if err != nil {
		return err
	}
	for _, note := range log.Notes {
		fmt.Fprintln(p.errOut, "warning:", note)
	}
	model := anomaly.New(log.Zone)
	steps := model.Replay(log.Polls)
	if p.json {
		p.printAlertLines(steps)
	} else {
		p.printReplay(log, model, steps, language)
	}
	return nil
}

func (p *replayCommand) printAlertLines(steps []anomaly.Step) {
	for _, step := range steps {
		for _, a := range step.Raised {
			fmt.Fprintf(p.out, `{"time":%q,"kind":%q}`+"\n", a.At.Format(time.RFC3339Nano), a.Kind)
		}
	}
}

func (p *replayCommand) printReplay(log replay.Log, model *anomaly.Model, steps []anomaly.Step, l locale.Language) {
	when := func(t time.Time) string { return t.In(log.Zone).Format("2006-01-02 15:04") }
	kinds := map[anomaly.Kind]string{anomaly.Freshness: l.Say("cli:freshness"), anomaly.Completeness: l.Say("cli:completeness")}
	alerts := map[anomaly.Kind]int{}
	for _, step := range steps {
		for _, a := range step.Recovered {
			end := l.Say("cli:recovered")
			if a.Adopted {
				end = l.Say("cli:new_normal")
			}
			fmt.Fprintf(p.out, "%s  ok     %s%s%s\n", when(step.Time), kinds[a.Kind], l.Say(locale.Colon), end)
		}
		for _, a := range step.Raised {
			alerts[a.Kind]++
			fmt.Fprintf(p.out, "%s  ALERT  %s%s%s\n", when(step.Time), kinds[a.Kind], l.Say(locale.Colon), a.Text().In(l))
		}
	}
	if len(steps) > 0 {
		fmt.Fprintln(p.out)
	}
	v := model.Verdict()
	first, last := log.Polls[0].Time, log.Polls[len(log.Polls)-1].Time
	fmt.Fprintln(p.out, l.Say("cli:replay_summary",
		"from", when(first), "to", when(last), "offset", last.In(log.Zone).Format("-07:00"), "polls", len(log.Polls), "loads", v.Updates))
	if every := model.Rhythm().Every; every > 0 {
		fmt.Fprintln(p.out, l.Say("cli:usual_interval", "interval", render.Duration(every)))
	}
	summarize := func(kind anomaly.Kind, loadsNeeded int) {
		status := l.Say("cli:ended_healthy")
		if slices.ContainsFunc(v.Anomalies, func(a anomaly.Anomaly) bool { return a.Kind == kind }) {
			status = l.Say("cli:ended_unhealthy")
		} else if v.Updates < loadsNeeded {
			status = l.Say("cli:still_learning", "loads", loadsNeeded)
		}
		fmt.Fprintln(p.out, l.Say("cli:alert_count", "kind", kinds[kind], "count", alerts[kind], "status", status))
	}
	summarize(anomaly.Freshness, anomaly.FreshnessUpdates)
	summarize(anomaly.Completeness, anomaly.CompletenessUpdates)
}
