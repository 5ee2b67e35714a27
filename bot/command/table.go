// Package command runs the commands of chat, the console, the API and `sluice do`.
//
// A Handler parses a request with package syntax, and calls the command's function with a query if
// the command only reads, or with an action if it changes something. These give it a finder for its
// target, the sender's rights, the answer that it builds, and its audit trail.
package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

// commands lists every command. Help, the reference in the docs and the names that a grant may use all come from it.
var commands = []*spec{
	helpCommand, statusCommand, historyCommand, whyCommand, detailsCommand, lineageCommand, healthCommand,
	runCommand, rerunCommand, backfillCommand, cancelCommand,
	approveCommand, rejectCommand, pauseCommand, resumeCommand,
	ackCommand, muteCommand, unmuteCommand, watchCommand, expectedCommand, digestCommand, resendCommand,
	confirmCommand, auditCommand, whoamiCommand, loginCommand,
}

// labels has the button labels that are not simply a command's name or alias, and the command that each one means.
var labels = map[string]string{
	"ack all":              "ack",
	"approve missed slots": "approve --missed",
	"mute for a day":       "mute 1d",
	"rerun all":            "rerun --failed",
	"rerun downstream":     "rerun --downstream",
	"rerun failed":         "rerun --failed",
	"run it":               "run",
	"run now":              "run",
	"send again":           "resend",
	"this is expected":     "expected",
	"放行错过的调度":              "approve --missed",
	"静音一天":                 "mute 1d",
	"全部重跑":                 "rerun --failed",
	"重跑下游":                 "rerun --downstream",
	"重跑失败项":                "rerun --failed",
}

// spec describes a command. Exactly one of read and act is set.
type spec struct {
	*syntax.Command
	help locale.Code
	who  audience

	// read answers a command that changes nothing.
	read func(*query) error
	// act runs inside the engine, and takes effect once however often the request is delivered.
	act func(*action) error

	// onRemovedJobs is set if the command also acts on the runs of a job that is no longer in the config.
	onRemovedJobs bool
	// stops is set if the command stops something. Its Confirm button is then red.
	stops bool
}

// audience says who may use a command without a grant.
type audience int

const (
	grantOnly audience = iota
	owners
	viewers // anyone who may view the job
)

var grammar = newGrammar()

func newGrammar() syntax.Grammar {
	g := syntax.Grammar{Phrases: labels}
	for _, s := range commands {
		s.ReadOnly = s.act == nil
		g.Commands = append(g.Commands, s.Command)
	}
	return g
}

func specOf(c *syntax.Command) *spec { return commands[slices.Index(grammar.Commands, c)] }

// Names lists the commands.
func Names() []string { return grammar.Names() }

// Rights lists what a grant's `can` may name.
func Rights() []string { return append(Names(), alertRight.Name) }

// The flags that several commands share. A flag that one command has is in that command's file.
// docs/commands.md says what each one means.
var (
	dateFlag       = syntax.Date
	bizDateFlag    = syntax.NewFlag("bizdate", "业务日期", "D")
	attemptFlag    = syntax.NewFlag("attempt", "尝试", syntax.Number)
	pageFlag       = syntax.NewFlag("page", "页", syntax.Number)
	projectFlag    = syntax.NewFlag("project", "项目", "P")
	startFlag      = syntax.NewFlag("start", "启动", "")
	downstreamFlag = syntax.NewFlag("downstream", "下游", "")
	missedFlag     = syntax.NewFlag("missed", "错过", "")
	messageFlag    = syntax.NewFlag("message", "消息", "NAME")
	sourceFlag     = syntax.NewFlag("source", "数据源", "NAME")
	previewFlag    = syntax.NewFlag("preview", "预览", "")
	yesFlag        = syntax.NewFlag("yes", "确认", "")
	confirmFlag    = syntax.NewFlag("confirm", "确认码", "CODE")
)
