// Package cli is Sluice's command line.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// The exit codes.
const (
	exitPassed    = 0
	exitNotPassed = 1
	exitFailed    = 2
	exitUsage     = 3
)

// exit is an error that ends the program with a code, and prints err unless it is nil. Any other
// error means bad usage or config.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }
func (e exit) Unwrap() error { return e.err }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitFailed, err}
}

func exitOf(state jobs.State) int {
	switch state {
	case jobs.Passed:
		return exitPassed
	case jobs.NotPassed:
		return exitNotPassed
	default:
		return exitFailed
	}
}

// program is what all commands share. A command with flags or state of its own embeds it.
type program struct {
	app.Env
	out          *output
	errOut       io.Writer
	needsCleanup atomic.Bool
}

// Main runs the program on os.Args and returns its exit code.
func Main(clock jobs.Clock) int {
	secrets := &configs.Secrets{}
	p := &program{Env: app.Env{Clock: clock, Secrets: secrets, Log: app.NewLog(os.Stderr, slog.LevelInfo, secrets)}, out: &output{Writer: os.Stdout}, errOut: os.Stderr}
	root := newRootCommand(p)
	root.SetArgs(normalizeArgs(root, os.Args[1:]))
	code := p.report(p.execute(root))
	if err := p.out.err.Load(); err != nil {
		return p.report(failed(*err))
	}
	return code
}

var commands = []func(*program) *cobra.Command{
	newBackupCommand, newDemoCommand, newDoCommand, newDoctorCommand, newImportCommand, newInitCommand, newPlanCommand,
	newReplayCommand, newRestoreCommand, newRunCommand, newSchemaCommand, newServeCommand, newSuggestCommand, newValidateCommand,
}

func newRootCommand(p *program) *cobra.Command {
	root := group(&cobra.Command{
		Use:   "sluice",
		Short: "Block bad data before it reaches downstream jobs, and handle it from your group chat",
		Long: "Sluice waits for marker files, checks tables, posts the result to Slack or WeCom with the bad\n" +
			"rows attached, and keeps downstream jobs waiting until someone reruns or approves.\n\n" +
			"Exit codes: 0 passed, 1 not passed, 2 failed or interrupted, 3 bad usage or config.",
		Example: "  sluice demo\n  sluice init 'postgres://dq:password@db/dw' 'WEBHOOK' --check ods.orders\n  sluice serve\n  source <(sluice completion bash)",
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	})
	root.SetOut(p.out)
	root.PersistentFlags().StringVarP(&p.Path, "config", "c", "sluice.yaml", "the config `FILE`")
	root.SetFlagErrorFunc(flagError)
	for _, newCommand := range commands {
		root.AddCommand(newCommand(p))
	}
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: argCount(0, 0), Example: "  sluice version",
		Run: func(*cobra.Command, []string) { fmt.Fprintln(p.out, "sluice", version()) },
	})
	fixBuiltInExitCodes(root)
	return root
}

func (p *program) report(err error) int {
	if err == nil {
		return exitPassed
	}
	e, ok := errors.AsType[exit](err)
	if !ok {
		e = exit{exitUsage, err}
	}
	if problems, ok := errors.AsType[configs.Problems](e.err); ok {
		fmt.Fprintln(p.errOut, problems)
	} else if e.err != nil {
		fmt.Fprintln(p.errOut, "sluice:", p.Secrets.Redact(e.err.Error()))
	}
	return e.code
}

// load reads the config and prints its warnings.
func (p *program) load(part app.Part) (*app.Config, error) {
	if !exists(p.Path) {
		if other := strings.TrimSuffix(p.Path, filepath.Ext(p.Path)) + ".yml"; exists(other) {
			return nil, fmt.Errorf("%s: cannot read the config because there is no such file; to use %s, write -c %[2]s", p.Path, other)
		}
		return nil, fmt.Errorf("%s: cannot read the config because there is no such file; name it with -c FILE, or create one with `sluice init`", p.Path)
	}
	config, err := app.Load(p.Env, part)
	if err == nil && len(config.Warnings) > 0 {
		fmt.Fprintln(p.errOut, config.Warnings)
	}
	return config, err
}

// withConfig returns a command's RunE. It loads a part of the config, passes it to run, and closes
// it afterwards.
func (p *program) withConfig(part app.Part, run func(context.Context, *app.Config, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		config, err := p.load(part)
		if err != nil {
			return err
		}
		defer config.Close()
		return run(cmd.Context(), config, args)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (p *program) printJSON(value any) error {
	encoder := json.NewEncoder(p.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return failed(encoder.Encode(value))
}

// release is set by the linker for a release archive.
var release string

func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(release, module, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
