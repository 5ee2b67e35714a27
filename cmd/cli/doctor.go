package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/adapters/httpapi"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs/doctor"
)

type doctorFlags struct {
	send, json bool
	timeout    time.Duration
	server     string
}

func (p *program) doctor() *cobra.Command {
	f := doctorFlags{timeout: 30 * time.Second}
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try every source, platform and channel, and say how to mend each failure", Args: takes(0, 0),
		Long: "Try every source with the tables, columns, folders and workflows that jobs need of it, every platform\n" +
			"and channel, the clock and the disk. It scans no table and, without --send, posts nothing.\n" +
			"It lists the columns that are masked in each table's files, and reads 200 rows to find ones that may need it.\n" +
			"A WeCom bot is tried through the running service, whose connection it would otherwise take.\n\n" +
			"It exits 2 if something failed, and 0 if there are only warnings.",
		Example: "  sluice doctor\n  sluice doctor --send\n  sluice doctor --json --timeout 2m",
		RunE:    func(cmd *cobra.Command, _ []string) error { return p.examine(cmd.Context(), f) },
	}
	cmd.Flags().BoolVar(&f.send, "send", false, "post a test message to every channel")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the findings as JSON")
	cmd.Flags().Var((*timeoutFlag)(&f.timeout), "timeout", "how long each source, platform and channel may take; all are tried at once")
	serverFlag(cmd, &f.server)
	return cmd
}

func (p *program) examine(ctx context.Context, f doctorFlags) error {
	config, err := p.load(app.Whole)
	if err != nil {
		return err
	}
	defer config.Close()
	p.windDown()
	var all httpapi.Findings
	count := map[doctor.Level]int{}
	examiner := app.Doctor{Env: p.Env, Config: config, Timeout: f.timeout, Send: f.send, Service: p.askService(config, f)}
	examiner.Run(ctx, func(found doctor.Finding) {
		all.Findings = append(all.Findings, found)
		if count[found.Level]++; !f.json {
			printFinding(p.out, found)
		}
	})
	if !f.json {
		fmt.Fprintf(p.out, "\n%s, %s\n", render.Plural(count[doctor.Fail], "failure", "%d"), render.Plural(count[doctor.Warn], "warning", "%d"))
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

func (p *program) askService(config *app.Config, f doctorFlags) func(context.Context, string) ([]doctor.Finding, error) {
	written, _ := config.ReadToken() // there is none until a service has run
	c := p.newClient(cmp.Or(f.server, config.URL()), cmp.Or(os.Getenv("SLUICE_TOKEN"), written))
	return func(ctx context.Context, subject string) ([]doctor.Finding, error) {
		var answer httpapi.Findings
		body, err := json.Marshal(httpapi.Exam{Subject: subject, Send: f.send})
		if err == nil {
			err = c.call(ctx, http.MethodPost, "/api/v1/doctor", body, &answer)
		}
		if errors.Is(err, errAway) && ctx.Err() == nil && f.server == "" {
			err = app.ErrNoService
		}
		return answer.Findings, err
	}
}
