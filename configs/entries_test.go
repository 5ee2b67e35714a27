package configs

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestAFileWithTooManyEntriesIsRefusedBeforeItIsParsed(t *testing.T) {
	const count = 2_100_000
	list := "[" + strings.Repeat("1,", count) + "1]"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Repeat("- 1\n", count))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"a flow list":       list,
		"after a byte mark": "\ufeff" + list,
		"after an anchor":   "a: &x " + list,
		"after a script":    "a: |\n  it's\nb: it's\n  \"odd\nc: " + list,
		"a block list":      "a:\n" + strings.Repeat("- 1\n", count),
		"a mapping":         strings.Repeat("a: 1\r\n", count),
		"many short lists":  strings.Repeat("- [1, 1, 1, 1, 1, 1, 1, 1, 1]\n", count/10),
		"just too long":     strings.Repeat("- a: 1\n", 250_001),
		"documents":         strings.Repeat("---\n", count),
		"a list in UTF-16":  utf16,
	} {
		data := []byte(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		loader := NewLoader(&Secrets{})
		loader.Parse("big.yaml", data)
		runtime.ReadMemStats(&after)
		if got := fmt.Sprint(loader.Err()); !strings.Contains(got, "this file has") {
			t.Fatalf("%s: got %.200s", name, got)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 3*uint64(len(data)) {
			t.Errorf("%s: refusing it took %s", name, Size(allocated))
		}
	}
}

// randomNode returns a document in any of YAML's styles, and how many entries it has.
func randomNode(t *rapid.T, depth int) (*yaml.Node, int) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab ,:-#[]{}'\"\\|>&\n")), 0, 12, -1)
	kind := rapid.SampledFrom([]yaml.Kind{yaml.ScalarNode, yaml.SequenceNode, yaml.MappingNode}).Draw(t, "kind")
	if depth > 0 && (kind == yaml.ScalarNode || depth == 4) {
		styles := []yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "a" + text.Draw(t, "text"), Style: rapid.SampledFrom(styles).Draw(t, "style")}, 0
	}
	node := &yaml.Node{Kind: kind, Style: rapid.SampledFrom([]yaml.Style{0, 0, yaml.FlowStyle}).Draw(t, "style")}
	if kind == yaml.ScalarNode {
		node.Kind = yaml.MappingNode
	}
	entries := rapid.IntRange(1, 3).Draw(t, "entries")
	for i := range entries {
		if node.Kind == yaml.MappingNode {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint("k", i)})
		}
		child, inner := randomNode(t, depth+1)
		node.Content = append(node.Content, child)
		entries += inner
	}
	return node, entries
}

func longestIn(node *yaml.Node) int {
	longest := len(node.Content)
	if node.Kind == yaml.MappingNode {
		longest /= 2
	}
	for _, child := range node.Content {
		longest = max(longest, longestIn(child))
	}
	return longest
}

func TestEntriesAreCountedInEveryStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		node, want := randomNode(t, 0)
		data, err := yaml.Marshal(node)
		if err != nil {
			t.Fatal(err)
		}
		if got := measure(data); got != (extent{want, longestIn(node)}) {
			t.Fatalf("got %+v, want %d entries and at most %d together, in:\n%s", got, want, longestIn(node), data)
		}
	})
}

func TestLoadingStopsAfterVeryManyErrors(t *testing.T) {
	loader := NewLoader(&Secrets{})
	var numbers []int
	loader.Parse("s.yaml", []byte(strings.Repeat("- x\n", 5000))).Decode(&numbers)
	problems, _ := errors.AsType[Problems](loader.Err())
	if last := problems[len(problems)-1]; len(problems) != 1001 || !strings.Contains(last.Message, "stopped after 1000 errors") {
		t.Errorf("got %d problems, the last %q", len(problems), last)
	}
}
