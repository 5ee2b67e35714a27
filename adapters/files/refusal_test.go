package files_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sluicebot/sluice/jobs/kinds/wait"
	"github.com/sluicebot/sluice/jobs/login"
)

func TestARefusedSFTPPasswordIsTriedOnceUntilAPersonAsks(t *testing.T) {
	t.Parallel()
	var tries atomic.Int64
	server := passwordServer(t, &ssh.ServerConfig{PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
		if tries.Add(1) == 1 {
			return nil, errors.New("the account is disabled")
		}
		return &ssh.Permissions{}, nil
	}})
	source := open(t, server.Source())
	for range 3 {
		together(10, func(int) {
			if _, err := source.Find(t.Context(), wait.Search{Path: "a.done"}); !login.Refused(err) {
				t.Errorf("got %v", err)
			}
		})
	}
	if _, err := source.Find(login.Requested(t.Context(), time.Now()), wait.Search{Path: "a.done"}); err != nil || tries.Load() != 2 {
		t.Errorf("got %v after %d tries", err, tries.Load())
	}
}

func TestWhichFTPRepliesRefuseAPassword(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]bool{
		"530 Login incorrect.":         true,
		"530 用户名或密码错误":                 true,
		"530 Too many failed logins":   true,
		"421 Service is not available": false,
		"530 Sorry, the maximum number of clients (2) for this user are already connected.": false,
	} {
		t.Run(reply, func(t *testing.T) {
			t.Parallel()
			source := open(t, script{"USER": "331 go on", "PASS": reply}.serve(t))
			if _, err := source.Find(t.Context(), wait.Search{Path: "a.done"}); err == nil || login.Refused(err) != want {
				t.Errorf("got %v", err)
			}
		})
	}
}
