package slack

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/jobs/locale"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line, which Run reads, gives another
	m.Run()
}

func TestGoldenPayloads(t *testing.T) {
	r := newRig(t)
	posted := r.post(chat.Post{Key: "golden", Message: summary()})
	refusal := replyOf(chat.Forbidden, "需要 loans 项目的 approve 授权").Message
	for name, payload := range map[string]any{
		"summary": map[string]any{"text": posted.Notification, "blocks": posted.Blocks},
		"simple":  map[string]any{"text": simple(summary()).text},
		"refusal": &privateAnswer{message: refusal},
	} {
		var got bytes.Buffer
		encoder := json.NewEncoder(&got)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(payload); err != nil {
			t.Fatal(err)
		}
		path := "testdata/" + name + ".json"
		if *update {
			if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got.String() != string(want) {
			t.Errorf("%s differs; read this, then run with -update:\n%s", path, &got)
		}
	}
}

// eachLayout checks a message as a card, and as the text that replaces a refused card.
func eachLayout(t *testing.T, m chat.Message, check func(*testing.T, fakeslack.Message)) {
	t.Run("card", func(t *testing.T) { check(t, newRig(t).post(chat.Post{Key: "k", Message: m})) })
	t.Run("simple", func(t *testing.T) {
		r := newRig(t)
		r.slack.Fail("chat.postMessage", fakeslack.Fault{Error: "invalid_blocks"})
		got := r.post(chat.Post{Key: "k", Message: m})
		if len(got.Blocks) > 0 || len(m.Buttons) > 0 && !got.Has(m.Buttons[0].Command()) {
			t.Errorf("want text with the typed commands, got %q", got.Text)
		}
		check(t, got)
	})
}

func TestTwoHundredBrokenRulesKeepTrueTotals(t *testing.T) {
	m := summary()
	m.Language, m.Lead, m.Items = locale.Chinese, []string{"通过 0 | 不通过 200 | 失败 0"}, nil
	for i := range 200 {
		m.Items = append(m.Items, fmt.Sprintf("ods.orders · %s%03d · 7 / 20000", strings.Repeat("规", 17), i))
	}
	eachLayout(t, m, func(t *testing.T, got fakeslack.Message) {
		shown := strings.Count(got.Text, "ods.orders")
		if shown < 20 || !got.Has("不通过 200", fmt.Sprintf("另有 %d 条", 200-shown)) || !slices.Equal(got.Pings, []string{lin}) {
			t.Errorf("%d rules shown, pings %q:\n%s", shown, got.Pings, got.Text)
		}
	})
}

func TestNothingBrokenMakesNoEmptyBlock(t *testing.T) {
	eachLayout(t, chat.Message{Tone: chat.Good, Title: "orders", Lead: []string{"", " "}}, func(t *testing.T, got fakeslack.Message) {
		if got.Text != "✅ orders" {
			t.Errorf("got %q", got.Text)
		}
	})
}

func TestLongErrorIsCutAndTheRestStays(t *testing.T) {
	m := summary()
	m.Items = slices.Insert(m.Items, 0, "syntax error near "+strings.Repeat("<&>错", 1250))
	eachLayout(t, m, func(t *testing.T, got fakeslack.Message) {
		if !got.Has("syntax error near <&>错", "…", "amount >= 0", "2 not passed") || got.Has("&am") {
			t.Errorf("got %q", got.Text)
		}
	})
}

func TestLongJobNameKeepsItsDate(t *testing.T) {
	m := summary()
	m.Title = strings.Repeat("表", 128) + " · 2027-01-02 01:00 (bizdate 2027-01-01)"
	if got := newRig(t).post(chat.Post{Key: "k", Message: m}); !got.Has(m.Title) {
		t.Errorf("got %q", got.Text)
	}
}

var hostile = []string{
	"<!channel>", "<@all>", "@here", "<@U0EVE00000>", "<!subteam^S1>", "[x](https://e.example)", "<https://e.example|bank>",
	"a\r\nb", "\x00\x1b[31m", "\u202e", "\xff", "&lt;!here&gt;", "*_~`", "&", "<", "字", "😀", " ",
}

func TestHostileTextStaysText(t *testing.T) {
	text := strings.Join(hostile, " ")
	m := chat.Message{Title: text, Lead: []string{text}, Items: []string{text}, Foot: []string{text}, Mentions: []chat.Person{{Name: "<!here> @here"}}}
	eachLayout(t, m, func(t *testing.T, got fakeslack.Message) {
		if len(got.Pings)+len(got.Links) > 0 || strings.ContainsAny(got.Text, "\r\x00\x1b\u202e") {
			t.Errorf("pings %q, links %q in %q", got.Pings, got.Links, got.Text)
		}
		if !got.Has("<!channel> <@all> @here", "<https://e.example|bank>", "&lt;!here&gt; *_~`") {
			t.Errorf("the text was changed: %q", got.Text)
		}
	})
}

// anyLine is a line of anything from nothing to far past every limit.
func anyLine() *rapid.Generator[string] {
	bit := rapid.OneOf(rapid.SampledFrom(hostile), rapid.StringN(0, 4, -1))
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(bit.Draw(t, "a")+bit.Draw(t, "b"), rapid.SampledFrom([]int{1, 0, 8, 70, 900}).Draw(t, "times"))
	})
}

