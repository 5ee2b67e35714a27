package files_test

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

// passwordServer serves one folder over SFTP. OpenSSH checks passwords only as root.
func passwordServer(t *testing.T, config *ssh.ServerConfig) *servers.FileServer {
	return sshServer(t, config, func(channel ssh.Channel, dir string) {
		server, _ := sftp.NewServer(channel, sftp.ReadOnly(), sftp.WithServerWorkingDirectory(dir))
		_ = server.Serve() // until the client hangs up
	})
}

type subsystem func(channel ssh.Channel, dir string)

func sshServer(t *testing.T, config *ssh.ServerConfig, serve subsystem) *servers.FileServer {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(key)
	config.AddHostKey(signer)
	listener, dir := listen(t), t.TempDir()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveSSH(conn, config, serve, dir)
		}
	}()
	return &servers.FileServer{Dir: dir, Keys: map[string]string{
		"url": fmt.Sprintf("sftp://dq:p%%40ss@%s", listener.Addr()), "host_key": ssh.FingerprintSHA256(signer.PublicKey()),
	}}
}

func serveSSH(conn net.Conn, config *ssh.ServerConfig, serve subsystem, dir string) {
	defer conn.Close()
	_, channels, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for offered := range channels {
		channel, requests, _ := offered.Accept()
		_ = (<-requests).Reply(true, nil) // the subsystem
		serve(channel, dir)
	}
}

func TestSFTPPassword(t *testing.T) {
	t.Parallel()
	admit := func(password string) (*ssh.Permissions, error) {
		if password != "p@ss" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}
	for _, config := range []*ssh.ServerConfig{
		{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return admit(string(password)) }},
		{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			if err != nil {
				return nil, err
			}
			return admit(answers[0])
		}},
	} {
		server := passwordServer(t, config)
		server.Put(t, "a.done", "")
		wantPresent(t, open(t, server.Source()), "a.done")
		wantFailure(t, server.Source("password", "mistyped"), "login as dq refused")
	}
}

func TestGarbledSFTPAnswerDoesNotMeanAbsent(t *testing.T) {
	t.Parallel()
	const version, status = 2, 101
	server := sshServer(t, &ssh.ServerConfig{NoClientAuth: true}, func(channel ssh.Channel, _ string) {
		for kind, size := byte(version), uint32(0); binary.Read(channel, binary.BigEndian, &size) == nil; kind = status {
			request := make([]byte, size)
			if _, err := io.ReadFull(channel, request); err != nil {
				return
			}
			// Its version is the client's, and each status ends after the request's id.
			_, _ = channel.Write(append([]byte{0, 0, 0, 5, kind}, request[1:5]...))
		}
	})
	if out := lastPoll(t, open(t, server.Source()), "path: a.done"); out.State != jobs.Failed || !strings.Contains(out.Reason.String(), "could not check") {
		t.Errorf("got %s (%s)", out.State, out.Reason)
	}
}
