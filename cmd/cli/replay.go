package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/cmd/replay"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func (p *program) replay() *cobra.Command {
	var asJSON bool
	var zone, language string
	cmd := &cobra.Command{
		Use: "replay FILE.csv", Short: "Show what schema watching would have said of a log of row counts",
		Long: "Run the detector of schema watching over one table's log, and print its alerts. It needs no config.\n\n" +
			"The file has a row per look, with the columns time and row_count: the rows in the whole table\n" +
			fmt.Sprintf("at that time. It may have up to %d MB; - reads standard input.", replay.MaxBytes>>20),
		Example: "  sluice replay orders.csv\n  sluice replay --json --timezone Asia/Shanghai orders.csv",
		Args:    takes(1, 1),
		RunE:    func(_ *cobra.Command, args []string) error { return p.replayFile(args[0], zone, language, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, `print one {"time", "kind"} line per alert`)
	cmd.Flags().StringVar(&zone, "timezone", "", "the `ZONE` of the table's days, such as Asia/Shanghai (default: the file's offsets, else the machine's)")
	cmd.Flags().StringVar(&language, "language", "en", "en or zh")
	return cmd
}

func (p *program) replayFile(path, zoneName, languageName string, asJSON bool) error {
	var language locale.Language
	if err := language.UnmarshalText([]byte(languageName)); err != nil {
		return fmt.Errorf("--language: %w", err)
	}
	var zone *time.Location
	if zoneName != "" {
		var err error
		if zone, err = time.LoadLocation(zoneName); err != nil {
			return fmt.Errorf("--timezone: %q is not a time zone; write a name such as Asia/Shanghai or UTC", zoneName)
		}
	}
	log, err := replay.Open(path, zone)
	if err != nil {
		return err
	}
	for _, note := range log.Notes {
		fmt.Fprintln(p.errOut, "warning:", note)
	}
	model := anomaly.New(log.Zone)
	steps := model.Replay(log.Looks)
	if asJSON {
		return failed(p.printAlertLines(steps))
	}
	p.printReplay(log, model, steps, language)
	return nil
}

func (p *program) printAlertLines(steps []anomaly.Step) error {
	encoder := json.NewEncoder(p.out)
	for _, step := range steps {
		for _, a := range step.Raised {
			err := encoder.Encode(struct {
				Time time.Time    `json:"time"`
				Kind anomaly.Kind `json:"kind"`
			}{a.At, a.Kind})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *program) printReplay(log replay.Log, model *anomaly.Model, steps []anomaly.Step, l locale.Language) {
	when := func(t time.Time) string { return t.In(log.Zone).Format("2006-01-02 15:04") }
	kinds := map[anomaly.Kind]string{anomaly.Freshness: l.Sprintf("freshness", "及时性"), anomaly.Completeness: l.Sprintf("completeness", "完整性")}
	alerts := map[anomaly.Kind]int{}
	for _, step := range steps {
		for _, a := range step.Recovered {
			end := l.Sprintf("back to normal", "已恢复")
			if a.Adopted {
				end = l.Sprintf("taken as the new normal", "已作为新的基线")
			}
			fmt.Fprintf(p.out, "%s  ok     %s%s%s\n", when(step.Time), kinds[a.Kind], render.Colon(l), end)
		}
		for _, a := range step.Raised {
			alerts[a.Kind]++
			fmt.Fprintf(p.out, "%s  ALERT  %s%s%s\n", when(step.Time), kinds[a.Kind], render.Colon(l), a.Text().In(l))
		}
	}
	if len(steps) > 0 {
		fmt.Fprintln(p.out)
	}
	v, first, last := model.Verdict(), log.Looks[0].Time, log.Looks[len(log.Looks)-1].Time
	fmt.Fprintln(p.out, l.Sprintf("From %s to %s (UTC%s). Looks: %d. Loads: %d.", "%s 至 %s（UTC%s）。检查 %d 次，更新 %d 次。",
		when(first), when(last), last.In(log.Zone).Format("-07:00"), len(log.Looks), v.Updates))
	if every := model.Rhythm().Every; every > 0 {
		fmt.Fprintln(p.out, l.Sprintf("Usual time between loads: %s.", "通常的更新间隔：%s。", render.Duration(every)))
	}
	for _, k := range []struct {
		kind  anomaly.Kind
		needs int
	}{{anomaly.Freshness, anomaly.FreshnessUpdates}, {anomaly.Completeness, anomaly.CompletenessUpdates}} {
		standing := l.Sprintf("healthy at the end", "最终正常")
		if slices.ContainsFunc(v.Anomalies, func(a anomaly.Anomaly) bool { return a.Kind == k.kind }) {
			standing = l.Sprintf("unhealthy at the end", "最终异常")
		} else if v.Updates < k.needs {
			standing = l.Sprintf("still learning, which takes %d loads", "仍在学习，需要 %d 次更新", k.needs)
		}
		fmt.Fprintln(p.out, l.Sprintf("Alerts of %s: %d; %s.", "%s告警 %d 次；%s。", kinds[k.kind], alerts[k.kind], standing))
	}
}
