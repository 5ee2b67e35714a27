package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// prelude makes a failing command end the script, also inside a pipe or a $(…). It shares
// the script's first line, so that the line numbers in the shell's errors stay right.
//
// With pipefail alone, `yes | head` would fail and `if cmd | grep -q x` would take the wrong
// branch, because the writer is killed by SIGPIPE (status 141) when its reader has seen enough.
// sluice_writer_ended forgives that status. It first proves that the reader is gone by
// writing to the pipe, since a broken network connection raises the same signal.
const prelude = `set -e -o pipefail; shopt -s inherit_errexit 2>/dev/null || :; ` +
	`sluice_writer_ended() { if [ $? -eq 141 ] && ! (echo) 2>/dev/null; then exit 0; fi; }; `

// These go around each command that writes to a pipe. The inner subshell takes the signal
// when the writer is a builtin. The leading space keeps $( from turning into $((.
const (
	beforeWriter = ` ( trap sluice_writer_ended EXIT; ( `
	afterWriter  = ` ) ) `
)

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
}

// strict returns a shell script that fails when one of its commands does.
func strict(script string) string {
	file, err := parse(script)
	if err != nil {
		// The shell may accept syntax that the parser does not. Pipes are then still checked, but a
		// reader that stops early counts as a failure.
		return prelude + script
	}
	var text strings.Builder
	var copied uint
	for _, in := range writerWrappers(file) {
		text.WriteString(script[copied:in.offset])
		text.WriteString(in.text)
		copied = in.offset
	}
	return prelude + text.String() + script[copied:]
}

type insertion struct {
	offset uint
	text   string
}

// writerWrappers lists, in the script's order, what to insert around the writers to pipes.
func writerWrappers(file *syntax.File) []insertion {
	var insertions []insertion
	for node := range syntax.Preorder(file) {
		pipe, ok := asPipe(node)
		if !ok {
			continue
		}
		writer := pipe.X
		if earlier, ok := asPipe(writer.Cmd); ok { // a | b | c is parsed as (a | b) | c
			writer = earlier.Y
		}
		insertions = append(insertions, insertion{startOf(writer), beforeWriter}, insertion{pipe.OpPos.Offset(), afterWriter})
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	return insertions
}

func asPipe(node syntax.Node) (*syntax.BinaryCmd, bool) {
	cmd, ok := node.(*syntax.BinaryCmd)
	return cmd, ok && (cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll)
}

// startOf returns where a command starts, after any ! that negates its whole pipeline.
func startOf(stmt *syntax.Stmt) uint {
	start := stmt.End().Offset()
	if stmt.Cmd != nil {
		start = stmt.Cmd.Pos().Offset()
	}
	if len(stmt.Redirs) > 0 {
		start = min(start, stmt.Redirs[0].Pos().Offset())
	}
	return start
}
