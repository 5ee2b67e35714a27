// Package command is the one command language of chat, the API and `sluice do`: its
// table, its parser, and who may do what.
package command

import (
	"slices"

	"github.com/sluicebot/sluice/jobs/locale"
)

// spec describes a command. Help, the reference in the docs and the names that a
// grant may use all come from the table of these.
type spec struct {
	name    string
	aliases []string // the Chinese one first
	usage   string   // what follows the name
	help    locale.Text
	flags   []*flag
	args    int // the most plain words it takes; anyText for a reason at the end
	who     audience
	// stored commands run inside the engine, once however often they are delivered.
	stored bool
	// onRemoved commands also act on the runs of a job that has left the config.
	onRemoved bool
	run       func(*call) error
	// link is the console's page for an answer that is about no one run. Without it, that is
	// the page of the job, table or day that the command names.
	link func(*call) string
}

const anyText = -1

// audience is who may use a command without a grant.
type audience int

const (
	granted audience = iota // nobody
	owners
	viewers // whoever may look at the job
)

// table is a function because help, which is in it, reads it.
func table() []*spec {
	return []*spec{
		helpCommand(), statusCommand, historyCommand, whyCommand, detailsCommand, lineageCommand, healthCommand,
		runCommand, rerunCommand, backfillCommand, cancelCommand,
		approveCommand, rejectCommand, pauseCommand, resumeCommand,
		ackCommand, muteCommand, unmuteCommand, watchCommand, expectedCommand, digestCommand, resendCommand,
		auditCommand, whoamiCommand, loginCommand,
	}
}

// named returns the command with this name or alias, or nil.
func named(word string) *spec {
	for _, s := range table() {
		if s.name == word || slices.Contains(s.aliases, word) {
			return s
		}
	}
	return nil
}

// Names lists the commands.
func Names() []string {
	var names []string
	for _, s := range table() {
		names = append(names, s.name)
	}
	return names
}

// Rights lists what a grant's `can` may name.
func Rights() []string { return append(Names(), alertRight.name) }
