package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/shell"
	"github.com/sluicebot/sluice/jobs/locale"
)

var attempt = jobs.Attempt{Job: "load", Run: 7, Number: 2, Slot: time.Date(2027, 1, 2, 1, 0, 0, 0, time.FixedZone("", 8*3600))}

func build(dir, script, keys string) (jobs.Kind, error) {
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	n := loader.Parse(filepath.Join(dir, "sluice.yaml"), fmt.Appendf(nil, "{run: %q, %s}", script, keys))
	return shell.New(n.WithVars(), jobs.Env{Secrets: secrets}), loader.Err()
}

func run(ctx context.Context, t *testing.T, dir, script, keys string, a jobs.Attempt) jobs.Outcome {
	kind, err := build(dir, script, keys)
	if err != nil {
		t.Error(err)
		return jobs.Outcome{}
	}
	out, err := kind.Step(ctx, a)
	if err != nil {
		return jobs.Outcome{State: jobs.Failed, Reason: locale.Verbatim(err.Error())}
	}
	return out
}

func TestVerdictsAndOutput(t *testing.T) {
	t.Setenv("DW_PASSWORD", "hunter2!")
	t.Setenv("PGPASSWORD", "hunter2!")
	t.Setenv("SLUICE_TOKEN", "admin")
	t.Setenv("PLAIN", "kept")
	for _, c := range []struct {
		name, script, keys string
		state              jobs.State
		log, reason        string
	}{
		{"dates", "echo ${yyyymmdd} $[HH] $SLUICE_BIZDATE $SLUICE_DATE $SLUICE_SLOT $D", `env: {D: "${yyyy}"}`, jobs.Passed,
			"20270101 01 2027-01-01 2027-01-02 2027-01-02T01:00:00+08:00 2027", ""},
		{"the shell's own dollars", `set -- a; echo $1 $PLAIN $${PLAIN}x $${NONE:-d} $((1+1)) $(echo b)`, "", jobs.Passed, "a kept keptx d 2 b", ""},
		{"no secret but those named", `echo "[$DW_PASSWORD$PGPASSWORD$SLUICE_TOKEN]" $${#P} $P`, `env: {P: "${env:DW_PASSWORD}"}`, jobs.Passed, "[] 8 [secret]", ""},
		{"last lines in the reason", "seq 30; echo oh no >&2; exit 3", "", jobs.Failed, "", "exit status 3\n22\n23\n24\n25\n26\n27\n28\n29\n30\noh no"},
		{"a failure half way", "false\necho went on", "", jobs.Failed, "", "exit status 1"},
		{"an interpreter of its own", "#!/bin/cat\na | b", "", jobs.Passed, "#!/bin/cat\na | b", ""},
		{"echo -n", "echo -n a; echo b", "", jobs.Passed, "ab", ""},
		{"killed from outside", "kill -9 $$", "", jobs.Interrupted, "", "signal: killed"},
		{"personal data and colours", `printf '\033[31m13812345678\033[0m \377\r\n'`, "", jobs.Passed, "138****5678 \ufffd", ""},
		{"no such folder", "true", "dir: nowhere", jobs.Failed, "", "correct `dir`"},
		{"no such interpreter", "#!/nowhere\n", "", jobs.Failed, "", "could not start"},
	} {
		out := run(t.Context(), t, t.TempDir(), c.script, c.keys, attempt)
		if out.State != c.state || c.log != "" && locale.Join(locale.Lines, out.Log...).String() != c.log || !strings.Contains(out.Reason.String(), c.reason) {
			t.Errorf("%s: got %s, reason %q, log %q", c.name, out.State, out.Reason, out.Log)
		}
	}
}

