package command

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

// reference is the tables of commands and options in the docs, as Markdown.
func reference() string {
	var text strings.Builder
	var flags []*syntax.Flag
	cell := strings.NewReplacer("|", `\|`).Replace
	text.WriteString("| Command | Also | Does | Options | Who may |\n|---|---|---|---|---|\n")
	for _, s := range commands {
		options := s.options()
		if options != "" {
			options = "`" + options + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s | %s |\n",
			cell(s.Synopsis()), strings.Join(s.Aliases, " "), cell(locale.New(s.help).String()), options, locale.New(audiences[s.who]))
		for _, f := range s.Flags {
			if !slices.Contains(flags, f) {
				flags = append(flags, f)
			}
		}
	}
	text.WriteString("\n| Option | Also | Means |\n|---|---|---|\n")
	for _, f := range flags {
		fmt.Fprintf(&text, "| `%s` | `--%s` | %s |\n", f.Usage(), f.Alias, cell(f.Help))
	}
	return text.String()
}

var update = flag.Bool("update", false, "rewrite the command reference in the docs")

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
