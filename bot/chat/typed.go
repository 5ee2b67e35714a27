package chat

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sluicebot/sluice/jobs/locale"
)

// labels also gives the Chinese name of each command.
var labels = map[Verb]locale.Code{
	Ack: "button:ack", Approve: "button:approve", Cancel: "button:cancel", Details: "button:details",
	Expected: "button:expected", Health: "button:health", Lineage: "button:lineage", Mute: "button:mute",
	Pause: "button:pause", Reject: "button:reject", Rerun: "button:rerun", Resend: "button:resend",
	Resume: "button:resume", Run: "button:run", Status: "button:status", Unmute: "button:unmute", Why: "button:why",
}

var optionNames = map[Option]locale.Code{
	AllFailed: "button:flag_failed", AllMissed: "button:flag_missed", Downstream: "button:flag_downstream",
	SameCause: "button:flag_same_cause", ToStart: "button:flag_start", Yes: "button:flag_yes",
}

// Command is the text that a tap sends. A platform carries it as the button's value.
func (b Button) Command() string { return b.CommandIn(locale.English) }

// CommandIn is the button's command as a reader of a language would type it.
func (b Button) CommandIn(l locale.Language) string {
	if b.Typed != "" {
		return b.Typed
	}
	verb := string(b.Verb)
	if l == locale.Chinese {
		verb = l.Say(labels[b.Verb])
	}
	words := append([]string{verb}, b.Target.arguments(l)...)
	for _, option := range b.Options {
		if name, known := optionNames[option]; known {
			words = append(words, l.Say(name))
		} else {
			words = append(words, string(option))
		}
	}
	if b.Preview {
		words = append(words, l.Say("button:flag_preview"))
	}
	return strings.Join(words, " ")
}

// Label is the text on the button.
func (b Button) Label() locale.Text {
	many := b.Target.Kind == OnSource || b.Target.Kind == OnMessage || b.Has(AllFailed)
	switch {
	case !b.Caption.IsZero():
		return b.Caption
	case b.Verb == Rerun && many:
		return locale.New("button:rerun_all")
	case b.Verb == Ack && many:
		return locale.New("button:ack_all")
	case b.Verb == Approve && b.Has(ToStart):
		return locale.New("button:approve_start")
	default:
		return locale.New(labels[b.Verb])
	}
}

// Description says what a tap will do, and to what. It is empty if the label says enough.
func (b Button) Description() locale.Text {
	if b.Preview && !b.Effect.IsZero() {
		return locale.New("button:does_preview", "effect", b.Effect)
	}
	return b.Effect
}

func usualEffect(verb Verb, name string) locale.Text {
	switch verb {
	case Ack:
		return locale.New("button:does_ack")
	case Approve:
		return locale.New("button:does_approve", "name", name)
	case Cancel:
		return locale.New("button:does_cancel", "name", name)
	case Expected:
		return locale.New("button:does_expected", "name", name)
	case Reject:
		return locale.New("button:does_reject", "name", name)
	case Rerun:
		return locale.New("button:does_rerun", "name", name)
	case Resend:
		return locale.New("button:does_resend")
	case Resume:
		return locale.New("button:does_resume", "name", name)
	case Run:
		return locale.New("button:does_run", "name", name)
	case Unmute:
		return locale.New("button:does_unmute", "name", name)
	default:
		return locale.Text{}
	}
}

// NeedsConfirmation reports whether one tap approves a run. A platform that can ask
// "Are you sure?" should do so, because released jobs cannot be called back.
func (b Button) NeedsConfirmation() bool {
	return b.Verb == Approve && b.Target.Kind == OnAttempt && !b.Preview
}

// TypedCaption introduces the button's command where there are no buttons.
func (b Button) TypedCaption() locale.Text {
	if description := b.Description(); !description.IsZero() {
		return description
	}
	return b.Label()
}

// WithTypedButtons returns the message for a place that has no buttons. Each button becomes
// a last line with the command to type, which starts with the prefix.
func (m Message) WithTypedButtons(prefix string) Message {
	m.Foot = slices.Clone(m.Foot)
	for _, b := range m.Buttons {
		m.Foot = append(m.Foot, m.Language.Say("button:typed", "caption", b.TypedCaption(), "command", prefix+b.CommandIn(m.Language)))
	}
	m.Buttons = nil
	return m
}

// EscapeName writes a table's name as one word that the command parser will not change. A table
// can have any name, so everything except letters, digits and _.$- is escaped as in a URL.
func EscapeName(name string) string {
	var word strings.Builder
	for _, r := range name {
		text := string(r)
		alphanumeric := (unicode.IsLetter(r) || unicode.IsDigit(r)) && norm.NFKC.IsNormalString(text)
		if alphanumeric || strings.ContainsRune("_.$-", r) {
			word.WriteRune(r)
			continue
		}
		for _, b := range []byte(text) {
			fmt.Fprintf(&word, "%%%02X", b)
		}
	}
	return word.String()
}

// UnescapeName undoes EscapeName, and leaves any other text unchanged.
func UnescapeName(word string) string {
	if name, err := url.PathUnescape(word); err == nil {
		return name
	}
	return word
}
