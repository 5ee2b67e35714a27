package shell_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var hostile = []string{
	"", "plain", `it's "$(touch made)"; exit 3`, "`touch made` | touch made && $HOME", "${yyyymmdd} $[HH] ${env:HOME} $$ $",
	"a\nEOF\ntouch made\r\n", `\' \\ %s %n *`, "-n", "订单 ；＄（） \u202e", "() { :; }; touch made",
}

// FuzzTextStaysText hands a text to a real shell by each way that data takes.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 4000 || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		dir, a := t.TempDir(), attempt
		t.Setenv("GIVEN", "<"+text+">")
		a.Cause = &jobs.Run{Job: text, Slot: a.Slot, Reason: locale.Verbatim(text)}
		const script = `printf %s "$SLUICE_CAUSE_REASON" > reason; printf %s "$SLUICE_CAUSE_JOB" > job; printf %s "$SECRET" > secret; cat > cause`
		if out := run(t.Context(), t, dir, script, `env: {SECRET: "${env:GIVEN}"}`, a); out.State != jobs.Passed {
			t.Fatalf("got %+v", out)
		}
		var cause jobs.RunJSON
		err := json.Unmarshal([]byte(read(t, dir, "cause")), &cause)
		files, _ := os.ReadDir(dir)
		for way, got := range map[string]string{"reason": read(t, dir, "reason"), "job": read(t, dir, "job"), "JSON": cause.Reason} {
			if got != text || err != nil || len(files) != 4 {
				t.Errorf("the %s is %q, with the files %v (%v)", way, got, files, err)
			}
		}
		if got := read(t, dir, "secret"); got != "<"+text+">" {
			t.Errorf("the secret is %q", got)
		}
	})
}

// FuzzEscapedScriptIsTheShellsOwn holds that a script with its ${ and $[ doubled prints
// what the shell alone would. The text stands where it cannot run.
func FuzzEscapedScriptIsTheShellsOwn(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 4000 || !utf8.ValidString(text) || strings.Contains(text, "\x00") || strings.Contains(text, "$bizdate") || strings.Contains(text, "$cyctime") {
			return
		}
		script := "printf %s '" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		want, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", script).Output()
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		out := run(t.Context(), t, dir, strings.NewReplacer("${", "$${", "$[", "$$[").Replace(script)+" > out", "", attempt)
		if out.State != jobs.Passed || read(t, dir, "out") != string(want) {
			t.Errorf("got %q (%+v), want %q", read(t, dir, "out"), out, want)
		}
	})
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
