//go:build unix

package shell

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// grace is how long a script has to clean up after SIGTERM.
const grace = 5 * time.Second

// guardScript is the leader of the script's process group, and kills the group when its own input
// closes. That happens even if Sluice is killed, so a rerun never overlaps the previous attempt.
const guardScript = `trap '' TERM INT HUP; echo; read -r _; rm -rf "$1"; kill -s KILL 0`

// run runs a script until it ends or the context is done, and then kills whatever is left of its
// process group.
func run(ctx context.Context, cmd *exec.Cmd, private string) error {
	group, release, err := startGuard(private)
	if err != nil {
		return err
	}
	defer release()
	mark := "SLUICE_TMP=" + private
	cmd.Env = append(cmd.Env, mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.WaitDelay = time.Second // a background process may keep the output open
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		if errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		return err
	case <-ctx.Done():
	}
	signal(group, mark, syscall.SIGTERM)
	select {
	case <-ended:
		signal(group, mark, syscall.SIGKILL)
	case <-time.After(grace):
		signal(group, mark, syscall.SIGKILL)
		_ = cmd.Process.Kill() // it may have left the group
		<-ended
	}
	return context.Cause(ctx)
}

func startGuard(private string) (group int, release func(), err error) {
	guard := exec.Command("/bin/sh", "-c", guardScript, "sluice-guard", private)
	guard.Env = []string{"PATH=" + os.Getenv("PATH")}
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	guardInput, inErr := guard.StdinPipe()
	ready, outErr := guard.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, nil, err
	}
	if err := guard.Start(); err != nil {
		return 0, nil, err
	}
	_, _ = ready.Read(make([]byte, 1)) // wait until its trap is set
	return guard.Process.Pid, func() {
		// The group's number cannot be reused until the guard has been reaped.
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		guardInput.Close()
		_ = guard.Wait() // the error only says that it was killed
	}, nil
}

// signal sends a signal to the group. On Linux it also reaches children that started their own
// group, as timeout(1) and setsid do, by finding the marker in their environment.
func signal(group int, mark string, sig syscall.Signal) {
	_ = syscall.Kill(-group, sig) // it may be gone
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range environments {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		if itsGroup, err := syscall.Getpgid(pid); err != nil || itsGroup == group {
			continue
		}
		if env, _ := os.ReadFile(file); bytes.Contains(env, []byte(mark+"\x00")) {
			_ = syscall.Kill(pid, sig)
		}
	}
}
