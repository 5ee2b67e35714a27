// Package shell is the `shell` job kind: a script on the service's own machine.
package shell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/kinds/internal/payload"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

const (
	// defaultTimeout is long, because a person has to check a script that was cut short.
	defaultTimeout = 6 * time.Hour
	maxScripts     = 16
	// maxReason keeps SLUICE_CAUSE_REASON well under the size limit of an environment variable.
	maxReason = 4 << 10
)

// Spec is the value of a job's `shell` key.
type Spec struct {
	Run text              `yaml:"run,required"`
	Dir schedule.Template `yaml:"dir"`
	Env map[string]text   `yaml:"env"`
}

type kind struct {
	Spec
	configDir string
	language  locale.Language
	secrets   *configs.Secrets
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	assignment   = regexp.MustCompile(`(?m)(?:^|;)[ \t]*(?:(?:export|local|readonly) +)?([A-Za-z_]\w*)=([^;\n]*)`)
)

// New reads a job's `shell` key.
func New(n configs.Node, env jobs.Env) jobs.Kind {
	k := &kind{configDir: n.Path("."), language: env.Language, secrets: env.Secrets}
	if !n.Decode(&k.Spec) {
		return nil
	}
	if strings.TrimSpace(k.Run.template.String()) == "" {
		n.Key("run").Errorf("`run` is empty; give it a command")
	}
	for _, pair := range n.Key("env").Pairs() {
		if !variableName.MatchString(pair.Name) {
			pair.Key.Errorf("%q cannot name an environment variable; use letters, digits and _", pair.Name)
		}
		n.ConcealByName(pair.Name, k.Env[pair.Name].value(time.Time{}))
	}
	refuseShadowed(n.Key("run"), k.Run.template.String())
	if _, err := k.Run.script(time.Time{}); err != nil {
		n.Key("run").Errorf("a secret in `run` %v; pass it as env: {NAME: \"${env:NAME}\"}, and have the script read the variable NAME", err)
	}
	return k
}

// refuseShadowed finds a script's own variables that are spelled like a date parameter,
// such as bizdate or DD. They would silently get Sluice's value and not the script's.
func refuseShadowed(n configs.Node, script string) {
	for _, m := range assignment.FindAllStringSubmatch(script, -1) {
		name, value := m[1], m[2]
		for _, use := range []string{"${" + name + "}", "$" + name} {
			parameter, err := schedule.ParseTemplate(use)
			if err != nil || parameter.Render(time.Time{}) == use || strings.Contains(value, name) {
				continue
			}
			if regexp.MustCompile(`(^|[^$])` + regexp.QuoteMeta(strings.TrimSuffix(use, "}")) + `\b`).MatchString(script) {
				n.Errorf("the script sets %s, but %s is a date that Sluice fills in before the script runs; rename the variable, or remove the line that sets it", name, use)
			}
		}
	}
}

func (k *kind) Traits() jobs.Traits {
	return jobs.Traits{Pool: "(shell)", Limit: maxScripts, Effects: true, StepTimeout: defaultTimeout}
}

func (k *kind) Plan(a jobs.Attempt) (jobs.Plan, error) {
	plan := jobs.Plan{{Label: locale.New("plan:script", "folder", k.dir(a)), Text: k.secrets.Redact(k.Run.shown(a.Slot))}}
	// Show only the names, because a value may be a password that was written in the config.
	if len(k.Env) > 0 {
		plan = append(plan, jobs.PlanItem{Label: locale.New("plan:env"), Text: strings.Join(slices.Sorted(maps.Keys(k.Env)), ", ")})
	}
	return plan, nil
}

func (k *kind) dir(a jobs.Attempt) string {
	dir := k.Dir.Render(a.Slot)
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(k.configDir, dir)
}

func (k *kind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	// The script goes in a private file, because any user can read a command line.
	private, err := os.MkdirTemp("", "sluice-shell-")
	if err != nil {
		return jobs.Outcome{}, err
	}
	defer os.RemoveAll(private)
	cmd, err := k.command(a, private)
	if err != nil {
		return jobs.Outcome{}, err
	}
	var out output
	cmd.Stdout, cmd.Stderr = &out, &out
	err = run(ctx, cmd, private)
	return verdict(ctx, err, out.lines(k.secrets.Redact)), nil
}

