package command

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/bot/command/syntax"
)

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	for want, messages := range map[string][]string{
		"status orders": {
			"status orders", "/status orders", "STATUS  orders", "Status orders?", "状态 orders", "状态orders", "状态：orders", "／status\u3000ｏｒｄｅｒｓ", "status “orders”", "`status orders`",
			"@DQ Bot /status orders", "@DQ Bot status orders", "@张三 @Bot /status orders", "＠Bot /status orders", "/status@Bot orders", "/status@DQ Bot orders",
			"status orders @DQ Bot", "status @DQ Bot orders", "@数据 小蜜\u2005状态 orders", "@机器人/status orders", "@Data Status Bot status orders", "/sluice status orders",
			"sluice do status orders", "status\u200b orders\r\n", "@my little helper status orders",
		},
		"rerun orders --date 2027-01-02 --downstream": {
			"rerun orders --date 2027-01-02 --downstream", "rerun --downstream orders --date=2027-01-02", "Rerun orders —date 2027–01–02 ——downstream",
			"重跑 orders --日期 2027-01-02 --下游。", "rerun orders -date:2027-01-02, --DOWNSTREAM", "@dq bot rerun orders －－date ２０２７-01-02 --downstream",
		},
		"run orders --date 2027-01-02T13:00":             {"run orders --date 2027-01-02 13:00", "@Sluice Dev run orders --date 2027-01-02T13:00"},
		"backfill a 2027-01-01T01:00 today --bizdate":    {"补数 a 2027-01-01 01:00 today --bizdate"},
		"approve orders 上游已修复，见 a@b.com -5% --attempt 2": {"放行 orders 上游已修复，见 a@b.com -5% --attempt 2 @DQ Bot"},
		"approve orders Lin said so":                     {"@Bot approve orders Lin said so"},
		"unmute 订单_a":                                    {"取消静音订单_a", "@数据助手 取消静音“订单_a”"},
		"rerun --failed":                                 {"Rerun all", "rerun failed", "全部重跑", "@DQ Bot 重跑失败项"},
		"rerun orders --downstream":                      {"Rerun downstream orders", "重跑下游 orders"},
		"approve orders --missed":                        {"Approve missed slots orders", "放行错过的调度 orders"},
		"approve missed the deadline":                    {"approve missed the deadline"},
		"mute orders 1d":                                 {"Mute for a day orders", "静音一天 orders"},
		"run orders":                                     {"Run it orders", "立即运行 orders"},
		"run now":                                        {"run now"}, // a job has this name
		"status Orders":                                  {"@Bot status Orders"},
		"help":                                           {"", "@DQ Bot", "@机器人", "?", "帮助", "/"},
	} {
		for _, message := range messages {
			if p, err := parse(message); err != nil {
				t.Errorf("%q: %v", message, err)
			} else if got := p.Text(); got != want {
				t.Errorf("%q: got %q, want %q", message, got, want)
			}
		}
	}
}

func TestWhatCannotBeReadSaysWhyAndDoesNothing(t *testing.T) {
	for message, want := range map[string]string{
		"stauts":                              "did you mean status?",
		"@DQ Bot aprove orders":               "did you mean approve?",
		"@Bot do not approve orders":          `no command "do"`,
		"@Bot Don't approve orders":           "no command",
		"@机器人 不要 放行 orders":                   "no command",
		"rerun orders --downstrem":            "did you mean --downstream?",
		"pause orders --date today":           "pause takes no --date",
		"rerun orders --date":                 "needs a value",
		"rerun orders --downstream=no":        "takes no value",
		"rerun orders 2027-01-02":             "--date 2027-01-02 or --bizdate 2027-01-02",
		"status --page two":                   "needs a whole number",
		"rerun a b":                           "one word too many",
		"run a --date today --date yesterday": "given twice",
		"run " + strings.Repeat("长", 4000):    "the limit is 4,000",
	} {
		if _, err := parse(message); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40q: got %v, want %s", message, err, want)
		}
	}
}

func TestAParsedCommandReadsBackTheSame(t *testing.T) {
	pieces := []string{"rerun ", "状态", "backfill ", "a_b ", "@Bot ", "--date ", "--yes ", "2027-01-02 ", "13:00 ", "\u3000", "/", "—", "：", "\x1b", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		p, err := parse(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "message"), ""))
		if err != nil || strings.ContainsAny(p.Text(), "/:\uFFFD") {
			return
		}
		if again, err := parse(p.Text()); err != nil || again.Name != p.Name || !maps.Equal(flagsOf(again), flagsOf(p)) {
			t.Fatalf("%q read back as %+v, %v", p.Text(), again, err)
		}
	})
}

// FuzzParse holds the parser to what buttons and the audit log rely on: a command that is
// written out again means the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"@DQ Bot /status orders", "重跑订单 --日期 2027-01-02 --下游。", "backfill a 2027-01-01 01:00 today --bizdate", "approve “orders” 已修复 a@b.com -5% --attempt=2",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		p, err := parse(message)
		if err != nil || !validName.MatchString(p.Arg(0)) {
			return
		}
		for _, value := range flagsOf(p) {
			if !validName.MatchString(value) {
				return // it names nothing, so the command is refused and offers no button
			}
		}
		again, err := parse(p.Text())
		if err != nil && utf8.RuneCountInString(p.Text()) > syntax.MaxLength {
			return
		}
		if p.TakesText() || p.MaxArgs < 2 {
			if err != nil || again.Name != p.Name || again.Arg(0) != p.Arg(0) || !maps.Equal(flagsOf(again), flagsOf(p)) {
				t.Fatalf("%q was written as %q, and read back as %+v, %v", message, p.Text(), again, err)
			}
		}
	})
}

var validName = regexp.MustCompile(`^([\pL\pN_]([\pL\pN_.:-]*[\pL\pN_])?)?$`)

func parse(message string) (*syntax.Line, error) {
	return grammar.Parse(message, func(name string) bool { return name == "now" })
}

func flagsOf(line *syntax.Line) map[string]string {
	values := map[string]string{}
	for _, f := range line.Flags {
		if line.Has(f) {
			values[f.Name] = line.Given[f]
		}
	}
	return values
}
