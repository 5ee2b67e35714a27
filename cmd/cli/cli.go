// Package cli is Sluice's command line.
package cli

import (
	"cmp"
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

// exit ends the program with a code, and says err if there is one. Any other error
// is bad usage or config.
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

// program is what every command shares.
type program struct {
	app.Env
	out       *output
	errOut    io.Writer
	windsDown atomic.Bool
}

// Main runs the program on os.Args and returns its exit code.
func Main(clock jobs.Clock) int {
	secrets := &configs.Secrets{}
	p := &program{Env: app.Env{Clock: clock, Secrets: secrets, Log: app.NewLog(os.Stderr, slog.LevelInfo, secrets)}, out: &output{Writer: os.Stdout}, errOut: os.Stderr}
	root := p.root()
	root.SetArgs(tidy(root, os.Args[1:]))
	code := p.report(p.execute(root))
	if err := p.out.err.Load(); err != nil {
		return p.report(failed(*err))
	}
	return code
}

func (p *program) root() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "sluice",
		Short: "Hold data back until it is right, and run that gate from your group chat",
		Long: "Sluice waits for marker files, checks tables, posts the verdict to Slack or WeCom with the bad\n" +
			"rows attached, and keeps downstream jobs waiting until someone reruns or approves.\n\n" +
			"Exit codes: 0 passed, 1 not passed, 2 failed or interrupted, 3 bad usage or config.",
		Example: "  sluice demo\n  sluice init 'postgres://dq:password@db/dw' 'WEBHOOK' --check ods.orders\n  sluice serve\n  source <(sluice completion bash)",
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	})
	root.SetOut(p.out)
	root.PersistentFlags().StringVarP(&p.Path, "config", "c", "sluice.yaml", "the config `FILE`")
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(p.init(), p.suggest(), p.doctor(), p.schema(), p.importers())
	root.AddCommand(p.demo(), p.serve(), p.run(), p.do(), p.validate(), p.plan(), p.replay(), p.backup(), p.restore(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0), Example: "  sluice version",
		Run: func(*cobra.Command, []string) { fmt.Fprintln(p.out, "sluice", version()) },
	})
	adoptBuiltIns(root)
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
			return nil, fmt.Errorf("%s: cannot read the config, as there is no such file; for %s, write -c %[2]s", p.Path, other)
		}
		return nil, fmt.Errorf("%s: cannot read the config, as there is no such file; name it with -c FILE, or write one with `sluice init`", p.Path)
	}
	config, err := app.Load(p.Env, part)
	if err == nil && len(config.Warnings) > 0 {
		fmt.Fprintln(p.errOut, config.Warnings)
	}
	return config, err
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
