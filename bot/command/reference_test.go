package command

import (
	goflag "flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// reference is the tables of commands and options in the docs, as Markdown.
func reference() string {
	var text strings.Builder
	var flags []*flag
	cell := strings.NewReplacer("|", `\|`).Replace
	text.WriteString("| Command | Also | Does | Options | Who may |\n|---|---|---|---|---|\n")
	for _, s := range table() {
		options := s.options()
		if options != "" {
			options = "`" + options + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s | %s |\n",
			cell(strings.TrimSpace(s.name+" "+s.usage)), strings.Join(s.aliases, " "), cell(s.help.String()), options, s.audience())
		for _, f := range s.flags {
			if !slices.Contains(flags, f) {
				flags = append(flags, f)
			}
		}
	}
	text.WriteString("\n| Option | Also | Means |\n|---|---|---|\n")
	for _, f := range flags {
		fmt.Fprintf(&text, "| `%s` | `--%s` | %s |\n", f.usage(), f.alias, cell(f.help))
	}
	return text.String()
}

var update = goflag.Bool("update", false, "rewrite the command reference in the docs")

func TestTheReferenceInTheDocsIsTheTable(t *testing.T) {
	const path, begin, end = "../../docs/commands.md", "<!-- generated: go test ./bot/command -update -->\n", "<!-- end -->"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, rest, _ := strings.Cut(string(data), begin)
	_, tail, _ := strings.Cut(rest, end)
	want := head + begin + reference() + end + tail
	if *update {
		err = os.WriteFile(path, []byte(want), 0o600)
	} else if string(data) != want {
		t.Errorf("%s is out of date; run go test ./bot/command -update", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}
