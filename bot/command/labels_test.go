package command

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

var languages = []locale.Language{locale.English, locale.Chinese}

// sourceMatches returns the first group of each match of a pattern in the product's Go files.
func sourceMatches(t *testing.T, pattern string) (found []string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	for _, folder := range []string{"../../adapters", "../../bot", "../../cmd"} {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range expression.FindAllSubmatch(source, -1) {
				found = append(found, string(match[1]))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in the source matches %s", pattern)
	}
	return found
}

func TestTypingALabelWithItsTargetDoesWhatTheButtonDoes(t *testing.T) {
	buttons := []chat.Button{
		chat.NewButton(chat.Rerun, chat.Target{}, chat.AllFailed),
		chat.NewButton(chat.Rerun, chat.OnSource.Named("dw")),
		chat.NewButton(chat.Rerun, chat.OnMessage.Named("M4")),
		chat.NewButton(chat.Ack, chat.OnSource.Named("dw")),
		chat.NewButton(chat.Ack, chat.OnMessage.Named("M4")),
		chat.NewButton(chat.Approve, chat.Target{Kind: chat.OnAttempt, Name: "orders", Slot: "2027-01-02", Attempt: 2}, chat.ToStart),
	}
	for _, verb := range sourceMatches(t, `\bVerb = "(\w+)"`) {
		buttons = append(buttons, chat.NewButton(chat.Verb(verb), chat.OnJob.Named("orders")))
	}
	for _, b := range buttons {
		want, err := parse(b.Command())
		if err != nil {
			t.Errorf("%q: %v", b.Command(), err)
			continue
		}
		target := strings.TrimSuffix(strings.TrimPrefix(b.Command(), string(b.Verb)), " --failed")
		for _, l := range languages {
			typed := b.Label().In(l) + target
			got, err := parse(typed)
			if err != nil {
				t.Errorf("%q: %v", typed, err)
				continue
			}
			if got.Has(sourceFlag) || got.Has(messageFlag) {
				delete(got.Given, failedFlag) // these two flags select the runs by themselves
			}
			if got.Name != want.Name || got.Arg(0) != want.Arg(0) || !maps.Equal(flagsOf(got), flagsOf(want)) {
				t.Errorf("%q means %q, and the button sends %q", typed, got.Text(), b.Command())
			}
		}
	}
}

// A button can replace its verb's label with another. Such a label needs an alias, or an entry in labels.
func TestEveryOtherLabelIsACommand(t *testing.T) {
	for _, code := range sourceMatches(t, `(?:Labelled\(|Caption(?::| =) )locale\.New\("([a-z_:]+)"\)`) {
		var commands []string
		for _, l := range languages {
			typed := l.Say(locale.Code(code)) + " orders"
			if line, err := grammar.Parse(typed, func(string) bool { return false }); err != nil || line.Arg(0) != "orders" {
				t.Errorf("the label %s is no command: %q gives %v", code, typed, err)
			} else {
				commands = append(commands, line.Text())
			}
		}
		if len(commands) == 2 && commands[0] != commands[1] {
			t.Errorf("the label %s means %q in English and %q in Chinese", code, commands[0], commands[1])
		}
	}
}
