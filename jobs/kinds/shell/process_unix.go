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

// guardScript leads the script's process group, and kills it when its input closes.
// That happens even if Sluice is killed, so a rerun never overlaps the attempt before.
const guardScript = `trap '' TERM INT HUP; echo; read -r _; rm -rf "$1"; kill -s KILL 0`

// run runs a script until it ends or the context does, and leaves none of its process
// group behind.
func run(ctx context.Context, cmd *exec.Cmd, private string) error {
	group, release, err := startGuard(private)
	if err != nil {
		return err
	}
	defer release()
	mark := "SLUICE_TMP=" + private
	cmd.Env, cmd.SysProcAttr = append(cmd.Env, mark), &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.WaitDelay = time.Second // for what it left in the background with its output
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
	guard.Env, guard.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	lifeline, inErr := guard.StdinPipe()
	ready, outErr := guard.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, nil, err
	}
	if err := guard.Start(); err != nil {
		return 0, nil, err
	}
	_, _ = ready.Read(make([]byte, 1)) // its trap is set
	return guard.Process.Pid, func() {
		// Until it is reaped, its number cannot pass to another group.
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		lifeline.Close()
		_ = guard.Wait() // killed, as it always is
	}, nil
}

// signal reaches the group and, on Linux, the script's children that made a group of
// their own, as timeout(1) and setsid do. Those still carry its mark.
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
