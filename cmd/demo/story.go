package demo

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/jobs"
)

// onCall is the person in the demo's config.
const onCall = "lin"

// story plays the night step by step. After the first error, the remaining steps do nothing.
type story struct {
	*terminal
	ctx     context.Context
	service *app.Service
	dir     string
	today   time.Time
	err     error
}

func (s *story) narrate(format string, args ...any) {
	if s.err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		fmt.Fprintf(s.out, format+"\n\n", args...)
	}
}

// playUnattended plays the night with nobody at the keyboard.
func (s *story) playUnattended() {
	summary := s.untilBadRows()
	if s.err != nil {
		return
	}
	s.narrate("%s is on call, and fixes the rows.", onCall)
	s.mustSend("run fix_orders")
	s.expectPost("fix_orders", chat.Good)
	rerun := summary.ShownButtons()[0]
	s.narrate("Then %s taps %s.", onCall, rerun.Label)
	s.mustSend(rerun.Command)
	s.expectPost("orders_quality", chat.Good)
	s.untilReleased()
	s.mustSend("status")
	s.untilLateTable()
}

// playInteractively plays up to the alert, and then reads the person's commands.
func (s *story) playInteractively(in io.Reader) {
	s.untilLateTable()
	s.untilBadRows()
	s.narrate("You are %s, on call. Type a command, or a button's number.\n"+
		"Fix the rows with `run fix_orders` and then `rerun orders_quality`, or let them through with\n"+
		"`approve orders_quality`. `help` lists the commands, and `quit` or Ctrl-C ends the demo.", onCall)
	s.invite()
	background := *s // a copy, because it has an error of its own
	go background.untilReleased()
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	for s.err == nil {
		select {
		case <-s.ctx.Done():
			s.err = context.Cause(s.ctx)
		case line := <-lines:
			if line == "quit" || line == "exit" {
				return
			} else if line != "" {
				s.send(cmp.Or(s.button(line), line))
			}
		}
	}
}

// invite prints a link that signs the person on call in to the console.
func (s *story) invite() {
	if s.err != nil {
		return
	}
	var reply chat.Reply
	reply, s.err = s.service.Commands.Handle(s.ctx, request("login"))
	s.narrate("Or do it all in the browser. This link signs you in once; `login` gives another:\n  %s", reply.Message.Link)
}

// untilBadRows plays up to the check that does not pass, and returns its summary.
func (s *story) untilBadRows() chat.Message {
	marker := "orders_" + jobs.BizDate(s.today).Format("20060102") + ".done"
	s.narrate("At 01:00 the night begins with a wait for the partner's marker file. We start it by hand.")
	s.mustSend("run orders_marker --date " + s.today.Format(time.DateOnly))
	s.awaitRun("orders_marker", func(run jobs.Run) bool { return run.Wait == jobs.ForSignal })
	s.narrate("The partner finishes its load and drops %s. Sluice sees it, and checks the table.", marker)
	s.err = cmp.Or(s.err, os.WriteFile(filepath.Join(s.dir, "inbox", marker), nil, 0o600))
	summary := s.expectPost("orders_quality", chat.Bad)
	s.narrate("The downstream job, build_mart, waits.")
	return summary
}

func (s *story) untilReleased() {
	s.awaitRun("build_mart", func(run jobs.Run) bool { return run.State == jobs.Passed })
	s.narrate("build_mart was released, and ran automatically.")
}

// untilLateTable starts watching the schema, and waits for the alert about the late table.
func (s *story) untilLateTable() {
	s.narrate("Most tables have no rules. Sluice can watch them all, and learns from their past load times.")
	s.mustSend("watch on dw.main --project shop")
	for s.err == nil {
		if s.awaitPost("dw.main").Tone == chat.Bad {
			break
		}
	}
	s.mustSend("health")
}

func request(text string) chat.Request {
	return chat.Request{Origin: jobs.Origin{Platform: chat.API}, User: onCall, Text: text}
}

// send runs a command, prints its reply, and reports whether it was refused.
func (s *story) send(text string) (refused bool) {
	// Hold the lock during the command, so that its reply is printed before the posts it causes.
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, err := s.service.Commands.Handle(s.ctx, request(text))
	if err != nil {
		s.err = err
		return false
	}
	s.print(onCall+"> "+text, reply.Message, nil)
	return reply.Result.Refused()
}

// mustSend sends a command that the story depends on, and fails if it is refused.
func (s *story) mustSend(text string) {
	if s.err == nil && s.send(text) {
		s.err = fmt.Errorf("%q was refused", text)
	}
}

func (s *story) awaitRun(job string, reached func(jobs.Run) bool) {
	for s.err == nil {
		changed := s.service.Changed()
		page, err := s.service.Commands.View(request("")).Runs.List(jobs.Query{Job: job, From: s.today, To: jobs.DayStart(s.today, 1)}, 0, 1)
		if err != nil || len(page.Runs) == 1 && reached(page.Runs[0]) {
			s.err = err
			return
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
			s.err = fmt.Errorf("waiting for %s: %w", job, context.Cause(s.ctx))
		}
	}
}

// awaitPost returns the next message about a job or a schema.
func (s *story) awaitPost(name string) chat.Message {
	for s.err == nil {
		select {
		case post := <-s.posts:
			if post.Job == name {
				return post.Message
			}
		case <-s.ctx.Done():
			s.err = fmt.Errorf("waiting for the message about %s: %w", name, context.Cause(s.ctx))
		}
	}
	return chat.Message{}
}

// expectPost returns the next message about a job, and fails unless it has this tone.
func (s *story) expectPost(job string, tone chat.Tone) chat.Message {
	m := s.awaitPost(job)
	if s.err == nil && m.Tone != tone {
		s.err = fmt.Errorf("%s did not end as the demo expects", job)
	}
	return m
}