func TestOutputIsCappedWithoutCuttingASecretOpen(t *testing.T) {
	t.Setenv("KEY", "QZQZQZQZQZQZQZQZQZQZQZQZQZQZQZJ")
	for _, script := range []string{`yes "$K" | head -n 100000; echo end`, `yes "$K" | head -n 100000 | tr -d '\n'; echo end`} {
		out := run(t.Context(), t, t.TempDir(), script, `env: {K: "${env:KEY}"}`, attempt)
		log := locale.Join(locale.Lines, out.Log...).String()
		if len(log) > 70_000 || !strings.Contains(out.Log[0].String(), "only the end of 3") || !strings.HasSuffix(log, "end") || strings.Contains(log, "J") {
			t.Errorf("%d bytes, from %.200q", len(log), log)
		}
	}
}

func TestCauseIsData(t *testing.T) {
	dir, a := t.TempDir(), attempt
	reason := `it's "$(touch made)"; ${yyyymmdd}` + " `touch made`"
	a.Cause = &jobs.Run{ID: 5, Job: "订单", State: jobs.NotPassed, Slot: a.Slot, Reason: locale.Verbatim(reason), Rules: []jobs.RuleResult{{Name: locale.Verbatim("r"), Bad: 7}}}
	out := run(t.Context(), t, dir, `cat > in.json; cmp in.json "$SLUICE_CAUSE_FILE"; echo "$SLUICE_CAUSE_JOB $SLUICE_CAUSE_STATE $SLUICE_CAUSE_REASON"`, "", a)
	if out.State != jobs.Passed || out.Log[0].String() != "订单 not_passed "+reason {
		t.Fatalf("got %+v", out)
	}
	var cause jobs.RunJSON
	data, _ := os.ReadFile(filepath.Join(dir, "in.json"))
	if err := json.Unmarshal(data, &cause); err != nil || cause.Reason != reason || cause.Rules[0].Bad != 7 {
		t.Errorf("got %s, %v", data, err)
	}
	if _, err := os.Stat(filepath.Join(dir, "made")); err == nil {
		t.Error("the reason was run")
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func awaitGone(t *testing.T, pidFile string) {
	t.Helper()
	pid, _ := os.ReadFile(pidFile)
	if _, err := strconv.Atoi(strings.TrimSpace(string(pid))); err != nil {
		t.Fatal(err)
	}
	await(t, pidFile+" to end", func() bool {
		stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestCancelLeavesNoChild(t *testing.T) {
	for name, first := range map[string]string{"polite": `trap 'echo cleaned; exit 0' TERM`, "deaf": `trap '' TERM`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan jobs.Outcome)
			go func() {
				ended <- run(ctx, t, dir, first+`
					sleep 600 & echo $! > child
					setsid sh -c 'echo $$ > runaway; touch ready; exec sleep 600' &
					wait`, "", attempt)
			}()
			await(t, "the script", func() bool { _, err := os.Stat(filepath.Join(dir, "ready")); return err == nil })
			cancel()
			if out := <-ended; out.State != jobs.Interrupted || name == "polite" && !strings.HasSuffix(out.Reason.String(), "cleaned") {
				t.Errorf("got %+v", out)
			}
			awaitGone(t, filepath.Join(dir, "child"))
			awaitGone(t, filepath.Join(dir, "runaway"))
		})
	}
}

func TestBackgroundChildEndsWithTheScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if out := run(t.Context(), t, dir, "sleep 600 & echo $! > child", "", attempt); out.State != jobs.Passed {
		t.Errorf("got %+v", out)
	}
	awaitGone(t, filepath.Join(dir, "child"))
}

func TestConfig(t *testing.T) {
	for script, want := range map[string]string{
		"echo ${HOME}":                        "write $${HOME}",
		"echo ${1:-x}":                        "write $${1:-x}",
		"bizdate=$1\nload $bizdate":           "rename the variable",
		"export DD=$(date +%d); echo ${DD}":   "rename the variable",
		" ":                                   "empty",
		"bizdate=${bizdate}; echo $bizdate":   "",
		"DD=1; echo $DD $${DD}":               "",
		"dt=${yyyymmdd}; echo $dt $bizdate_x": "",
	} {
		if _, err := build(".", script, ""); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", script, err, want)
		}
	}
	if _, err := build(".", "true", `env: {"A=B": c}`); err == nil {
		t.Error("a bad name was accepted")
	}
}
