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

type story struct {
	*terminal
	service *app.Service
	dir     string
	today   time.Time
}

// playUnattended plays the night with nobody at the keyboard.
func (s *story) playUnattended(ctx context.Context) error {
	summary, err := s.untilBadRows(ctx)
	if err != nil {
		return err
	}
	s.narrate("%s is on call, and fixes the rows.", onCall)
	if err := s.mustSend(ctx, "run fix_orders"); err != nil {
		return err
	}
	if _, err := s.awaitPost(ctx, "fix_orders", chat.Good); err != nil {
		return err
	}
	s.narrate("Then %s taps %s.", onCall, summary.ShownButtons()[0].Label)
	if err := s.mustSend(ctx, summary.ShownButtons()[0].Command); err != nil {
		return err
	}
	if _, err := s.awaitPost(ctx, "orders_quality", chat.Good); err != nil {
		return err
	}
	if err := s.untilReleased(ctx); err != nil {
		return err
	}
	if err := s.mustSend(ctx, "status"); err != nil {
		return err
	}
	return s.untilLateTable(ctx)
}

// playInteractively plays up to the alert, and then reads the person's commands.
func (s *story) playInteractively(ctx context.Context, in io.Reader) error {
	if err := s.untilLateTable(ctx); err != nil {
		return err
	}
	if _, err := s.untilBadRows(ctx); err != nil {
		return err
	}
	s.narrate("You are %s, on call. Type a command, or a button's number.\n"+
		"Fix the rows with `run fix_orders` and then `rerun orders_quality`, or let them through with\n"+
		"`approve orders_quality`. `help` lists the commands, and `quit` or Ctrl-C ends the demo.", onCall)
	if err := s.invite(ctx); err != nil {
		return err
	}
	go s.untilReleased(ctx) //nolint:errcheck // it only narrates, and ends with the demo
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case line := <-lines:
			if line == "quit" || line == "exit" {
				return nil
			} else if line == "" {
				continue
			}
			if _, err := s.send(ctx, cmp.Or(s.button(line), line)); err != nil {
				return err
			}
		}
	}
}

// invite prints a link that signs the person on call in to the console.
func (s *story) invite(ctx context.Context) error {
	reply, err := s.service.Commands.Handle(ctx, request("login"))
	if err == nil {
		s.narrate("Or do it all in the browser. This link signs you in once; `login` gives another:\n  %s", reply.Message.Link)
	}
	return err
}

func (s *story) untilBadRows(ctx context.Context) (chat.Message, error) {
	marker := "orders_" + jobs.BizDate(s.today).Format("20060102") + ".done"
	s.narrate("At 01:00 the night begins with a wait for the partner's marker file. We start it by hand.")
	if err := s.mustSend(ctx, "run orders_marker --date "+s.today.Format(time.DateOnly)); err != nil {
		return chat.Message{}, err
	}
	if err := s.awaitRun(ctx, "orders_marker", func(run jobs.Run) bool { return run.Wait == jobs.ForSignal }); err != nil {
		return chat.Message{}, err
	}
	s.narrate("The partner finishes its load and drops %s. Sluice sees it, and checks the table.", marker)
	if err := os.WriteFile(filepath.Join(s.dir, "inbox", marker), nil, 0o600); err != nil {
		return chat.Message{}, err
	}
	summary, err := s.awaitPost(ctx, "orders_quality", chat.Bad)
	if err == nil {
		s.narrate("The downstream job, build_mart, waits.")
	}
	return summary, err
}

func (s *story) untilReleased(ctx context.Context) error {
	err := s.awaitRun(ctx, "build_mart", func(run jobs.Run) bool { return run.State == jobs.Passed })
	if err == nil {
		s.narrate("build_mart was released, and ran automatically.")
	}
	return err
}

func request(text string) chat.Request {
	return chat.Request{Origin: jobs.Origin{Platform: chat.API}, User: onCall, Text: text}
}

func (s *story) send(ctx context.Context, text string) (chat.Reply, error) {
	// Hold the lock during the command, so that its reply is printed before the posts it causes.
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, err := s.service.Commands.Handle(ctx, request(text))
	if err == nil {
		s.print(onCall+"> "+text, reply.Message, nil)
	}
	return reply, err
}

// mustSend sends a command that the story depends on, and fails if it is refused.
func (s *story) mustSend(ctx context.Context, text string) error {
	reply, err := s.send(ctx, text)
	if err == nil && reply.Result.Refused() {
		err = fmt.Errorf("%q was refused", text)
	}
	return err
}

func (s *story) awaitRun(ctx context.Context, job string, reached func(jobs.Run) bool) error {
	for {
		changed := s.service.Changed()
		page, err := s.service.Commands.View(request("")).Runs.List(jobs.Query{Job: job, From: s.today, To: jobs.DayStart(s.today, 1)}, 0, 1)
		if err != nil || len(page.Runs) == 1 && reached(page.Runs[0]) {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", job, context.Cause(ctx))
		}
	}
}

// awaitPost returns the next message about a job, which must have this tone.
func (s *story) awaitPost(ctx context.Context, job string, tone chat.Tone) (chat.Message, error) {
	for {
		select {
		case post := <-s.posts:
			if post.Job != job {
				continue
			} else if post.Message.Tone != tone {
				return post.Message, fmt.Errorf("%s did not end as the demo expects", job)
			}
			return post.Message, nil
		case <-ctx.Done():
			return chat.Message{}, fmt.Errorf("waiting for the message about %s: %w", job, context.Cause(ctx))
		}
	}
}
