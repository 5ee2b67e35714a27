package command

import (
	"strconv"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// previewMode says when a command shows a preview.
type previewMode bool

const (
	// ifAsked is for a change to one thing. A button on another job's message asks
	// for a preview, because the person may not have noticed which job it is for.
	ifAsked previewMode = false
	// unlessYes is for a change to many things.
	unlessYes previewMode = true
)

// previews reports whether the command must describe its change instead of making it. If so, it adds
// the Confirm button, and the caller adds a question as the title and says what would happen.
//
// The code is a short hash of everything that the preview shows. The Confirm button carries it, and gets
// a new preview if the code is different by then. It must also differ once the change has been made.
func (a *action) previews(code string, mode previewMode) bool {
	if given, confirming := a.line.Given[confirmFlag]; confirming {
		if given == code {
			return false
		}
		a.refuse(&refusal{result: chat.Conflict, text: locale.New("cmd_reply:preview_outdated")})
		delete(a.line.Given, confirmFlag)
	} else if !a.line.Has(previewFlag) && (mode == ifAsked || a.line.Has(yesFlag)) {
		return false
	}
	stops := a.rights.spec.stops
	a.reply.addButtons(chat.Button{Caption: locale.New("cmd_reply:confirm"), Typed: a.confirmation(code), Primary: !stops, Danger: stops})
	a.reply.addFoot("cmd_reply:needs_confirmation")
	return true
}

// confirmation returns the command that confirms the change with a code.
func (a *action) confirmation(code string) string {
	return a.reply.command(previewFlag, yesFlag, pageFlag) + " --confirm " + code
}

// previewsRun is previews for a change to one run. It also shows the run's current state.
func (a *action) previewsRun(t flow.Target) bool {
	if !a.line.Has(previewFlag) && !a.line.Has(confirmFlag) {
		return false
	}
	a.pinSlot(t)
	code := flow.Token([]flow.Target{t})
	if t.Run == nil {
		return a.previews(code, ifAsked)
	}
	// One attempt can wait for approval to start, wait for its file, fail, and then
	// be rejected. Approving means something else in each case, so the codes differ.
	switch {
	case t.Run.Rejected != nil:
		code += "r"
	case t.Run.State.Done():
		code += "d"
	case waitsToStart(t):
		code += "a"
	}
	a.line.Given[attemptFlag] = strconv.Itoa(t.Run.Attempt)
	if !a.previews(code, ifAsked) {
		return false
	}
	a.reply.addLeadText(a.reply.runLine(a.view.Runs.Filtered(*t.Run), t.Job.Name))
	return true
}

// decisionCode returns the code for a change that undoes a person's decision, such as a pause.
func decisionCode(d *jobs.Decision) string { return d.At.UTC().Format("20060102150405") }

// pinSlot writes a slot into the command, so that its Confirm button means the same run when it is tapped later.
func (a *action) pinSlot(t flow.Target) {
	delete(a.line.Given, bizDateFlag)
	a.line.Given[dateFlag] = render.SlotText(t.Job, t.Time)
}

// confirmCommand runs only if the sender has no preview to confirm. Otherwise the
// Handler has replaced it with the command of that preview's Confirm button.
var confirmCommand = &spec{
	Command: syntax.New("confirm", syntax.NameAndText, "确认"),
	help:    "cmd_help:confirm",
	who:     viewers,
	act: func(a *action) error {
		if name := a.line.Arg(0); name != "" {
			return invalid("cmd_reply:confirm_takes_no_name", "typed", name)
		}
		return conflict("cmd_reply:nothing_to_confirm")
	},
}
