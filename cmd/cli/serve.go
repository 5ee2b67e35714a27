package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/cmd/demo"
)

func newServeCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the service", Args: argCount(0, 0),
		Long:    "Run the service. SIGHUP reloads the config; SIGTERM or Ctrl-C stops it.",
		Example: "  sluice serve\n  sluice serve -c /etc/sluice/sluice.yaml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Catch SIGHUP before anything else, because by default it ends the process.
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			config, err := p.load(app.Whole)
			if err != nil {
				return err
			}
			p.finishOnSignal()
			// Memory peaks while a large config is being stored, so collect garbage sooner until that is done.
			usual := debug.SetGCPercent(70)
			service, err := app.Open(p.Env, config)
			debug.SetGCPercent(usual)
			if err != nil {
				return failed(err)
			}
			return failed(service.Run(cmd.Context(), reload))
		},
	}
}

func newValidateCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use: "validate", Short: "Report every error in the config, without connecting to anything", Args: argCount(0, 0),
		Example: "  sluice validate\n  sluice validate -c /etc/sluice/sluice.yaml",
		RunE: p.withConfig(app.Whole, func(_ context.Context, config *app.Config, _ []string) error {
			fmt.Fprintf(p.out, "%s is valid: %s, %s\n", p.Path,
				english.Plural(len(config.Graph.Jobs()), "job", ""), english.Plural(len(config.Routes.Names()), "channel", ""))
			return nil
		}),
	}
}

func newDemoCommand(p *program) *cobra.Command {
	options := demo.Options{In: os.Stdin, Out: p.out}
	cmd := &cobra.Command{
		Use: "demo", Short: "Play one night's pipeline on a sample warehouse", Args: argCount(0, 0),
		Long: "Build a sample SQLite warehouse and config, run the real service on them, and play one night:\n" +
			"a marker file arrives, the check finds bad rows, and you are on call.",
		Example: "  sluice demo\n  sluice demo --once",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p.finishOnSignal()
			return failed(demo.Play(cmd.Context(), p.Env, options))
		},
	}
	cmd.Flags().BoolVar(&options.Once, "once", false, "play the whole demo without waiting for your commands, and exit")
	cmd.Flags().StringVar(&options.Dir, "dir", "", "keep the demo's files in the folder `D` (default: a temporary one)")
	return cmd
}

func newSchemaCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema, for editors", Args: argCount(0, 0),
		Long: "Print the JSON Schema of the config and of the files it includes. An editor with the YAML\n" +
			"language server completes and checks keys once a file starts with this line:\n\n" +
			"  # yaml-language-server: $schema=sluice.schema.json",
		Example: "  sluice schema > sluice.schema.json",
		RunE:    func(*cobra.Command, []string) error { return p.printJSON(app.Schema()) },
	}
}
