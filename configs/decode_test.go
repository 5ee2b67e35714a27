package configs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/configs"
)

type sample struct {
	Name     string            `yaml:"name,required"`
	Count    int               `yaml:"count"`
	Enabled  bool              `yaml:"enabled"`
	Every    time.Duration     `yaml:"every"`
	Until    configs.TimeOfDay `yaml:"until"`
	Size     configs.Size      `yaml:"size"`
	Values   []string          `yaml:"values"`
	Password configs.Secret    `yaml:"password"`
	Base     configs.Node      `yaml:"base"`
}

func decode(text string) (sample, *configs.Secrets, error) {
	var s sample
	secrets := &configs.Secrets{}
	l := configs.NewLoader(secrets)
	l.Parse("a.yaml", []byte(text)).Decode(&s)
	s.Base = configs.Node{}
	return s, secrets, l.Err()
}

func TestFilesAsPeopleSaveThemGiveTheSameValues(t *testing.T) {
	want := sample{Name: "007", Count: 10, Enabled: true, Every: 36 * time.Hour, Until: 6 * 3600, Size: 1536, Values: []string{"no"}}
	clean := "name: '007'\ncount: 10\nenabled: true\nevery: 36h\nuntil: '06:00:00'\nsize: 1536\nvalues: ['no']\n"
	for name, text := range map[string]string{
		"clean":              clean,
		"a byte order mark":  "\ufeff" + clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"document markers":   "---\n" + clean + "---\n",
		"unquoted and loose": "name: 007\ncount: '010'\nenabled: Yes\nevery: 1d12h\nuntil: 6:00\nsize: 1.5 KB\nvalues: no\n",
		"anchors and merges": "base: &b {name: '007', count: 3, enabled: on}\n<<: *b\ncount: 10\nevery: 36h\nuntil: '06:00'\nsize: 1536\nvalues: ['no']\n",
		"JSON":               `{"name": "007", "count": 10, "enabled": true, "every": "36h", "until": "06:00", "size": 1536, "values": ["no"]}`,
	} {
		if got, _, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestEveryErrorComesAtOnceWithItsLine(t *testing.T) {
	_, _, err := decode("cuont: 1\nenabled: maybe\nevery: 30\nvalues: [a, ~]\npassword: ${env:SLUICE_UNSET}\nevery: 1s\nuntil: {a: b}\n")
	want := []string{
		"a.yaml:1: the file needs `name`", `a.yaml:1: unknown key "cuont"; did you mean "count"?`, "a.yaml:2: enabled", "a.yaml:3: every: \"30\" is not a duration",
		"a.yaml:4: values has an empty item", "a.yaml:5: the environment variable SLUICE_UNSET", `a.yaml:6: "every" is already set on line 3`, "a.yaml:7: until must be a single value",
	}
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != len(want) {
		t.Fatalf("got:\n%v", err)
	}
	for i := range want {
		if !strings.HasPrefix(lines[i], want[i]) {
			t.Errorf("got %q, want %q", lines[i], want[i])
		}
	}
}

func TestSyntaxErrorsNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nvalues:\n\t- b\n":      "a.yaml:3: .*spaces, not tabs",
		"name: a\nvalues: \"^\\d+\"\n":   "a.yaml:2: .*single quotes",
		"name: \xc4\xe3\xba\xc3\n":       "UTF-8",
		"name: a\n---\nname: b\n":        "a.yaml:3: a second YAML document",
		"base: &a {<<: *a}\n<<: *a\n":    "merge",
		"name: a\ncount: 1\n  every: 1s": "a.yaml:3: not valid YAML",
	} {
		_, _, err := decode(text)
		for part := range strings.SplitSeq(want, ".*") {
			if !strings.Contains(fmt.Sprint(err), part) {
				t.Errorf("%q: got %v, want %s", text, err, want)
			}
		}
	}
}

