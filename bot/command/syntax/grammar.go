package syntax

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sluicebot/sluice/configs"
)

// Grammar is all the commands that can be typed. It must include one named "help".
type Grammar struct {
	Commands []*Command
	// Phrases are other ways to begin a command, in lower case. Each maps to a command's name and
	// any words to add at its end, such as "rerun --failed" for "rerun all".
	Phrases map[string]string
}

// Names lists the names of the commands.
func (g Grammar) Names() (names []string) {
	for _, c := range g.Commands {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the command that a single word means.
func (g Grammar) Find(text string) (*Command, error) {
	if c, _ := g.commandIn(newWord(text)); c != nil {
		return c, nil
	}
	return nil, g.unknown(text)
}

func (g Grammar) unknown(typed string) error {
	near, _ := configs.Nearest(typed, g.Names())
	return invalid("cmd_syntax:unknown_command", "typed", typed, "near", near)
}

// named returns the command with this name or alias, or nil.
func (g Grammar) named(name string) *Command {
	for _, c := range g.Commands {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c
		}
	}
	return nil
}

// findCommand returns the command among the words, and the words that follow it. If there is
// no command, the words that it returns begin with the one that should have been the command.
func (g Grammar) findCommand(words []word, isJob func(string) bool) (*Command, []word) {
	// After a mention, a slash shows exactly where the display name ends.
	if i := slices.IndexFunc(words, func(w word) bool { return !w.afterMention || strings.HasPrefix(w.text, "/") }); i > 0 && strings.HasPrefix(words[i].text, "/") {
		words = words[i:]
	}
	for i, w := range words {
		c, following := g.commandAt(words[i:], isJob)
		if c == nil {
			isFiller := slices.Contains([]string{"", "sluice", "please", "请"}, w.bare())
			isSluiceDo := i > 0 && w.text == "do" && words[i-1].text == "sluice"
			if !isFiller && !isSluiceDo && !w.inDisplayName() && !g.readOnlyCommandFollows(words[i:]) {
				return g.attachedCommand(words[i:])
			}
			continue
		}
		// In "@Status Bot" and "@Data Status Bot", "Status" is part of the display name.
		if w.inDisplayName() && i+1 < len(words) && strings.EqualFold(words[i+1].text, "bot") {
			continue
		}
		for j := 0; w.afterMention && j < len(following) && following[j].afterMention; j++ {
			following[j].afterMention = false // the display name ended before the command
		}
		return c, following
	}
	if last := len(words) - 1; last >= 0 && !words[last].endsInBot() && words[last].inDisplayName() {
		return nil, words[last:]
	}
	return nil, nil
}

// commandAt returns the command that the words begin with, or nil, and the words after it.
func (g Grammar) commandAt(words []word, isJob func(string) bool) (*Command, []word) {
	for phrase, meaning := range g.Phrases {
		parts := split(phrase)
		n := min(len(parts), len(words))
		// "rerun all" keeps its plain meaning if there is a job named "all".
		if slices.EqualFunc(words[:n], parts, sameWord) && (n == 1 || !isJob(words[1].bare())) {
			name, added, _ := strings.Cut(meaning, " ")
			return g.named(name), slices.Concat(words[n:], split(added))
		}
	}
	c, attached := g.commandIn(words[0])
	return c, slices.Concat(attached, words[1:])
}

// commandIn reads a word as a command. The word may also hold the start of the first
// argument, after punctuation as in "status:orders", or after Chinese as in "状态orders".
func (g Grammar) commandIn(w word) (*Command, []word) {
	text := strings.TrimLeft(w.text, "/")
	head, tail := text, ""
	if i := strings.IndexAny(text, ",:;"); i > 0 {
		head, tail = text[:i], text[i+1:]
	}
	c := g.named(strings.ToLower(strings.TrimRight(head, punctuation)))
	if c == nil {
		c = g.named(text)
	}
	if i := strings.IndexFunc(text, func(r rune) bool { return r < unicode.MaxASCII }); c == nil && i > 0 {
		c = g.named(text[:i])
		tail = text[i:]
	}
	if c == nil || tail == "" {
		return c, nil
	}
	return c, []word{w.suffix(tail)}
}

// attachedCommand reads the first word as a Chinese command followed by a Chinese name
// with no space, as in "重跑订单检查". The longest command that matches is used.
func (g Grammar) attachedCommand(words []word) (*Command, []word) {
	const longest = 24 // bytes
	text := strings.TrimLeft(words[0].text, "/")
	for end := min(len(text)-1, longest); end > 0 && text[0] > unicode.MaxASCII; end-- {
		if c := g.named(text[:end]); c != nil && c.MaxArgs != 0 {
			name := words[0].suffix(text[end:])
			name.attached = true
			return c, slices.Concat([]word{name}, words[1:])
		}
	}
	return nil, words
}

// readOnlyCommandFollows reports whether a read-only command comes soon after a mention.
// The words before it can then be taken as the display name, because a wrong guess does no harm.
func (g Grammar) readOnlyCommandFollows(words []word) bool {
	for _, w := range words[1:] {
		if c, _ := g.commandIn(w); c != nil {
			return words[0].afterMention && c.ReadOnly
		}
		if !w.afterMention {
			break
		}
	}
	return false
}
