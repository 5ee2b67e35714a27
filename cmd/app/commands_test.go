package app

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
)

// hidden is a job that lin may not look at, and whose name no fuzzer will guess.
const hidden = "payroll_x7qz"

const commandsConfig = `
timezone: Asia/Shanghai
listen: 127.0.0.1:0
public_url: https://sluice.example.com
sources: {in: {url: "file:."}}
people: {lin: {slack: ULIN}}
grants: [{who: [lin], can: [all], projects: [default]}]
jobs:
  orders: {schedule: "0 1 * * *", wait_file: {source: in, path: none, attempts: 1}}
  订单_b:  {after: [orders], approval: true, wait_file: {source: in, path: sluice.yaml}}
  hourly: {schedule: "0 * * * *", wait_file: {source: in, path: none, attempts: 9}}
  ` + hidden + `: {project: hr, after: [orders], wait_file: {source: in, path: none, attempts: 1}}
  report: {after: [` + hidden + `], wait_file: {source: in, path: sluice.yaml}}
`

// serve runs a service in this process until the test ends. prepare may change it before it starts.
func serve(t testing.TB, yaml string, log *slog.Logger, prepare func(*Service)) (*Service, *testclock.Clock) {
	t.Helper()
	clock := testclock.New(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	env := Env{Path: filepath.Join(t.TempDir(), "sluice.yaml"), Clock: clock, Secrets: &configs.Secrets{}, Log: log}
	if err := os.WriteFile(env.Path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := Load(env, Whole)
	if err != nil {
		t.Fatal(err)
	}
	service, err := Open(env, config)
	if err != nil {
		t.Fatal(err)
	}
	prepare(service)
	ctx, ended := t.Context(), make(chan error)
	go func() { ended <- service.Run(ctx, nil) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return service, clock
}

// FuzzCommands holds whatever is typed to the promises: it gets an answer, changes nothing
// without a right, names no hidden job, takes effect once, and offers only buttons that can be read.
func FuzzCommands(f *testing.F) {
	for _, name := range command.Names() {
		f.Add(name + " orders")
	}
	for _, seed := range []string{
		"@DQ Bot /status default --page 2", "why report --bizdate yesterday", "重跑订单_b --下游", "rerun --failed --project default --yes",
		"rerun orders --downstream --date 2027-01-03 --attempt 1", "backfill orders 2026-12-30 20270102 --downstream --ignore-upstream",
		"approve --missed “known gap” --confirm 1a2b", "approve orders 上游已修复 --date=2027-01-02", "cancel B1", "mute hourly 2 hours",
		"run hourly --date 2027-01-03 13:00", "digest default 7d", "watch on in.x", "ack --source in", "history hourly --date today",
	} {
		f.Add(seed)
	}
	service, clock := serve(f, commandsConfig, slog.New(slog.DiscardHandler), func(*Service) {})
	clock.Advance(3 * configs.Day)
	handler := service.Commands
	f.Fuzz(func(t *testing.T, text string) {
		send := func(user, id, text string) chat.Reply {
			reply, err := handler.Handle(t.Context(), chat.Request{ID: id, User: user, Text: text, Origin: jobs.Origin{Platform: chat.Slack, Chat: "D1", Direct: true}})
			if err != nil {
				t.Fatalf("%q got no answer: %v", text, err)
			}
			if shown := fmt.Sprint(reply.Message); strings.Contains(shown, hidden) {
				t.Fatalf("%q names the hidden job: %s", text, shown)
			}
			return reply
		}
		if reply := send("USTRANGER", "", text); reply.Result == chat.Changed || strings.Contains(reply.Message.Plain(), "2027-01-01 01:00") {
			t.Fatalf("%q from a stranger: %+v", text, reply)
		}
		id := rand.Text()
		first := send("ULIN", id, text)
		if first.Result == chat.Changed && !send("ULIN", id, text).Repeat {
			t.Fatalf("%q took effect twice", text)
		}
		for _, button := range first.Message.ShownButtons() {
			if tapped := send("ULIN", "", button.Command); tapped.Result == chat.Invalid {
				t.Fatalf("%q offers %q, which is answered: %s", text, button.Command, tapped.Message.Plain())
			}
		}
	})
}
