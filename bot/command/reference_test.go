package command

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/locale"
)

const path = "../../docs/commands.md"

// reference is the table of commands in the docs, as Markdown.
func reference() string {
	var text strings.Builder
	cell := strings.NewReplacer("|", `\|`).Replace
	text.WriteString("| Command | Also | Does | Options | Who may |\n|---|---|---|---|---|\n")
	for _, s := range commands {
		options := s.options()
		if options != "" {
			options = "`" + options + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s | %s | %s |\n",
			cell(s.Usage), strings.Join(s.Aliases, " "), cell(locale.New(s.help).String()), options, locale.New(audiences[s.who]))
	}
	return text.String()
}

func TestTheDocsExplainEveryOption(t *testing.T) {
	docs, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range commands {
		for _, f := range s.Flags {
			if row := fmt.Sprintf("\n| `%s` | `--%s` | ", f.With(f.Value), f.Alias); !strings.Contains(string(docs), row) {
				t.Errorf("%s has no row that begins with %q", path, row)
			}
		}
	}
}

var update = flag.Bool("update", false, "rewrite the command reference in the docs")

func TestTheReferenceInTheDocsIsTheTable(t *testing.T) {
	const begin, end = "<!-- generated: go test ./bot/command -update -->\n", "<!-- end -->"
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
