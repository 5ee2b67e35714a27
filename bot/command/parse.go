package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

// MaxLength is the longest command, in characters.
const MaxLength = 4000

// parsed is a command as it was asked for.
type parsed struct {
	spec  *spec
	args  []word
	flags map[*flag]string
}

var (
	flagWord  = regexp.MustCompile(`^-{1,3}(\pL[\pL_-]*)(?:([=:])(.*))?$`)
	timeOfDay = regexp.MustCompile(`^\d{1,2}:\d\d(:\d\d)?$`)
)

// parse reads a message. An empty one asks for help.
func parse(message string) (parsed, error) {
	if length := utf8.RuneCountInString(message); length > MaxLength {
		return parsed{}, invalid("That command has %d characters; the limit is %d.", "命令有 %d 个字符，上限为 %d。", length, MaxLength)
	}
	s, words := findCommand(split(message))
	switch {
	case s == nil && len(words) == 0:
		s = named("help")
	case s == nil:
		return parsed{}, unknownCommand(strings.TrimLeft(words[0].text, "/"))
	}
	p := parsed{spec: s, flags: map[*flag]string{}}
	for len(words) > 0 {
		w := words[0]
		words = words[1:]
		m := flagWord.FindStringSubmatch(strings.TrimRight(w.text, ",;!?."))
		switch {
		case m != nil:
			var err error
			if words, err = p.readFlag(m, words); err != nil {
				return p, err
			}
		case w.nameLike() && (len(p.args) > 0 || len(words) > 0 || strings.HasSuffix(strings.ToLower(w.text), "bot")):
		case strings.Trim(w.text, punctuation) == "" && (s.args != anyText || len(p.args) == 0):
		default:
			p.args = append(p.args, w)
		}
	}
	p.joinTimes()
	if s.args != anyText && len(p.args) > s.args {
		extra := p.args[s.args].text
		if p.takes(dateFlag) && isDate(extra) {
			return p, bareDate(extra)
		}
		return p, p.misuse("%q is one word too many.", "多出了 %q。", chat.Clip(extra, 40))
	}
	return p, nil
}

func (p *parsed) readFlag(m []string, rest []word) ([]word, error) {
	name, value := strings.ReplaceAll(strings.ToLower(m[1]), "_", "-"), strings.Trim(m[3], quotes)
	i := slices.IndexFunc(p.spec.flags, func(f *flag) bool { return f.name == name || f.alias == name })
	if i < 0 {
		var names []string
		for _, f := range p.spec.flags {
			names = append(names, f.name)
		}
		if near, ok := configs.Nearest(name, names); ok {
			return nil, p.misuse("There is no --%s; did you mean --%s?", "没有 --%s，是不是 --%s？", name, near)
		}
		return nil, p.misuse("%s takes no --%s.", "%s 不支持 --%s。", p.spec.name, chat.Clip(name, 40))
	}
	f := p.spec.flags[i]
	for f.value != "" && value == "" && len(rest) > 0 {
		value, rest = strings.TrimRight(rest[0].text, punctuation), rest[1:]
	}
	if f.value == "" && m[2] != "" {
		return nil, p.misuse("--%s takes no value.", "--%s 不带参数值。", f.name)
	} else if f.value != "" && value == "" {
		return nil, p.misuse("--%s needs a value.", "--%s 缺少参数值。", f.name)
	}
	if f == dateFlag && len(rest) > 0 && timeOfDay.MatchString(rest[0].text) {
		value, rest = value+"T"+rest[0].text, rest[1:]
	}
	if earlier, twice := p.flags[f]; twice && earlier != value {
		return nil, p.misuse("--%s is given twice.", "--%s 重复了。", f.name)
	}
	p.flags[f] = value
	return rest, nil
}

// joinTimes makes one argument of "2027-01-02 13:00".
func (p *parsed) joinTimes() {
	for i := 1; i < len(p.args) && p.spec.args != anyText; i++ {
		if timeOfDay.MatchString(p.args[i].text) && isDate(p.args[i-1].text) {
			p.args[i-1].text += "T" + p.args[i].text
			p.args = slices.Delete(p.args, i, i+1)
		}
	}
}

func (p parsed) takes(f *flag) bool { return slices.Contains(p.spec.flags, f) }

func (p parsed) has(f *flag) bool {
	_, set := p.flags[f]
	return set
}

// number returns a flag's value, which must be at least least, or the fallback.
func (p parsed) number(f *flag, least, fallback int) (int, error) {
	if !p.has(f) {
		return fallback, nil
	}
	n, err := strconv.ParseInt(p.flags[f], 10, 24)
	if err != nil || int(n) < least {
		return 0, invalid("--%s needs a whole number from %d, not %q.", "--%s 需要不小于 %d 的整数，而不是 %q。", f.name, least, chat.Clip(p.flags[f], 40))
	}
	return int(n), nil
}

// arg returns the nth plain word, or "".
func (p parsed) arg(n int) string {
	if n >= len(p.args) {
		return ""
	}
	text := strings.TrimRight(p.args[n].text, ",;:!?")
	// A name may end in a dot, but one after its closing quote ends the sentence.
	if quoted := strings.TrimRight(text, "."); strings.TrimRight(quoted, quotes) != quoted {
		text = quoted
	}
	return strings.Trim(text, quotes)
}

// typed writes the command out again, less some flags.
func (p parsed) typed(without ...*flag) string {
	words := []string{p.spec.name}
	for i := range p.args {
		if p.spec.args == anyText && i > 0 {
			words = append(words, p.args[i].raw)
		} else if p.arg(i) != "" {
			words = append(words, p.arg(i))
		}
	}
	for _, f := range p.spec.flags {
		if p.has(f) && !slices.Contains(without, f) {
			words = append(words, strings.TrimSpace("--"+f.name+" "+p.flags[f]))
		}
	}
	return strings.Join(words, " ")
}

func (p parsed) misuse(en, zh string, args ...any) error {
	return invalid(en+" Use: %s", zh+"用法：%s", append(args, strings.TrimSpace(p.spec.name+" "+p.spec.usage))...)
}

func unknownCommand(typed string) error {
	typed = chat.Clip(typed, 40)
	if near, ok := configs.Nearest(typed, Names()); ok {
		return invalid("There is no command %q; did you mean %s? `help` lists them.", "没有命令 %q，是不是 %s？输入 帮助 查看全部命令。", typed, near)
	}
	return invalid("There is no command %q. `help` lists them.", "没有命令 %q。输入 帮助 查看全部命令。", typed)
}

// bareName is the first argument, less the full stop that may end a sentence.
func (p parsed) bareName() string { return strings.TrimRight(p.arg(0), ".") }
