package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

type runFlags struct {
	dateFlags
	json bool
	out  string
}

func (p *program) run() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use: "run JOB…", Short: "Run jobs here and now, with no service",
		Long:    "Run these jobs here and now, in the order given: no service, no store, no dependencies, no messages.",
		Example: "  sluice run orders_quality\n  sluice run orders_quality --bizdate 2027-01-01 --out bad-rows\n  sluice run orders_quality --json",
		Args:    takes(1, math.MaxInt),
		RunE:    func(cmd *cobra.Command, names []string) error { return p.runJobs(cmd.Context(), names, f) },
	}
	cmd.ValidArgsFunction = p.completing(0, jobNames)
	f.addTo(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the results as JSON")
	cmd.Flags().StringVar(&f.out, "out", "", "write the files of bad rows to the folder `DIR`")
	return cmd
}

func (p *program) runJobs(ctx context.Context, names []string, f runFlags) error {
	config, err := p.load(app.WithJobs)
	if err != nil {
		return err
	}
	defer config.Close()
	now := p.Clock.Now().In(config.Graph.Zone)
	date, dateErr := f.parse(now)
	list, err := findJobs(config.Graph, names)
	if err = errors.Join(dateErr, err); err != nil {
		return err
	}
	if f.out != "" {
		if err := os.MkdirAll(f.out, 0o750); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}

	result := struct {
		Runs []jobs.RunJSON `json:"runs"`
	}{[]jobs.RunJSON{}}
	code := exitPassed
	p.windDown()
	var cut error
	for i, job := range list {
		if ctx.Err() != nil { // perhaps just as the job before it passed
			code, cut = exitFailed, fmt.Errorf("%w before %s", errInterrupted, job.Name)
			break
		}
		a := attemptAt(graph.Slot{Job: job, Time: slotToRun(job, date, f.given(), now)}, now)
		a.Dir = f.out
		run := p.runOne(ctx, job, a, config.Language)
		run.ID = jobs.RunID(i + 1)
		result.Runs = append(result.Runs, run.JSON(config.Language, func(file string) string { return filepath.Join(f.out, file) }))
		if code = max(code, exitOf(run.State)); !f.json {
			printRun(p.out, result.Runs[i], config.Language)
		}
	}
	if f.json {
		if err := p.printJSON(result); err != nil {
			return err
		}
	}
	return exit{code, cut}
}

// slotToRun takes the date as it is where the job has no slot then: this command is
// for those who keep the schedule elsewhere.
func slotToRun(job *jobs.Job, date schedule.Date, given bool, now time.Time) time.Time {
	if !given && job.Schedule != nil && !job.Daily() {
		return job.Schedule.Latest(now)
	}
	slot, _ := date.Slot(job.Schedule, now)
	return slot
}

func (p *program) runOne(ctx context.Context, job *jobs.Job, a jobs.Attempt, l locale.Language) jobs.Run {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		const clearLine = "\r\x1b[K"
		var mu sync.Mutex
		a.Progress = func(done, total int) {
			mu.Lock()
			defer mu.Unlock()
			fmt.Fprintf(p.errOut, "%s%s: %d/%d", clearLine, job.Name, done, total)
		}
		defer fmt.Fprint(p.errOut, clearLine)
	}
	return runner.Runner{Clock: p.Clock, Log: p.Log, Redact: p.Secrets.Redact}.Run(ctx, job, a, func(reason locale.Text) {
		fmt.Fprintf(p.errOut, "%s: %s\n", job.Name, chat.OneLine(reason.In(l)))
	})
}