func verdict(ctx context.Context, err error, lines []locale.Text) jobs.Outcome {
	out := jobs.Outcome{State: jobs.Failed, Log: lines}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		out.State = jobs.Passed
		return out
	case ctx.Err() != nil:
		out.State = jobs.Interrupted
		out.Reason = locale.New("action:script_stopped")
	case exited && exit.Exited():
		out.Reason = locale.New("action:script_exit", "status", exit.ExitCode())
		out.Fault = jobs.Faultf("exit %d", exit.ExitCode())
	case exited:
		// It was killed from outside, for example when memory ran out, at an unknown point in its
		// work.
		out.State = jobs.Interrupted
		out.Reason = locale.New("action:script_killed", "signal", err)
		out.Fault = jobs.Faultf("%v", exit.ProcessState) // names the signal
	default:
		out.Reason = locale.New("action:script_not_started", "error", err)
		out.Fault = jobs.FaultOf(err)
	}
	out.Reason = locale.Join(locale.Lines, out.Reason, locale.Verbatim(lastLines(lines)))
	return out
}

func (k *kind) command(a jobs.Attempt, private string) (*exec.Cmd, error) {
	if info, err := os.Stat(k.dir(a)); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; create it, or correct `dir`", k.dir(a))
	}
	program, source, err := k.program(a)
	if err != nil {
		return nil, err
	}
	script := filepath.Join(private, "run")
	if err := os.WriteFile(script, []byte(source), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(program[0], append(program[1:], script)...)
	cmd.Dir = k.dir(a)
	cmd.Env = k.environment(slices.DeleteFunc(cmd.Environ(), k.withheld), a)
	if cause := payload.Cause(a, k.language); cause != nil {
		file := filepath.Join(private, "cause.json")
		cmd.Stdin = bytes.NewReader(cause)
		cmd.Env = append(cmd.Env, "SLUICE_CAUSE_FILE="+file)
		return cmd, os.WriteFile(file, cause, 0o600)
	}
	return cmd, nil
}

// program returns the interpreter of an attempt, and the script for it.
func (k *kind) program(a jobs.Attempt) (interpreter, string, error) {
	source, err := k.Run.script(a.Slot)
	if err != nil {
		return nil, "", fmt.Errorf("a secret in `run` %w", err)
	}
	program := interpreterOf(source)
	if !program.isShell() {
		return program, source, nil
	}
	program, err = program.withPipefail()
	return program, strict(source), err
}

// withheld reports whether one of the service's variables must not reach a script. That is so for a
// secret under any name, and for a variable that the script would mistake for its cause.
func (k *kind) withheld(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	return name == "SLUICE_TOKEN" || strings.HasPrefix(name, "SLUICE_CAUSE_") ||
		k.secrets.IsVariable(name) || k.secrets.Redact(value) == configs.Redacted
}

func (k *kind) environment(env []string, a jobs.Attempt) []string {
	for _, fact := range payload.Facts(a) {
		env = append(env, "SLUICE_"+fact.Name+"="+fact.Value)
	}
	if a.Cause != nil {
		reason := strings.ReplaceAll(a.Cause.Reason.In(k.language), "\x00", "")
		env = append(env, "SLUICE_CAUSE_REASON="+clip(reason, maxReason))
	}
	for name, value := range k.Env {
		env = append(env, name+"="+value.value(a.Slot))
	}
	for _, s := range k.Run.secrets {
		env = append(env, s.variable+"="+s.value)
	}
	return env
}

// Requirements implements doctor.Requirer.
func (k *kind) Requirements(a jobs.Attempt) []doctor.Requirement {
	if k.Dir.IsZero() {
		return nil
	}
	return []doctor.Requirement{{
		What: "the job's folder", Remedy: "make it, or correct `dir`", Later: k.Dir.Render(a.Slot) != k.Dir.String(),
		Try: func(context.Context, *doctor.Prober) error {
			_, err := os.Stat(k.dir(a))
			return err
		},
	}}
}
