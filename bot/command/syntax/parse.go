package syntax

import (
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// MaxLength is the longest command, in characters.
const MaxLength = 4000

var (
	flagWord    = regexp.MustCompile(`^-{1,3}(\pL[\pL_-]*)(?:([=:])(.*))?$`)
	wholeNumber = regexp.MustCompile(`^\d{1,7}$`)
	timeOfDay   = regexp.MustCompile(`^\d{1,2}:\d\d(:\d\d)?$`)
)

// Parse reads a message. An empty message asks for help. isJob reports whether a job has a
// name, so that the name is not read as part of a phrase.
func (g Grammar) Parse(message string, isJob func(name string) bool) (*Line, error) {
	if length := utf8.RuneCountInString(message); length > MaxLength {
		return nil, invalid("cmd_syntax:too_long", "length", length, "limit", MaxLength)
	}
	c, words := g.findCommand(split(message), isJob)
	switch {
	case c == nil && len(words) == 0:
		c = g.named("help")
	case c == nil:
		return nil, g.unknown(strings.TrimLeft(words[0].text, "/"))
	}
	line := &Line{Command: c, Given: map[*Flag]string{}}
	for len(words) > 0 {
		w := words[0]
		words = words[1:]
		switch match := flagWord.FindStringSubmatch(strings.TrimRight(w.text, ",;!?.")); {
		case match != nil:
			var err error
			if words, err = line.readFlag(match, words); err != nil {
				return nil, err
			}
		case w.inDisplayName() && (len(line.args) > 0 || len(words) > 0 || w.endsInBot()):
			// It is the rest of a mention.
		case strings.Trim(w.text, punctuation) == "" && (!c.TakesText() || len(line.args) == 0):
			// It is punctuation that is not part of a reason.
		case !c.TakesText() && timeOfDay.MatchString(w.text) && len(line.args) > 0 && IsDate(line.args[len(line.args)-1].text):
			line.args[len(line.args)-1].text += "T" + w.text // "2027-01-02 13:00" is one argument
		default:
			line.args = append(line.args, w)
		}
	}
	return line, line.checkArgCount()
}

func (l *Line) checkArgCount() error {
	if l.TakesText() || len(l.args) <= l.MaxArgs {
		return nil
	}
	extra := l.args[l.MaxArgs].text
	if l.Takes(Date) && IsDate(extra) {
		return DateNeedsFlag(extra)
	}
	return l.Misuse("cmd_syntax:extra_word", "typed", extra)
}

// readFlag stores the flag that flagWord matched. It returns the words that remain after the flag's value.
func (l *Line) readFlag(match []string, rest []word) ([]word, error) {
	f, err := l.flagNamed(strings.ReplaceAll(strings.ToLower(match[1]), "_", "-"))
	if err != nil {
		return nil, err
	}
	value := strings.Trim(match[3], quotes)
	for f.Value != "" && value == "" && len(rest) > 0 {
		value = strings.TrimRight(rest[0].text, punctuation)
		rest = rest[1:]
	}
	if f == Date && len(rest) > 0 && timeOfDay.MatchString(rest[0].text) {
		value += "T" + rest[0].text
		rest = rest[1:]
	}
	switch {
	case f.Value == "" && match[2] != "":
		return nil, l.Misuse("cmd_syntax:flag_takes_no_value", "flag", f.Name)
	case f.Value != "" && value == "":
		return nil, l.Misuse("cmd_syntax:flag_needs_value", "flag", f.Name)
	case f.Value == Number && !wholeNumber.MatchString(value):
		return nil, invalid("cmd_syntax:bad_number", "flag", f.Name, "typed", value)
	case l.Has(f) && l.Given[f] != value:
		return nil, l.Misuse("cmd_syntax:flag_repeated", "flag", f.Name)
	}
	l.Given[f] = value
	return rest, nil
}

func (l *Line) flagNamed(name string) (*Flag, error) {
	var names []string
	for _, f := range l.Flags {
		if f.Name == name || f.Alias == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	if near, ok := configs.Nearest(name, names); ok {
		return nil, l.Misuse("cmd_syntax:unknown_flag_near", "typed", name, "near", near)
	}
	return nil, l.Misuse("cmd_syntax:unknown_flag", "command", l.Name, "typed", name)
}

// IsDate reports whether --date would accept a text.
func IsDate(text string) bool {
	_, err := schedule.ParseDate(text, time.Time{})
	return err == nil
}

// DateNeedsFlag returns the error for a date that was typed without --date or --bizdate.
func DateNeedsFlag(text string) error {
	if !IsDate(text) {
		return invalid("cmd_syntax:partial_date", "typed", text)
	}
	return invalid("cmd_syntax:date_needs_flag", "date", text)
}

var (
	englishUnits = regexp.MustCompile(`\b(?:for )|(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay|(w)eek)s?\b`)
	chineseUnits = strings.NewReplacer("半小时", "30m", "个小时", "h", "小时", "h", "分钟", "m", "秒", "s", "天", "d", "周", "w")
)

// ShortDuration rewrites a duration such as "2 hours" or "30分钟" with the config's units.
func ShortDuration(text string) string {
	return englishUnits.ReplaceAllString(chineseUnits.Replace(strings.ToLower(strings.TrimRight(text, "."))), "$1$2$3$4$5")
}
