package syntax

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// word is one word of a message.
type word struct {
	raw  string // exactly as typed, which a reason keeps
	text string // normalized: no full-width characters, long dashes or surrounding quotes
	// afterMention is set if the word may be part of a display name, like "Bot" in "@DQ Bot".
	afterMention bool
	// attached is set if the word followed a Chinese command with no space. It may be a name but
	// never a reason, because the question "放行了吗" in a run's thread must not approve the run.
	attached bool
}

// maxNameWords is how many words may follow the first one in a bot's display name.
const maxNameWords = 3

const (
	quotes      = "\"'`“”‘’「」『』《》【】"
	punctuation = ",;:!?."
	// afterName is the characters that end a name. A job's name may contain an ASCII full stop.
	afterName = ",;:!?(，；：！？（、。"
)

var toASCII = strings.NewReplacer("—", "-", "–", "-", "‒", "-", "−", "-", "‐", "-", "―", "-", "。", ".", "、", ",")

// normalize undoes what a phone's keyboard does to the text of a command.
func normalize(raw string) string {
	return toASCII.Replace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // zero-width and direction marks
			return -1
		}
		return r
	}, norm.NFKC.String(raw)))
}

func newWord(raw string) word {
	text, _, _ := strings.Cut(normalize(raw), "@")
	return word{raw: raw, text: strings.Trim(text, quotes)}
}

// split cuts a message into words, and drops the first word of each mention.
func split(message string) []word {
	var words []word
	sinceMention := maxNameWords
	for _, raw := range strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		text, _, mention := strings.Cut(normalize(raw), "@")
		if mention && text == "" {
			sinceMention = 0
			// The command may follow the name with no space, as in "@机器人/status".
			if _, command, ok := strings.Cut(norm.NFKC.String(raw), "/"); ok {
				words = append(words, word{raw: raw, text: "/" + command})
				sinceMention = maxNameWords
			}
			continue
		}
		words = append(words, word{raw: raw, text: strings.Trim(text, quotes), afterMention: sinceMention < maxNameWords})
		sinceMention++
		if mention {
			sinceMention = 0
		}
	}
	return words
}

// suffix returns the end of a word, given that end's normalized text. It keeps the characters
// as they were typed, so that a Chinese comma in a reason stays one.
func (w word) suffix(text string) word {
	const longestPrefix = 48 // bytes; only a command's name comes before the suffix
	suffix := word{raw: text, text: strings.Trim(text, quotes)}
	for i := range w.raw[:min(len(w.raw), longestPrefix)] {
		if normalize(w.raw[i:]) == text {
			suffix.raw = w.raw[i:]
			break
		}
	}
	return suffix
}

// bare returns the word in lower case, without a leading slash or any punctuation around it.
func (w word) bare() string { return strings.ToLower(strings.Trim(w.text, "/"+punctuation)) }

// inDisplayName reports whether a word after a mention looks like more of the bot's name. No
// other word is ever skipped, because "@Bot do not approve x" must approve nothing.
func (w word) inDisplayName() bool {
	lower := strings.ToLower(w.text)
	negation := slices.Contains([]string{"not", "no", "never", "don't", "don’t", "dont", "do"}, lower)
	if !w.afterMention || w.text == "" || strings.HasPrefix(lower, "-") || negation {
		return false
	}
	for _, ending := range []string{"bot", "sluice", "机器人", "助手", "助理", "管家"} {
		if strings.HasSuffix(lower, ending) {
			return true
		}
	}
	return unicode.IsUpper([]rune(w.text)[0]) && !strings.ContainsAny(w.text, "_.-0123456789")
}

func (w word) endsInBot() bool { return strings.HasSuffix(strings.ToLower(w.text), "bot") }

// Says reports whether a message consists of a label, apart from mentions, letter case and punctuation.
func Says(message, label string) bool {
	want := split(label)
	said := slices.DeleteFunc(split(message), func(w word) bool {
		inLabel := slices.ContainsFunc(want, func(part word) bool { return sameWord(w, part) })
		return !inLabel && (w.inDisplayName() || w.bare() == "")
	})
	// A question mark is not ignored here: "confirm?" asks, and does not confirm.
	return len(want) > 0 && slices.EqualFunc(said, want, sameWord) && !strings.ContainsAny(message, "?？")
}

func sameWord(a, b word) bool { return a.bare() == b.bare() }
