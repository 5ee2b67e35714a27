//go:build !unix

package shell

import (
	"context"
	"errors"
	"os/exec"
)

func run(context.Context, *exec.Cmd, string) error {
	return errors.New("shell jobs need Linux, macOS or another Unix; use an http job, or run Sluice in its container")
}
