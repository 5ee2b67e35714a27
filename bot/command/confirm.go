package command

import (
	"slices"
	"strconv"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// change is something that a command does either at once, or after a preview and a confirmation.
// Such a command lists confirmFlag, and also yesFlag or, if the change is direct, previewFlag.
type change struct {
	// code is a short hash of everything that the preview shows. The Confirm button carries it and is
	// refused if the code is different by then. It must also differ once the change has been made.
	code string
	// direct changes need no confirmation, unless the command has --preview.
	direct bool
	danger bool // the Confirm button is red

	preview func() error // writes what would happen into the reply, and changes nothing
	apply   func() error
}

// carryOut applies a change if the sender has confirmed it or need not, and otherwise previews it.
func (a *action) carryOut(c change) error {
	confirming := a.line.Has(confirmFlag)
	needsPreview := a.line.Has(previewFlag) || !c.direct && !a.line.Has(yesFlag)
	if confirming && a.line.Value(confirmFlag) == c.code || !confirming && !needsPreview {
		return c.apply()
	}
	a.line.Unset(confirmFlag)
	if err := c.preview(); err != nil {
		return err
	}
	a.reply.AddLead("cmd_reply:needs_confirmation")
	confirm := chat.Button{Caption: locale.New("cmd_reply:confirm"), Typed: a.confirmation(c.code), Primary: !c.danger, Danger: c.danger}
	a.reply.Buttons = slices.Insert(a.reply.Buttons, 0, confirm)
	if confirming {
		return reply.Conflict("cmd_reply:preview_outdated")
	}
	return nil
}

// confirmation returns the command that confirms the change with a code.
func (a *action) confirmation(code string) string {
	return a.reply.Command(previewFlag, yesFlag, pageFlag) + " --confirm " + code
}

// runChange is a change to one run. It is made at once, except from a button on another job's
// message. That button has --preview, because the person may not have noticed which job it is for.
type runChange struct {
	target flow.Target
	// possible is false if the run's state does not allow the change. There is
	// then nothing to preview, and apply returns the refusal that says why.
	possible bool
	question locale.Text // the title of the preview
	effects  func()      // adds to the preview what the change will do
	apply    func() error
}

// changeRun is carryOut for a change to one run.
func (a *action) changeRun(c runChange) error {
	if !c.possible {
		return c.apply()
	}
	t := c.target
	return a.carryOut(change{code: stateCode(t), direct: true, apply: c.apply, preview: func() error {
		a.pinSlot(t)
		a.reply.Title = c.question.In(a.reply.Language)
		if t.Run != nil {
			a.line.Set(attemptFlag, strconv.Itoa(t.Run.Attempt))
			a.reply.Lead = append(a.reply.Lead, runLine(a.view.Runs.Filtered(*t.Run), locale.Verbatim(t.Job.Name), a.reply.Language).In(a.reply.Language))
		}
		c.effects()
		return nil
	}})
}

// stateCode returns the code for a change to one run. One attempt can wait for approval to start,
// wait for its file, and then fail. Approving means something else in each case, so the codes differ.
func stateCode(t flow.Target) string {
	code := flow.Token([]flow.Target{t})
	switch {
	case t.Run == nil:
		return code
	case t.Run.State.Done():
		return code + "d"
	case t.Run.Wait == jobs.ForApproval:
		return code + "a"
	default:
		return code
	}
}

// decisionCode returns the code for a change that undoes a person's decision, such as a pause.
func decisionCode(d *jobs.Decision) string { return d.At.UTC().Format("20060102150405") }

// pinSlot writes a slot into the command, so that its Confirm button means the same run when it is tapped later.
func (a *action) pinSlot(t flow.Target) {
	a.line.Unset(bizDateFlag)
	a.line.Set(dateFlag, render.SlotText(t.Job, t.Time))
}

// confirmCommand runs only if the sender has no preview to confirm. Otherwise the
// Handler has replaced it with the command of that preview's Confirm button.
var confirmCommand = &spec{
	Command: syntax.Command{Name: "confirm", Aliases: []string{"确认"}, MaxArgs: syntax.NameAndText},
	help:    "cmd_help:confirm",
	who:     viewers,
	act: func(a *action) error {
		if a.line.NumArgs() > 0 {
			return reply.Invalid("cmd_reply:confirm_takes_no_name", "typed", chat.Clip(a.line.Arg(0), maxName))
		}
		return reply.Conflict("cmd_reply:nothing_to_confirm")
	},
}
