package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/adapters/httpapi"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

type doCommand struct {
	*program
	wait   string
	json   bool
	server string
}

func newDoCommand(p *program) *cobra.Command {
	c := &doCommand{program: p}
	cmd := &cobra.Command{
		Use: "do COMMAND…", Short: "Send a chat command to the running service",
		Long: "Send a chat command to the running service; `sluice do help` lists them.\n" +
			"It uses the token in SLUICE_TOKEN or, if that is not set, the file admin.token in the config's data_dir.",
		Example: "  sluice do status\n  sluice do rerun orders_quality --wait\n  sluice do run orders_quality --bizdate 2027-01-01 --wait=released",
		// The chat command has flags of its own, which must reach the service as typed.
		DisableFlagParsing: true,
		ValidArgsFunction:  p.completeChat,
		RunE: func(cmd *cobra.Command, args []string) error {
			words, err := takeFlags(cmd, args)
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			} else if err != nil {
				return err
			}
			return c.run(cmd.Context(), cmp.Or(strings.Join(words, " "), "help"))
		},
	}
	cmd.Flags().StringVar(&c.wait, "wait", "",
		"wait for the result and use it as the exit code; with =released, keep waiting through reruns until the run passes or is approved")
	cmd.Flags().Lookup("wait").NoOptDefVal = "done"
	cmd.Flags().BoolVar(&c.json, "json", false, "print the answer as JSON")
	serverFlag(cmd, &c.server)
	return cmd
}

// takeFlags parses the flags that belong to `sluice do`, and returns the words of the chat command.
func takeFlags(cmd *cobra.Command, args []string) (words []string, err error) {
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	var own []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		flag := flags.Lookup(strings.TrimPrefix(name, "--"))
		if len(name) == 2 && name[0] == '-' {
			flag = flags.ShorthandLookup(name[1:])
		}
		if flag == nil || !strings.HasPrefix(name, "-") {
			words = append(words, args[i])
			continue
		}
		own = append(own, args[i])
		if last := i+1 == len(args); !last && !hasValue && (flag.NoOptDefVal == "" || flag.Name == "wait" && args[i+1] == "released") {
			i++
			own[len(own)-1] += "=" + args[i]
		}
	}
	return words, flags.Parse(own)
}

// send sends a command. If the service is on this machine, it waits briefly for one that has just
// been started. The client is nil if no service could be found.
func (p *doCommand) send(ctx context.Context, text string) (c *client, answer httpapi.Answer, err error) {
	const startupTime = 3 * time.Second
	for giveUp := time.Now().Add(startupTime); ; time.Sleep(100 * time.Millisecond) {
		if c, err = p.findService(p.server); err == nil {
			c.retry = p.wait != ""
			p.finishOnSignal()
			err = c.call(ctx, "/api/v1/commands", httpapi.Command{Text: text}, &answer)
		}
		notStartedYet := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)
		if !notStartedYet || p.server != "" || time.Now().After(giveUp) {
			return c, answer, err
		}
	}
}

func (p *doCommand) run(ctx context.Context, text string) error {
	if p.wait != "" && p.wait != "done" && p.wait != "released" {
		return fmt.Errorf("write --wait or --wait=released; %q is not a value of --wait", p.wait)
	}
	c, answer, err := p.send(ctx, text)
	if c == nil {
		return err
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		if p.json {
			return errors.Join(exit{code: exitUsage}, p.printJSON(refused.Failure))
		}
		printAnswer(p.errOut, refused.Failure.Error, refused.Buttons)
		return exit{code: exitUsage}
	} else if err != nil {
		return failed(err)
	}
	switch {
	case p.wait != "":
		printAnswer(p.errOut, answer.Text, answer.Buttons)
		return p.awaitRuns(ctx, c, answer)
	case p.json:
		return p.printJSON(answer)
	default:
		printAnswer(p.out, answer.Text, answer.Buttons)
		return nil
	}
}

func printAnswer(w io.Writer, text string, buttons []chat.ShownButton) {
	fmt.Fprintln(w, text)
	for _, b := range buttons {
		fmt.Fprintf(w, "[%s]  sluice do %s\n", b.Label, b.Command)
	}
}

func (p *doCommand) awaitRuns(ctx context.Context, c *client, answer httpapi.Answer) error {
	if len(answer.Attempts) == 0 {
		return errors.New("that command started nothing to wait for; after a preview, add --yes")
	}
	result := struct {
		httpapi.Answer
		Runs []jobs.RunJSON `json:"runs"`
	}{Answer: answer}
	code := exitPassed
	for _, attempt := range answer.Attempts {
		run, err := c.await(ctx, attempt, p.wait)
		if err != nil {
			return failed(err)
		}
		result.Runs = append(result.Runs, run)
		if !p.json {
			printRun(p.out, run, c.language)
		}
		if p.wait == "done" || run.ApprovedBy == "" {
			code = exitOf(run.State)
		}
		if code != exitPassed {
			break // the remaining runs may be blocked by this one
		}
	}
	if p.json {
		if err := p.printJSON(result); err != nil {
			return err
		}
	}
	return exit{code: code}
}