func TestSecretsAreFilledInAndNeverPrinted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(path, []byte("\ufeffp@ss${word}$$[\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLUICE_URL", "postgres://dq:hunter%402@db/dw")
	got, secrets, err := decode("name: ${env:SLUICE_URL}\npassword: ${file:" + path + "}\nvalues: ['$${env:HOME}']\ncount: ${env:SLUICE_URL}")
	if string(got.Password) != "p@ss${word}$$[" || got.Values[0] != "${env:HOME}" {
		t.Errorf("got %q and %q", string(got.Password), got.Values)
	}
	printed := fmt.Sprintf("%v %+v %#v ", err, got.Password, got.Password) + secrets.Redact("auth failed for hunter@2 and p@ss${word}$$[")
	if strings.Contains(printed, "hunter") || strings.Contains(printed, "p@ss") || err == nil {
		t.Errorf("a secret shows in %s", printed)
	}
}

func TestVariables(t *testing.T) {
	l := configs.NewLoader(&configs.Secrets{})
	root := l.Parse("a.yaml", []byte("outer: {a: 1, b: '${a}2'}\ninner: {a: 3, loop: '${loop}'}\ntext: '${a}-${b}-$${a}'\nbad: '${c} ${loop}'"))
	scope := root.WithVars(root.Key("outer"), root.Key("inner"))
	if got := scope.Key("text").Text(); got != "3-32-${a}" || l.Err() != nil {
		t.Errorf("got %q, %v", got, l.Err())
	}
	scope.Key("bad").Text()
	if got := fmt.Sprint(l.Err()); !strings.Contains(got, "${c} is not a variable") || !strings.Contains(got, "refers to itself") {
		t.Errorf("got %s", got)
	}
}

func TestNoTextPanicsTheLoader(t *testing.T) {
	pieces := []string{"name", "count", "values", "base", ": ", "\n", "  ", "- ", "[", "]", "{", "}", "&a ", "*a", "<<", "${", "$$", "env:", "'", "1", "~", ",", "中"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		if got, _, err := decode(text); err == nil && got.Name == "" && !strings.Contains(text, "name") {
			t.Fatalf("%q loaded without its required key", text)
		}
	})
}

func TestAPasswordThatYAMLMisreadsIsNotPrinted(t *testing.T) {
	t.Setenv("SLUICE_ODD", `hunter"2\${x}`)
	for text, want := range map[string]string{
		"name: a\npassword: *hunter2":                  "a.yaml:2: not valid YAML: a value that starts with *",
		"{name: a, password: my,hunter2,and}":          "ends a value at a comma",
		"name: a\ncount: ${env:SLUICE_ODD}":            `"[secret]" is not a whole number`,
		"name: a\ncount: hunter2\npassword: hunter2":   `"[secret]" is not a whole number`,
		"name: a\n\n# \xc4\xe3\xba\xc3\n":              "a.yaml:3: not valid YAML",
		"{name: a, password: ${env:SLUICE_ODD}, a: b}": "put quotes around a value that holds ${",
	} {
		if _, _, err := decode(text); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if _, _, err := decode("{name: a, password: hunter2, count: }"); err != nil {
		t.Errorf("an empty value after a password: %v", err)
	}
}

func TestASecretIsReadAsItWasSavedOrWarnedOf(t *testing.T) {
	for _, c := range []struct{ content, value, want, warning string }{
		{"pass\r\n  \r\n\r\n", "${file:s}", "pass", ""},
		{"\xff\xfep\x00a\x00s\x00s\x00\r\x00\n\x00", "${file:s}", "pass", ""}, // PowerShell's >
		{"line 1\nline 2\n", "${file:s}", "line 1\nline 2", ""},
		{"pass \n", "${file:s}", "pass ", "ends with a space"},
		{"\n", "${file:s}", "", "is empty"},
		{"", "${DW_PASSWORD}", "${DW_PASSWORD}", "write ${env:NAME}"},
		{"", "${ENV:DW}", "${ENV:DW}", "write ${env:NAME}"},
		{"", "$${DW_PASSWORD}", "${DW_PASSWORD}", ""},
	} {
		dir := folderOf(t, map[string]string{"s": c.content, "a.yaml": "password: " + c.value})
		l := configs.NewLoader(&configs.Secrets{})
		got, warnings := l.File(filepath.Join(dir, "a.yaml")).Key("password").Text(), l.Warnings().Error()
		if got != c.want || l.Err() != nil || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%+v: got %q, %v, %s", c, got, l.Err(), warnings)
		}
	}
}
