package chat

import (
	"slices"
	"strconv"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Verb is the name of the command that a button sends.
type Verb string

// The verbs that buttons use.
const (
	Ack      Verb = "ack"
	Approve  Verb = "approve"
	Cancel   Verb = "cancel"
	Details  Verb = "details"
	Expected Verb = "expected"
	Health   Verb = "health"
	Lineage  Verb = "lineage"
	Mute     Verb = "mute"
	Pause    Verb = "pause"
	Reject   Verb = "reject"
	Rerun    Verb = "rerun"
	Resend   Verb = "resend"
	Resume   Verb = "resume"
	Run      Verb = "run"
	Status   Verb = "status"
	Unmute   Verb = "unmute"
	Why      Verb = "why"
)

// TargetKind says what a button acts on.
type TargetKind int

// The kinds of target. The zero value is for a command that takes none.
const (
	NoTarget   TargetKind = iota
	OnJob                 // a job, or one of its slots if Slot is set
	OnAttempt             // one attempt of a run; the command is refused once there is a later one
	OnTable               // a watched table or schema
	OnAlert               // another system's alert
	OnBackfill            // a backfill
	OnChannel             // a channel's undelivered messages
	OnSource              // every run that failed because a source could not be reached
	OnMessage             // everything that a merged message lists
)

// Target is what a button acts on.
type Target struct {
	Kind     TargetKind
	Name     string
	Slot     string // as written after --date
	Attempt  int    // of OnAttempt; zero means that the slot must have no run yet
	Incident int    // of OnTable; if set, the command is refused once the table has a later one
}

// Named returns a target that needs only its name.
func (k TargetKind) Named(name string) Target { return Target{Kind: k, Name: name} }

// arguments writes the target, with its flags in a language.
func (t Target) arguments(l locale.Language) []string {
	switch t.Kind {
	case OnSource:
		return []string{l.Say("button:flag_source"), t.Name}
	case OnMessage:
		return []string{l.Say("button:flag_message"), t.Name}
	case OnTable:
		if t.Incident > 0 {
			return []string{EscapeName(t.Name), l.Say("button:flag_incident"), strconv.Itoa(t.Incident)}
		}
		return []string{EscapeName(t.Name)}
	}
	var args []string
	if t.Name != "" {
		args = append(args, t.Name)
	}
	if t.Slot != "" {
		args = append(args, l.Say("button:flag_date"), t.Slot)
	}
	if t.Kind == OnAttempt {
		args = append(args, l.Say("button:flag_attempt"), strconv.Itoa(t.Attempt))
	}
	return args
}

// Option is written after a button's target: a flag with any value, or a last argument.
type Option string

// The options that take no value.
const (
	AllFailed  Option = "--failed"
	AllMissed  Option = "--missed"
	Downstream Option = "--downstream"
	SameCause  Option = "--same-cause"
	ToStart    Option = "--start" // decide whether the run may start, and never about its result
	Yes        Option = "--yes"   // skip the preview
)

// Button is a command that a tap sends: a verb, its target and its options.
type Button struct {
	Verb    Verb
	Target  Target
	Options []Option
	// Preview is set when the button acts on another job than its message is about. The
	// tap then changes nothing: it is answered with what the command would do, and a Confirm button.
	Preview bool

	// Typed is the whole command, in place of the fields above. It is for a button that
	// repeats what a person typed, such as Confirm, or that is read back from storage.
	Typed string

	Caption locale.Text // replaces the verb's usual label
	Effect  locale.Text // what a tap will do, and to what
	Primary bool
	Danger  bool
}

// NewButton returns the button for a command, in its verb's usual style.
func NewButton(verb Verb, target Target, options ...Option) Button {
	primary := verb == Rerun || verb == Run || verb == Resume || verb == Resend
	b := Button{Verb: verb, Target: target, Options: options, Primary: primary, Danger: verb == Cancel}
	// The usual description is about one thing. It would mislead for a command on many runs.
	if verb == Ack || target.Name != "" && !b.Has(Downstream) && !b.Has(AllFailed) && !b.Has(AllMissed) {
		b.Effect = usualEffect(verb, target.Name)
	}
	return b
}

// Described returns the button with another description than its verb's.
func (b Button) Described(effect locale.Text) Button {
	b.Effect = effect
	return b
}

// Labelled returns the button with another label than its verb's.
func (b Button) Labelled(caption locale.Text) Button {
	b.Caption = caption
	return b
}

// Has reports whether the button has an option.
func (b Button) Has(option Option) bool { return slices.Contains(b.Options, option) }

// ShownButton is a button in one language, as the API returns it and as a sent message is stored.
type ShownButton struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// Button returns a button that has this label and sends this command.
func (s ShownButton) Button() Button {
	return Button{Typed: s.Command, Caption: locale.Verbatim(s.Label)}
}

// ShownButtons returns the message's buttons in its language. The result is never nil.
func (m Message) ShownButtons() []ShownButton {
	shown := make([]ShownButton, len(m.Buttons))
	for i, b := range m.Buttons {
		shown[i] = ShownButton{Label: b.Label().In(m.Language), Command: b.Command()}
	}
	return shown
}
