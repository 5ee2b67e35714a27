package wecom

import (
	"bytes"
	"encoding/json"
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/bot/chat"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line, which Run reads, gives another
	m.Run()
}

// exampleKeys are those of the example in WeCom's documentation.
var exampleKeys = CallbackSpec{credential{"QDG6eK"}, credential{"jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C"}}

func TestCryptoVectors(t *testing.T) {
	for _, v := range []struct{ name, random, message, receiver, sealed, signature string }{
		{"WeCom's own", "c41b64491c2468d0", "1616140317555161061", "wx5823bf96d3bd56c7",
			"P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ==", "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3"},
		{"no receive id, from @wecom/crypto", "0123456789abcdef", `{"a":1}`, "",
			"sKqRbbiSUnDhFHOvPjtUMcinhN3yWU1yAhjw+7dix1E=", "6d9d0ae02be28349614169735ea07b83a9474844"},
	} {
		s := sealer{exampleKeys, v.receiver}
		sealed, _ := s.seal([16]byte([]byte(v.random)), []byte(v.message))
		opened, err := s.open(v.sealed)
		if sealed != v.sealed || string(opened) != v.message || err != nil || !s.verify(v.signature, "1409659589", "263014780", v.sealed) {
			t.Errorf("%s: sealed %s, opened %q, %v", v.name, sealed, opened, err)
		}
		for cut := range len(v.sealed) {
			if _, err := s.open(v.sealed[:cut]); err == nil {
				t.Errorf("%s: opened when cut to %d", v.name, cut)
			}
		}
	}
}

func TestSealedMessagesOpen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := sealer{CallbackSpec{AESKey: credential{fake.BotAESKey}}, rapid.SampledFrom([]string{"", fake.CorpID}).Draw(t, "receiver")}
		message := rapid.SliceOfN(rapid.Byte(), 0, 100).Draw(t, "message")
		sealed, _ := s.seal([16]byte{}, message)
		if opened, err := s.open(sealed); err != nil || !bytes.Equal(opened, message) {
			t.Fatalf("opened %q, %v", opened, err)
		}
	})
}

func TestInline(t *testing.T) {
	for text, want := range map[string]string{
		"ods.orders · customer_id: 7 (0.1%)":  "ods.orders · customer_id: 7 (0.1%)",
		"https://h.example/a_b?t=_x-_y&b=1":   "https://h.example/a_b?t=_x-_y&b=1",
		"2027-01-02 01:00":                    "2027-01-02 01:00",
		"1.5 is out of range":                 "1.5 is out of range",
		"  # heading":                         "＃ heading",
		"@all, not a@all.example":             "＠all, not a@all.example",
		"unknown column `a`":                  "unknown column 'a'",
		"> quote":                             "＞ quote",
		"---":                                 "－--",
		"12. item":                            "12． item",
		"ods._tmp_ and __init__":              "`ods._tmp_` and `__init__`",
		"{wecom_bot: wo-_x_}":                 "{wecom_bot: `wo-_x_`}",
		`count(*) | \[x\] $a$ ~~b~~ &lt; a<b`: `count(＊) ｜ ＼[x＼] ＄a＄ ～～b～～ ＆lt; a＜b`,
	} {
		if got := inline(text); got != want {
			t.Errorf("inline(%q) = %q, want %q", text, got, want)
		}
	}
}

func markup() *rapid.Generator[string] {
	bits := []string{"<", "@", "all", ">", "[", "]", "(", ")", ":", "!", "`", "*", "\\", "#", "-", "_", " ", "\n", "\r", "\xff", "x", "规", "https://e.example", "<a href=", strings.Repeat("长", 300)}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 20), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAnyMessageFitsAndIsInert(t *testing.T) {
	block := regexp.MustCompile(`(?m)^\s*[#>-]`)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(markup(), 0, 12)
		m := chat.Message{
			Title: markup().Draw(t, "title"), Lead: lines.Draw(t, "lead"), Items: lines.Draw(t, "items"), Foot: lines.Draw(t, "foot"),
			Buttons: []chat.Button{{Label: markup().Draw(t, "label"), Command: markup().Draw(t, "command")}},
		}
		text := layout{bytes: appBytes, typing: typeHere, pings: true}.one(m)
		if len(text) > appBytes || text == "" || !utf8.ValidString(text) || strings.Contains(text, "<") || block.MatchString(text) || len(fake.Message{Text: text}.Disguised()) > 0 {
			t.Fatalf("%d bytes: %q", len(text), text)
		}
	})
}

func TestPrintedCommandsSurviveCopying(t *testing.T) {
	for _, command := range []string{rerun, "rerun __订单.a-b_ --date 2027-01-02T13:00 --attempt 12", "rerun --failed --project a_b --yes", `approve x "a<b *c* | $5"`} {
		text := botText(chat.Message{Title: "news", Buttons: []chat.Button{{Label: "Go", Command: command}}}, false)
		if got := (fake.Message{Text: text}).Commands(); len(got) != 1 || width.Fold.String(got[0]) != command || !strings.Contains(command, `"`) && got[0] != command {
			t.Errorf("%q was printed as %q", command, got)
		}
	}
}

func TestEventsThatAreNoCommands(t *testing.T) {
	const from = `{"msgid":"1","from":{"userid":"u"},`
	for body, want := range map[string]string{
		from + `"msgtype":"event","event":{"eventtype":"enter_chat"}}`:                                         "",
		from + `"msgtype":"event","event":{"eventtype":"feedback_event"}}`:                                     "",
		from + `"msgtype":"stream","stream":{"id":"s"}}`:                                                       "",
		from + `"msgtype":"event","event":{"eventtype":"template_card_event","event_key":"go","task_id":"t"}}`: "go",
	} {
		var in incoming
		if err := json.Unmarshal([]byte(body), &in); err != nil {
			t.Fatal(err)
		}
		if r, ok := in.request(); ok != (want != "") || r.Text != want {
			t.Errorf("%s: %+v, %v", body, r, ok)
		}
	}
}
