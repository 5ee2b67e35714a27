package command

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// word is one word of a command.
type word struct {
	raw  string // as typed, for a reason
	text string // with what a phone's keyboard does to it undone
	// afterMention marks a word that may be the rest of a name, as in "@DQ Bot".
	afterMention bool
	// joined marks what followed a Chinese command with no space. It may be a name, but
	// never a reason: "放行了吗" in a run's thread must approve nothing.
	joined bool
}

// maxNameWords is how many words may follow the first in a bot's display name.
const maxNameWords = 3

var dashes = strings.NewReplacer("—", "-", "–", "-", "‒", "-", "−", "-", "‐", "-", "―", "-", "。", ".", "、", ",")

const (
	quotes      = "\"'`“”‘’「」『』《》【】"
	punctuation = ",;:!?."
)

// split cuts a message into words, and drops the first word of each mention.
func split(message string) []word {
	var words []word
	sinceMention := maxNameWords
	for _, raw := range strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		text := strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) { // zero-width and direction marks
				return -1
			}
			return r
		}, norm.NFKC.String(raw))
		text, _, mention := strings.Cut(dashes.Replace(text), "@")
		if mention && text == "" {
			// "@机器人/status": the command may hang on the name.
			if _, command, ok := strings.Cut(norm.NFKC.String(raw), "/"); ok {
				words = append(words, word{raw: raw, text: "/" + command})
				sinceMention = maxNameWords
			} else {
				sinceMention = 0
			}
			continue
		}
		words = append(words, word{raw: raw, text: strings.Trim(text, quotes), afterMention: sinceMention < maxNameWords})
		if sinceMention++; mention {
			sinceMention = 0
		}
	}
	return words
}

// nameLike reports whether a word after a mention looks like more of the name.
// Anything else is never skipped: "@Bot do not approve x" must approve nothing.
func (w word) nameLike() bool {
	lower := strings.ToLower(w.text)
	if !w.afterMention || w.text == "" || strings.HasPrefix(lower, "-") || slices.Contains([]string{"not", "no", "never", "don't", "don’t", "dont", "do"}, lower) {
		return false
	}
	for _, part := range []string{"bot", "sluice", "机器人", "助手", "助理", "管家"} {
		if strings.HasSuffix(lower, part) {
			return true
		}
	}
	return unicode.IsUpper([]rune(w.text)[0]) && !strings.ContainsAny(w.text, "_.-0123456789")
}

// findCommand returns the command among the words, and the words that follow it.
// With no command it returns the word that should have been one, if any.
func findCommand(words []word) (*spec, []word) {
	// After a mention, a slash says exactly where the name ends.
	if i := slices.IndexFunc(words, func(w word) bool { return !w.afterMention || strings.HasPrefix(w.text, "/") }); i > 0 && strings.HasPrefix(words[i].text, "/") {
		words = words[i:]
	}
	for i, w := range words {
		if s, rest := commandOf(w); s != nil {
			// "@Status Bot" is a name, and so is "@Data Status Bot".
			if w.nameLike() && i+1 < len(words) && strings.EqualFold(words[i+1].text, "bot") {
				continue
			}
			following := slices.Concat(rest, words[i+1:])
			for j := range following {
				if !following[j].afterMention || !w.afterMention {
					break
				}
				following[j].afterMention = false // the name ended before the command
			}
			return s, following
		}
		filler := slices.Contains([]string{"", "sluice", "please", "请"}, strings.ToLower(strings.Trim(w.text, "/"+punctuation)))
		sluiceDo := i > 0 && w.text == "do" && words[i-1].text == "sluice"
		if !filler && !sluiceDo && !w.nameLike() && !readFollows(words[i:]) {
			return runTogether(words[i:])
		}
	}
	if last := len(words) - 1; last >= 0 && !strings.HasSuffix(strings.ToLower(words[last].text), "bot") && words[last].nameLike() {
		return nil, words[last:]
	}
	return nil, nil
}

// runTogether is the last try at the first word: a Chinese command with no space
// before a Chinese name. The longest command that fits counts.
func runTogether(words []word) (*spec, []word) {
	const longest = 24 // bytes
	text := strings.TrimLeft(words[0].text, "/")
	for end := min(len(text)-1, longest); end > 0 && text[0] > unicode.MaxASCII; end-- {
		if s := named(text[:end]); s != nil && s.args != 0 {
			return s, slices.Concat([]word{{raw: text[end:], text: strings.Trim(text[end:], quotes), joined: true}}, words[1:])
		}
	}
	return nil, words
}

// readFollows reports whether a command that only reads comes within the reach of a
// mention. Guessing at the end of a name is harmless then.
func readFollows(words []word) bool {
	for _, w := range words[1:] {
		if s, _ := commandOf(w); s != nil {
			return words[0].afterMention && !s.stored
		}
		if !w.afterMention {
			break
		}
	}
	return false
}

// commandOf reads a word as a command. Chinese needs no space before what follows.
func commandOf(w word) (*spec, []word) {
	text := strings.TrimLeft(w.text, "/")
	head, tail := text, ""
	if i := strings.IndexAny(text, ",:;"); i > 0 {
		head, tail = text[:i], text[i+1:]
	}
	s := named(strings.ToLower(strings.TrimRight(head, punctuation)))
	if s == nil {
		s = named(text)
	}
	if i := strings.IndexFunc(text, func(r rune) bool { return r < unicode.MaxASCII }); s == nil && i > 0 {
		s, tail = named(text[:i]), text[i:]
	}
	if s == nil || tail == "" {
		return s, nil
	}
	return s, []word{{raw: tail, text: strings.Trim(tail, quotes)}}
}

var (
	unitWord = regexp.MustCompile(`\b(?:for )|(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay|(w)eek)s?\b`)
	unitZh   = strings.NewReplacer("半小时", "30m", "个小时", "h", "小时", "h", "分钟", "m", "秒", "s", "天", "d", "周", "w")
)

// spokenDuration rewrites "2 hours" and "30分钟" as the config would have them.
func spokenDuration(text string) string {
	return unitWord.ReplaceAllString(unitZh.Replace(strings.ToLower(strings.TrimRight(text, "."))), "$1$2$3$4$5")
}