func TestAnyMessageIsAcceptedWithItsTitleAndPingsOnlyItsOwners(t *testing.T) {
	r := newRig(t)
	r.slack.LiftRateLimits()
	rapid.Check(t, func(t *rapid.T) {
		m := chat.Message{
			Title: "TITLE " + anyLine().Draw(t, "title"), Lead: append([]string{"TOTALS"}, rapid.SliceOfN(anyLine(), 0, 6).Draw(t, "lead")...),
			Items:    slices.Repeat(rapid.SliceOfN(anyLine(), 0, 10).Draw(t, "items"), rapid.SampledFrom([]int{1, 30}).Draw(t, "times")),
			Foot:     rapid.SliceOfN(anyLine(), 0, 3).Draw(t, "foot"),
			Mentions: []chat.Person{{IDs: map[string]string{chat.Slack: lin}}, {Name: anyLine().Draw(t, "name")}},
		}
		for _, text := range rapid.SliceOfN(anyLine(), 0, 8).Draw(t, "buttons") {
			m.Buttons = append(m.Buttons, chat.Button{Caption: locale.Verbatim(text), Typed: "run " + text})
		}
		if rapid.Bool().Draw(t, "as text") {
			r.slack.Fail("chat.postMessage", fakeslack.Fault{Error: "msg_blocks_too_long"})
		}
		r.clock.Advance(postLimit.Per)
		before := len(r.slack.Rejected())
		ref, err := r.try(chat.Post{Key: "k", Message: m})
		if rejected := r.slack.Rejected()[before:]; err != nil || len(rejected) > 0 {
			t.Fatalf("error %v; Slack rejected %q", err, rejected)
		}
		got := r.slack.Current(fakeslack.Message{TS: ref})
		if !slices.Equal(got.Pings, []string{lin}) || len(got.Links) > 0 || !got.Has("TITLE", "TOTALS") {
			t.Fatalf("pings %q and links %q in %.300q", got.Pings, got.Links, got.Text)
		}
	})
}

func TestBlankMessageIsAccepted(t *testing.T) {
	eachLayout(t, chat.Message{Lead: []string{"\n"}}, func(t *testing.T, got fakeslack.Message) {
		if got.Text != blank {
			t.Errorf("got %q", got.Text)
		}
	})
}

func TestMarkupIsUndone(t *testing.T) {
	for text, want := range map[string]string{
		"<@UBOT> status":                                      "status",
		"status <@UBOT|sluice>":                               "status",
		"<@UBOT> why <http://ods.orders|ods.orders>":          "why ods.orders",
		"<@UBOT> approve a see <https://t.example/1?a&amp;b>": "approve a see https://t.example/1?a&b",
		"<@UBOT> approve a 1 &lt; 2 &amp;lt; &lt;@UBOT&gt;":   "approve a 1 < 2 &lt; <@UBOT>",
		"<@UBOT> approve a ask <@U2> in <#C1|data> <!here>":   "approve a ask @U2 in #data @here",
		"<@UBOT> `rerun a --date 2027-01-02`":                 "rerun a --date 2027-01-02",
		"<@UBOT> ```rerun a```":                               "rerun a",
		"<@UBOT> approve a see <s3://b/k>":                    "approve a see s3://b/k",
		"<@UBOT> *rerun a_b_c*":                               "rerun a_b_c",
		"<@UBOT> run a --date <tel:20270102|20270102>":        "run a --date 20270102",
	} {
		for _, bot := range []string{"UBOT", ""} {
			if got := messageText(text, bot); got != want {
				t.Errorf("%s: got %q, want %q", text, got, want)
			}
		}
	}
}
