// Package command runs the commands of chat, the console, the API and `sluice do`.
//
// A Handler parses a request with package syntax, and calls the command's function with a query if
// the command only reads, or with an action if it changes something. These give it a finder for its
// target, the sender's rights, the reply that it builds, and its audit trail.
package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs/locale"
)

// commands lists every command. Help, the reference in the docs and the names that a grant may use all come from it.
var commands = table{
	helpCommand, statusCommand, historyCommand, whyCommand, detailsCommand, lineageCommand, healthCommand,
	runCommand, rerunCommand, backfillCommand, cancelCommand,
	approveCommand, rejectCommand, pauseCommand, resumeCommand,
	ackCommand, muteCommand, unmuteCommand, watchCommand, expectedCommand, digestCommand, resendCommand,
	confirmCommand, auditCommand, whoamiCommand, loginCommand,
}

var grammar = commands.grammar()

// spec describes a command. Exactly one of read and act is set.
type spec struct {
	syntax.Command
	help locale.Code
	who  audience

	// read answers a command that changes nothing.
	read func(*query) error
	// act runs inside the engine, and takes effect once however often the request is delivered.
	act func(*action) error

	// onRemovedJobs is set if the command also acts on the runs of a job that is no longer in the config.
	onRemovedJobs bool
	// link returns the console's page for an answer that is not about one run. If it is nil,
	// the answer links to the job, table or day that the command names.
	link func(*query) string
}

// audience says who may use a command without a grant.
type audience int

const (
	grantOnly audience = iota
	owners
	viewers // anyone who may view the job
)

type table []*spec

func (t table) grammar() syntax.Grammar {
	var g syntax.Grammar
	for _, s := range t {
		command := s.Command
		command.ReadOnly = s.read != nil
		g = append(g, &command)
	}
	return g
}

func (t table) specOf(c *syntax.Command) *spec {
	return t[slices.IndexFunc(t, func(s *spec) bool { return s.Name == c.Name })]
}

// Names lists the commands.
func Names() []string { return grammar.Names() }

// Rights lists what a grant's `can` may name.
func Rights() []string { return append(Names(), alertRight.Name) }
