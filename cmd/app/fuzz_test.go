package app

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// planted needs escapes wherever it is quoted, and what is searched for has none.
const (
	planted     = `Zq7"\ ${x}/plantedMark9`
	plantedMark = "plantedmark9"
)

// loadText loads a config in a folder of its own, and holds its errors to what is promised of them.
func loadText(t rapid.TB, dir, text string) (problems []configs.Problem) {
	t.Helper()
	path := filepath.Join(dir, "sluice.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := Load(Env{Path: path, Clock: jobs.SystemClock{}, Secrets: &configs.Secrets{}, Log: slog.New(slog.DiscardHandler)}, Whole)
	var listed bool
	if problems, listed = errors.AsType[configs.Problems](err); err == nil {
		problems = config.Warnings
		config.Close()
	} else if !listed {
		t.Fatalf("an error without a place: %v", err)
	}
	for _, p := range problems {
		if p.File == "" || p.Line < 1 || p.Message == "" || strings.Contains(p.Message, "\n") || strings.Contains(p.Message, "%!") && !strings.Contains(text, "%") {
			t.Fatalf("%q is not one line with a file and a line number, of:\n%s", p, text)
		}
		if strings.Contains(strings.ToLower(p.Message), plantedMark) && !strings.Contains(strings.ToLower(text), plantedMark) {
			t.Errorf("the secret shows in %q", p)
		}
	}
	return problems
}

// examples returns the docs' configs, whose secrets and files are then in the folder.
func examples(t testing.TB, dir string) (all []string) {
	t.Helper()
	t.Setenv("PLANTED", planted)
	paths, _ := filepath.Glob("../../docs/*.md")
	for _, path := range paths {
		page, _ := os.ReadFile(path)
		for _, m := range yamlBlock.FindAllStringSubmatch(string(page), -1) {
			all = append(all, complete(t, m[1]))
			provide(t, dir, all[len(all)-1])
		}
	}
	if len(all) < 20 {
		t.Fatalf("found only %d examples", len(all))
	}
	return all
}

// elsewhere matches what might have the loader read outside the test's folder.
var elsewhere = regexp.MustCompile(`\.\.|(include|file|_hosts|manifest|dir)\W*/|\\[xuU/]`)

func FuzzLoad(f *testing.F) {
	dir := f.TempDir()
	for _, text := range examples(f, dir) {
		f.Add(text)
	}
	f.Add("x-a: &a {k: '${env:PLANTED}'}\nvars: {<<: *a, v: '${k}'}\ninclude: [sluice.yaml, '*.yaml']\njobs: {'j${v}': {for_each: [*a], shell: {run: '${v}'}}}")
	f.Fuzz(func(t *testing.T, text string) {
		if !elsewhere.MatchString(text) {
			loadText(t, dir, text)
		}
	})
}

// nodesOf lists a tree's keys and values.
func nodesOf(n *yaml.Node) (all []*yaml.Node) {
	for _, child := range n.Content {
		all = append(append(all, child), nodesOf(child)...)
	}
	return all
}

func parsed(t rapid.TB, text string) *yaml.Node {
	var n yaml.Node
	if err := yaml.Unmarshal([]byte(text), &n); err != nil {
		t.Fatal(err)
	}
	return &n
}

func TestASecretInAnyPlaceOfAnyExampleShowsInNoError(t *testing.T) {
	dir, tried := t.TempDir(), map[string]bool{}
	for _, text := range examples(t, dir) {
		tree := parsed(t, text)
		all := nodesOf(tree)
		for i, n := range all[1:] {
			if place := all[i].Value + ": " + n.Value; n.Kind == yaml.ScalarNode && !tried[place] {
				tried[place] = true
				before := *n
				n.SetString("${env:PLANTED}")
				changed, _ := yaml.Marshal(tree)
				*n = before
				loadText(t, dir, string(changed))
			}
		}
	}
}

// Changing the tree reaches each package's own checks, which changing bytes seldom does.
func TestNoValueInTheWrongPlaceBreaksTheLoader(t *testing.T) {
	dir := t.TempDir()
	texts := examples(t, dir)
	odd := nodesOf(parsed(t, `[~, "", " ", 0, -1, 1e999, 99999999999999999999, 0s, 99999w, 100%, [], {}, [~], [[]], {a: ~}, "a\nb", "${", "$[", "${a}", "{{", "{{.X}}", "*", ":", "://", "${env:PLANTED}"]`))
	rapid.Check(t, func(t *rapid.T) {
		tree := parsed(t, rapid.SampledFrom(texts).Draw(t, "example"))
		donors := nodesOf(parsed(t, rapid.SampledFrom(texts).Draw(t, "donor")))
		for range rapid.IntRange(1, 6).Draw(t, "changes") {
			all, from := nodesOf(tree), rapid.SampledFrom([][]*yaml.Node{odd, donors}).Draw(t, "from")
			if i := int(rapid.Uint16().Draw(t, "place")) * 7919 % len(all); !slices.Contains(odd, all[i]) && !slices.Contains(donors, all[i]) {
				*all[i] = *from[rapid.IntRange(0, len(from)-1).Draw(t, "value")]
			}
		}
		if text, err := yaml.Marshal(tree); err == nil {
			loadText(t, dir, string(text))
		}
	})
}

func TestWhatMultipliesIsRefusedWithOneError(t *testing.T) {
	listOf := func(format string, count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	ladder := func(leaf string) (vars string) {
		for i := range 7 {
			vars += fmt.Sprintf("v%d: '%s', ", i, strings.Repeat(fmt.Sprintf("${v%d}", i+1), 30))
		}
		return "vars: {" + vars + "v7: '" + leaf + "'}\njobs: {j: {shell: {run: 'a${v0}'}}}"
	}
	sets := "sources: {dw: {url: 'sqlite:a.db'}}\nx-s: &s " + listOf("{n: %d}", 20_000)
	for name, c := range map[string]struct{ text, want string }{
		"a variable of itself": {"vars: {a: '" + strings.Repeat("${a}", 30) + "'}\njobs: {j: {shell: {run: '${a}'}}}", "refers to itself"},
		"variables of nothing": {ladder(""), "grow past 4 MB"},
		"variables of text":    {ladder(strings.Repeat("x", 1000)), "grow past 4 MB"},
		"sets times rules":     {sets + "\njobs: {j: {for_each: *s, check: {source: dw, tables: [{table: t, rules: " + listOf("{not_null: c%d}", 1000) + "}]}}}", "expand the jobs"},
		"jobs times defaults":  {"defaults: {reads: " + listOf("t%d", 10_000) + "}\njobs: {" + strings.Trim(listOf("j%d: {digest: }", 2000), "[]") + "}", "expand the jobs"},
		"sets times text":      {sets + "\njobs: {j: {for_each: *s, description: " + strings.Repeat("x", 1<<20) + ", digest: }}", "1 GB of text"},
		"nesting":              {"x-a: " + strings.Repeat("{a: ", 20_000), "nest less"},
	} {
		problems := loadText(t, t.TempDir(), c.text)
		if len(problems) > 2 || !strings.Contains(fmt.Sprint(problems), c.want) {
			t.Errorf("%s: got %.500v", name, problems)
		}
	}
}

func TestAnIncludedFileIncludesNoOther(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.yaml"), []byte("include: [sluice.yaml, a.yaml]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := loadText(t, dir, "include: [a.yaml, sluice.yaml]"); len(got) != 1 || !strings.Contains(fmt.Sprint(got), `a.yaml:1: unknown key "include"`) {
		t.Errorf("got %v", got)
	}
}
