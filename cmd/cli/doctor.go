package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/adapters/httpapi"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs/doctor"
)

type doctorCommand struct {
	*program
	send, json bool
	timeout    time.Duration
	server     string
}

func newDoctorCommand(p *program) *cobra.Command {
	c := &doctorCommand{program: p, timeout: 30 * time.Second}
	cmd := &cobra.Command{
		Use: "doctor", Short: "Test every source, platform and channel, and say how to fix each failure", Args: argCount(0, 0),
		Long: "Test every source, including the tables, columns, folders and workflows that jobs use, and every platform\n" +
			"and channel, the clock and the disk. It scans no table and, without --send, posts nothing.\n" +
			"It lists the columns that are masked in each table's files, and reads 200 rows to find others that may need masking.\n" +
			"A WeCom bot is tested through the running service, because a second connection would disconnect the service.\n\n" +
			"The exit code is 2 if something failed, and 0 if there are only warnings.",
		Example: "  sluice doctor\n  sluice doctor --send\n  sluice doctor --json --timeout 2m",
		RunE:    p.withConfig(app.Whole, c.run),
	}
	cmd.Flags().BoolVar(&c.send, "send", false, "post a test message to every channel")
	cmd.Flags().BoolVar(&c.json, "json", false, "print the findings as JSON")
	cmd.Flags().Var((*timeoutFlag)(&c.timeout), "timeout", "how long each source, platform and channel may take; they are tested in parallel")
	serverFlag(cmd, &c.server)
	return cmd
}

func (p *doctorCommand) run(ctx context.Context, config *app.Config, _ []string) error {
	p.finishOnSignal()
	var all httpapi.Findings
	count := map[doctor.Level]int{}
	checker := app.Doctor{Env: p.Env, Config: config, Timeout: p.timeout, Send: p.send, Service: p.askService(config)}
	checker.Run(ctx, func(found doctor.Finding) {
		all.Findings = append(all.Findings, found)
		count[found.Level]++
		if !p.json {
			printFinding(p.out, found)
		}
	})
	if !p.json {
		fmt.Fprintf(p.out, "\n%s, %s\n", english.Plural(count[doctor.Fail], "failure", ""), english.Plural(count[doctor.Warn], "warning", ""))
	} else if err := p.printJSON(all); err != nil {
		return err
	}
	if count[doctor.Fail] > 0 || ctx.Err() != nil {
		return exit{code: exitFailed}
	}
	return nil
}

func printFinding(w io.Writer, f doctor.Finding) {
	level := string(f.Level)
	if f.Level != doctor.OK {
		level = strings.ToUpper(level)
	}
	fmt.Fprintf(w, "%-4s  %s: %s\n", level, f.Subject, f.Text)
	if f.Remedy != "" {
		fmt.Fprintf(w, "      → %s\n", f.Remedy)
	}
}

func (p *doctorCommand) askService(config *app.Config) func(context.Context, string) ([]doctor.Finding, error) {
	written, _ := config.ReadToken() // the file does not exist until a service has run
	c := p.newClient(cmp.Or(p.server, config.URL()), cmp.Or(os.Getenv("SLUICE_TOKEN"), written))
	return func(ctx context.Context, subject string) ([]doctor.Finding, error) {
		var answer httpapi.Findings
		err := c.call(ctx, "/api/v1/doctor", httpapi.DoctorRequest{Subject: subject, Send: p.send}, &answer)
		if errors.Is(err, errUnreachable) && ctx.Err() == nil && p.server == "" {
			err = app.ErrNoService
		}
		return answer.Findings, err
	}
}
