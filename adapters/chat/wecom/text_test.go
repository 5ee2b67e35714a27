package wecom

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/width"
	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/bot/chat"
	fake "github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/jobs/locale"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line, which Run reads, gives another
	m.Run()
}

// exampleKeys are those of the example in WeCom's documentation.
var exampleKeys = CallbackSpec{credential{"QDG6eK"}, credential{"jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C"}}

func TestCryptoVectors(t *testing.T) {
	for _, v := range []struct{ name, random, message, receiver, encrypted, signature string }{
		{"WeCom's own", "c41b64491c2468d0", "1616140317555161061", "wx5823bf96d3bd56c7",
			"P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ==", "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3"},
		{"no receive id, from @wecom/crypto", "0123456789abcdef", `{"a":1}`, "",
			"sKqRbbiSUnDhFHOvPjtUMcinhN3yWU1yAhjw+7dix1E=", "6d9d0ae02be28349614169735ea07b83a9474844"},
	} {
		s := crypter{exampleKeys, v.receiver}
		encrypted, _ := s.encrypt([16]byte([]byte(v.random)), []byte(v.message))
		opened, err := s.decrypt(v.encrypted)
		if encrypted != v.encrypted || string(opened) != v.message || err != nil || !s.verify(v.signature, "1409659589", "263014780", v.encrypted) {
			t.Errorf("%s: sealed %s, opened %q, %v", v.name, encrypted, opened, err)
		}
		for cut := range len(v.encrypted) {
			if _, err := s.decrypt(v.encrypted[:cut]); err == nil {
				t.Errorf("%s: opened when cut to %d", v.name, cut)
			}
		}
	}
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
	bits := rapid.SampledFrom([]string{
		"<", "@", "all", "所有人", ">", "[", "]", "(", ")", ":", "!", "`", "*", "\\", "#", "-", "_", " ", "\n", "\r", "\xff", "\u202e", "x", "规", "😀",
		"https://e.example", "<a href=", "<@LinWei>", strings.Repeat("长", 300), strings.Repeat("<_ ", 300),
	})
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(bits, bits, rapid.StringN(0, 3, -1)), 0, 16), func(parts []string) string { return strings.Join(parts, "") })
}

func TestAnyMessageFitsWithItsTitleAndIsInert(t *testing.T) {
	block := regexp.MustCompile(`(?m)^\s*[#>-]`)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(markup(), 0, 8)
		m := chat.Message{
			Title: "TITLE " + markup().Draw(t, "title"), Lead: append([]string{"TOTALS"}, lines.Draw(t, "lead")...),
			Items: lines.Draw(t, "items"), Foot: lines.Draw(t, "foot"), Mentions: []chat.Person{{Name: markup().Draw(t, "name")}},
		}
		for _, text := range lines.Draw(t, "buttons") {
			m.Buttons = append(m.Buttons, chat.Button{Caption: locale.Verbatim(markup().Draw(t, "label")), Typed: "run " + text})
		}
		l := layout{bytes: rapid.SampledFrom([]int{appBytes, webhookBytes, botBytes}).Draw(t, "bytes"), typing: typeHere, pings: true}
		pieces := l.pieces(m, rapid.SampledFrom([]int{1, appAnswerPieces}).Draw(t, "pieces"))
		if all := strings.Join(pieces, "\n"); !strings.Contains(all, "TITLE") || !strings.Contains(all, "TOTALS") {
			t.Fatalf("the news is missing from %q", all)
		}
		for _, text := range pieces {
			if len(text) > l.bytes || strings.TrimSpace(text) == "" || !utf8.ValidString(text) || block.MatchString(text) || !inert(text) {
				t.Fatalf("%d bytes: %q", len(text), text)
			}
		}
		if ping, _ := pingPayload(m, func(chat.Person) bool { return false }); len(ping.Text.Content) > 2048 || !inert(ping.Text.Content) {
			t.Fatalf("the ping is %q", ping.Text.Content)
		}
	})
}

var pingsAll = regexp.MustCompile(`(?:^|\s)@(?:all\b|所有人)`)

func inert(text string) bool {
	return !strings.ContainsAny(text, "<\r\u202e") && !pingsAll.MatchString(text) && len(fake.Message{Text: text}.Disguised()) == 0
}

func TestPrintedCommandsSurviveCopying(t *testing.T) {
	for _, command := range []string{rerun, "rerun __订单.a-b_ --date 2027-01-02T13:00 --attempt 12", "rerun --failed --project a_b --yes", `approve x "a<b *c* | $5"`} {
		text := botText(chat.Message{Title: "news", Buttons: []chat.Button{{Caption: locale.Verbatim("Go"), Typed: command}}}, false)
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

func BenchmarkLayout(b *testing.B) {
	for _, times := range []int{1, 100} {
		m := manyRules()
		m.Items = slices.Repeat(m.Items, times)
		b.Run(fmt.Sprint(len(m.Items), " rules"), func(b *testing.B) {
			for b.Loop() {
				botText(m, false)
			}
		})
	}
}
