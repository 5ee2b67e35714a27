package configs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
)

// folderOf has a name that a glob would misread.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "[prod]")
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestInclude(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"jobs/a.yaml": "a", "jobs/b.yaml": "b", "jobs/._a.yaml": "\x00\x05", "jobs/deep/er/c.yaml": "c", "old/d.yml": "d", "old/e.yaml": "e", "sluice.yaml": "root",
	})
	for link, target := range map[string]string{"jobs/.#a.yaml": "lin@host.1", "linked/a.yaml": "../jobs/a.yaml", "teams/one": "../old", "broken/a.yaml": "nowhere"} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, link)), 0o750)
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ include, want, problem string }{
		{"jobs/*.yaml", "ab", ""},
		{"[jobs/b.yaml, ./jobs/*.yaml, '*.yaml', sluice.yaml]", "ba", ""},
		{"jobs/**/*.yaml", "abc", ""},
		{"old/../jobs/[a].yaml", "a", ""},
		{"linked/*.yaml", "a", ""},
		{"teams/*/e.yaml", "e", ""},
		{"[old/*.yaml, old/*.yml]", "ed", ""},
		{"old/*.yaml", "e", "warning: include \"old/*.yaml\" leaves out"},
		{"none/*.yaml", "", "warning: include \"none/*.yaml\" matches no file"},
		{"none.yaml", "", ":1: include \"none.yaml\" matches no file"},
		{"broken/*.yaml", "", ":1: cannot read"},
		{"jobs", "", `write it as "jobs/*.yaml"`},
	} {
		l, got := configs.NewLoader(&configs.Secrets{}), ""
		for _, file := range l.Parse(filepath.Join(dir, "sluice.yaml"), []byte(c.include)).Include() {
			got += file.Text()
		}
		problems := strings.TrimPrefix(fmt.Sprint(l.Err(), l.Warnings()), "<nil> ")
		if got != c.want || !strings.Contains(problems, c.problem) || c.problem == "" && problems != "" {
			t.Errorf("%s: got %q and %q", c.include, got, problems)
		}
	}
}
