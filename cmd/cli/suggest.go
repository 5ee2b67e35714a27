package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/scaffold/suggest"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func defaultSuggestOptions() suggest.Options {
	return suggest.Options{Timeout: time.Minute, Schedule: "0 7 * * *"}
}

func newSuggestCommand(p *program) *cobra.Command {
	o := defaultSuggestOptions()
	cmd := &cobra.Command{
		Use: "suggest SOURCE [TABLE|SCHEMA]", Short: "Profile a table or a schema, and print rules that today's data passes",
		Long: fmt.Sprintf("Read up to %d rows of each table, guess rules, test them on the whole table, and print a file of jobs\n", suggest.SampleRows) +
			"for `include`. Each rule comes with the evidence for it. Values of masked columns are never printed.",
		Example:           "  sluice suggest dw ods.orders > jobs/orders.yaml\n  sluice suggest dw ods --weak > jobs/ods.yaml",
		Args:              argCount(1, 2),
		ValidArgsFunction: p.completeNames(1, sourceNames),
		// The jobs are not loaded, because the shell's redirection may have just emptied a file that
		// other jobs depend on.
		RunE: p.withConfig(app.WithSources, func(ctx context.Context, config *app.Config, args []string) error {
			p.finishOnSignal()
			yaml, names, err := suggestJobs(ctx, p, config, args[0], strings.Join(args[1:], ""), o)
			if err != nil {
				return err
			}
			fmt.Fprint(p.out, yaml)
			fmt.Fprintf(p.errOut, "once this is in a file that the config includes, try: sluice run %s\n", names[0])
			return nil
		}),
	}
	cmd.Flags().BoolVar(&o.Weak, "weak", false, "if only a few rows break a rule today, print it as a weak rule instead of as a comment")
	cmd.Flags().StringVar(&o.Schedule, "schedule", o.Schedule, "the `CRON` schedule of the jobs")
	cmd.Flags().Var((*timeoutFlag)(&o.Timeout), "timeout", "the time limit for sampling a table, and again for testing its rules")
	return cmd
}

// suggestJobs returns the YAML of at least one job, and the jobs' names.
func suggestJobs(ctx context.Context, p *program, config *app.Config, source, target string, o suggest.Options) (yaml string, names []string, err error) {
	var found bool
	o.Source, found = config.Database(source)
	if !found {
		return "", nil, fmt.Errorf("the config has no database %q under `sources`; it has: %s", source, cmp.Or(strings.Join(config.Databases(), ", "), "none"))
	}
	if _, err := schedule.ParseCron(o.Schedule, config.Zone.Location, nil); err != nil {
		return "", nil, fmt.Errorf("--schedule: %w", err)
	}
	var name warehouse.Name
	if target != "" {
		if name, err = warehouse.ParseName(target); err != nil {
			return "", nil, err
		}
	}
	o.Secrets = p.Secrets
	o.Now = p.Clock.Now().In(config.Zone.Location)
	o.Taken = app.ReadOutline(p.Env).Jobs
	o.Progress = func(done, total int, summary string) {
		fmt.Fprintf(p.errOut, "[%d/%d] %s\n", done, total, chat.OneLine(p.Secrets.Redact(summary)))
	}
	fmt.Fprintf(p.errOut, "profiling %s\n", strings.TrimSuffix(source+"."+target, "."))
	file, err := suggest.Jobs(ctx, name, o)
	if err != nil {
		return "", nil, failed(err)
	}
	for _, job := range file.Jobs {
		names = append(names, job.Name)
	}
	if len(names) == 0 {
		return "", nil, failed(errors.New("every table was skipped, so there is nothing to suggest"))
	}
	yaml, err = file.Text()
	return yaml, names, failed(err)
}
