package draft

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

func TestAnyTextReadsBackAsItWasGiven(t *testing.T) {
	pieces := []string{
		"$", "{", "}", "[", "]", "${env:HOME}", "${day}", "$[yyyy]", "bizdate", "#", ": ", "- ", ",", "'", `"`, `\`, " ", "\n", "\r", "\t", "\u00a0", "\u2028",
		"null", "~", "no", "007", "1.50", "<<", "*", "&", "!", "|", ">", "%", "?", "---", "a", "中", "😀",
	}
	rapid.Check(t, func(t *rapid.T) {
		given := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "text"), "")
		rule := Rule{Kind: "accepted", Columns: []string{given}, Values: []string{given}, Where: given, Comment: given}
		if rapid.Bool().Draw(t, "on one line") {
			rule.Evidence = "why"
		}
		off := rule
		off.Off = true
		text, err := (&File{Comment: given, Jobs: []*Job{{Name: "j", Source: "dw", Tables: []*Table{{Name: given, Rules: []Rule{off, rule, off}}}}}}).Text()
		l := configs.NewLoader(&configs.Secrets{})
		table := l.Parse("draft", []byte(text)).WithVars().Key("jobs").Key("j").Key("check").Key("tables").Items()
		if err != nil || len(table) != 1 || len(table[0].Key("rules").Items()) != 1 {
			t.Fatalf("%v, %v of:\n%s", err, l.Err(), text)
		}
		read := table[0].Key("rules").Items()[0]
		got := []string{read.Key("accepted").Text()}
		for _, n := range []configs.Node{table[0].Key("table"), read.Key("where"), read.Key("values").Items()[0]} {
			var template schedule.Template
			n.Decode(&template)
			got = append(got, template.Render(time.Time{}))
		}
		for _, each := range got {
			if each != given || l.Err() != nil || len(l.Warnings()) > 0 {
				t.Fatalf("got %q, %v, %v of:\n%s", got, l.Err(), l.Warnings(), text)
			}
		}
	})
}
