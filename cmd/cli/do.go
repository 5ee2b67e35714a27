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

type doFlags struct {
	wait   string
	json   bool
	server string
}

func (p *program) do() *cobra.Command {
	var f doFlags
	cmd := &cobra.Command{
		Use: "do COMMAND…", Short: "Send a chat command to the running service",
		Long: "Send a chat command to the running service; `sluice do help` lists them.\n" +
			"The token is SLUICE_TOKEN, or else admin.token in the config's data_dir.",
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
			return p.send(cmd.Context(), cmp.Or(strings.Join(words, " "), "help"), f)
		},
	}
	cmd.Flags().StringVar(&f.wait, "wait", "", "follow the attempt and exit by its verdict; with =released, hold on through reruns until the run passes or is approved")
	cmd.Flags().Lookup("wait").NoOptDefVal = "done"
	cmd.Flags().BoolVar(&f.json, "json", false, "print the answer as JSON")
	serverFlag(cmd, &f.server)
	return cmd
}

// takeFlags parses the flags that are the program's own, and returns the other words.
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

// ask sends a command. It gives a service on this machine that was only just started the time
// to listen. The client is nil if no service could be found.
func (p *program) ask(ctx context.Context, text string, f doFlags) (c *client, answer httpapi.Answer, err error) {
	const starting = 3 * time.Second
	for giveUp := time.Now().Add(starting); ; time.Sleep(100 * time.Millisecond) {
		if c, err = p.findService(f.server); err == nil {
			c.patient = f.wait != ""
			p.windDown()
			answer, err = c.command(ctx, text)
		}
		early := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED)
		if !early || f.server != "" || time.Now().After(giveUp) {
			return c, answer, err
		}
	}
}

func (p *program) send(ctx context.Context, text string, f doFlags) error {
	if f.wait != "" && f.wait != "done" && f.wait != "released" {
		return fmt.Errorf("--wait takes no value, or =released; not %q", f.wait)
	}
	c, answer, err := p.ask(ctx, text, f)
	if c == nil {
		return err
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		if f.json {
			return errors.Join(exit{code: exitUsage}, p.printJSON(refused.Failure))
		}
		printAnswer(p.errOut, refused.Failure.Error, refused.Buttons)
		return exit{code: exitUsage}
	} else if err != nil {
		return failed(err)
	}
	switch {
	case f.wait != "":
		printAnswer(p.errOut, answer.Text, answer.Buttons)
		return p.follow(ctx, c, answer, f)
	case f.json:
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

func (p *program) follow(ctx context.Context, c *client, answer httpapi.Answer, f doFlags) error {
	if len(answer.Attempts) == 0 {
		return errors.New("that command started nothing to wait for; after a preview, add --yes")
	}
	result := struct {
		httpapi.Answer
		Runs []jobs.RunJSON `json:"runs"`
	}{Answer: answer}
	code := exitPassed
	for _, attempt := range answer.Attempts {
		run, err := c.await(ctx, attempt, f.wait)
		if err != nil {
			return failed(err)
		}
		if result.Runs = append(result.Runs, run); !f.json {
			printRun(p.out, run, c.language)
		}
		if f.wait == "done" || run.ApprovedBy == "" {
			code = exitOf(run.State)
		}
		if code != exitPassed {
			break // the runs after it may be waiting for it
		}
	}
	if f.json {
		if err := p.printJSON(result); err != nil {
			return err
		}
	}
	return exit{code: code}
}
