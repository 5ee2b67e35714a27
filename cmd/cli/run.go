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

type runCommand struct {
	*program
	dates  dateFlags
	json   bool
	outDir string
}

func newRunCommand(p *program) *cobra.Command {
	c := &runCommand{program: p}
	cmd := &cobra.Command{
		Use: "run JOB…", Short: "Run jobs in this process, without the service",
		Long:    "Run these jobs in this process, in the given order. It uses no service or store, ignores dependencies and sends no messages.",
		Example: "  sluice run orders_quality\n  sluice run orders_quality --bizdate 2027-01-01 --out bad-rows\n  sluice run orders_quality --json",
		Args:    argCount(1, math.MaxInt),
		RunE:    p.withConfig(app.WithJobs, c.run),
	}
	cmd.ValidArgsFunction = p.completeNames(0, jobNames)
	c.dates.addTo(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the results as JSON")
	cmd.Flags().StringVar(&c.outDir, "out", "", "write the files of bad rows to the folder `DIR`")
	return cmd
}

func (p *runCommand) run(ctx context.Context, config *app.Config, names []string) error {
	now := p.Clock.Now().In(config.Graph.Zone)
	date, dateErr := p.dates.parse(now)
	list, err := findJobs(config.Graph, names)
	if err = errors.Join(dateErr, err); err != nil {
		return err
	}
	if p.outDir != "" {
		if err := os.MkdirAll(p.outDir, 0o750); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}

	result := struct {
		Runs []jobs.RunJSON `json:"runs"`
	}{[]jobs.RunJSON{}}
	code := exitPassed
	p.finishOnSignal()
	var interrupted error
	for i, job := range list {
		if ctx.Err() != nil { // the signal may have come just as the previous job passed
			code = exitFailed
			interrupted = fmt.Errorf("%w before %s", errInterrupted, job.Name)
			break
		}
		a := attemptAt(graph.Slot{Job: job, Time: slotToRun(job, date, p.dates.given(), now)}, now)
		a.Dir = p.outDir
		run := p.runOne(ctx, job, a, config.Language)
		run.ID = jobs.RunID(i + 1)
		result.Runs = append(result.Runs, run.JSON(config.Language, func(file string) string { return filepath.Join(p.outDir, file) }))
		code = max(code, exitOf(run.State))
		if !p.json {
			printRun(p.out, result.Runs[i], config.Language)
		}
	}
	if p.json {
		if err := p.printJSON(result); err != nil {
			return err
		}
	}
	return exit{code, interrupted}
}

// slotToRun uses the given date even if the job has no slot then, because this command is for
// people whose schedule is in another system.
func slotToRun(job *jobs.Job, date schedule.Date, given bool, now time.Time) time.Time {
	if !given && job.Schedule != nil && !job.Daily() {
		return job.Schedule.Latest(now)
	}
	slot, _ := date.Slot(job.Schedule, now)
	return slot
}

func (p *runCommand) runOne(ctx context.Context, job *jobs.Job, a jobs.Attempt, l locale.Language) jobs.Run {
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
