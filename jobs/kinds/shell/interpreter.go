package shell

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// shells are the interpreters that have `set -e` and quote as the POSIX shell does. ksh is
// left out: its pipes are sockets, so a reader that stops early looks like a failure of the writer.
var shells = []string{"sh", "ash", "dash", "bash", "zsh"}

// interpreter is the command line that runs a script, without the script's own path.
type interpreter []string

// interpreterOf reads a script's #! line. Without one, the script is for /bin/sh.
func interpreterOf(script string) interpreter {
	firstLine, _, _ := strings.Cut(script, "\n")
	if line, ok := strings.CutPrefix(firstLine, "#!"); ok && strings.TrimSpace(line) != "" {
		return strings.Fields(line)
	}
	return interpreter{"/bin/sh"}
}

// programIndex finds the program itself, which `env` and its options may precede.
func (in interpreter) programIndex() int {
	if filepath.Base(in[0]) != "env" {
		return 0
	}
	return 1 + slices.IndexFunc(in[1:], func(word string) bool {
		return !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
	})
}

func (in interpreter) name() string { return filepath.Base(in[in.programIndex()]) }

func (in interpreter) isShell() bool { return slices.Contains(shells, in.name()) }

// withPipefail replaces a dash that has no pipefail option with bash. Debian 12 and Sluice's own
// image have such a dash, and always have bash. The options keep two behaviours of dash that
// scripts rely on: echo interprets backslashes, and braces are plain text.
func (in interpreter) withPipefail() (interpreter, error) {
	at := in.programIndex()
	if in.name() != "sh" && in.name() != "dash" || !lacksPipefail(in[at]) {
		return in, nil
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		return nil, fmt.Errorf("%s cannot report a command that fails inside a pipe, so the script was not started; install bash: %w", in[at], err)
	}
	return slices.Concat(in[:at], interpreter{bash, "+B", "-O", "xpg_echo"}, in[at+1:]), nil
}

// probedShells remembers the answers of lacksPipefail by program.
var probedShells sync.Map

func lacksPipefail(program string) bool {
	if lacks, known := probedShells.Load(program); known {
		return lacks.(bool)
	}
	probe := exec.Command(program, "-c", "set -o pipefail")
	err := probe.Run()
	if probe.ProcessState == nil || !probe.ProcessState.Exited() {
		return false // It did not run. Starting the script will report why.
	}
	probedShells.Store(program, err != nil)
	return err != nil
}
