package slack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/jobs"
)

func TestSummaryWithFilesInItsThread(t *testing.T) {
	r := newRig(t)
	m := r.post(chat.Post{Key: "k", Message: summary(), Files: []chat.File{r.file("客户不为空.xlsx", "one"), r.file("b.csv", "two")}})
	if !m.Has("❌ orders_quality", "amount >= 0", "Owners: @"+lin+", wei") || m.Buttons[1].Value != summary().Buttons[1].Command() {
		t.Errorf("got %q with %+v", m.Text, m.Buttons)
	}
	if !slices.Equal(m.Pings, []string{lin}) || !slices.Equal(m.Links, []string{summary().Link}) {
		t.Errorf("pings %q, links %q", m.Pings, m.Links)
	}
	if files := r.slack.WaitFiles(m, 2); files[0].Name != "客户不为空.xlsx" || string(files[0].Data) != "one" || string(files[1].Data) != "two" {
		t.Errorf("got %+v", files)
	}
}

func TestLaterAttemptAndItsFilesGoUnderTheFirst(t *testing.T) {
	r := newRig(t)
	first := r.post(chat.Post{Key: "1", Message: summary()})
	r.post(chat.Post{Key: "2", Message: summary(), Thread: first.TS, Files: []chat.File{r.file("a.csv", "rows")}})
	if thread := r.slack.Thread(first); len(thread) != 2 || thread[1].File == nil {
		t.Errorf("got %+v", thread)
	}
}

func TestEditTakesTheButtonsAway(t *testing.T) {
	for _, faults := range [][]fakeslack.Fault{nil, {{Error: "invalid_blocks"}}} {
		r := newRig(t)
		first := r.post(chat.Post{Key: "1", Message: summary()})
		r.slack.Fail("chat.update", faults...)
		got := r.post(chat.Post{Key: "2", Edit: first.TS, Message: chat.Message{Title: "approved: see https://e.example"}})
		if got.TS != first.TS || got.Edits != 1 || !got.Has("approved") || len(got.Buttons)+len(got.Links) > 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestDeletedSummaryLosesNothing(t *testing.T) {
	r := newRig(t)
	first := r.post(chat.Post{Key: "1", Message: summary()})
	r.slack.Delete(first)
	for _, post := range []chat.Post{
		{Key: "2", Edit: first.TS, Message: summary()},
		{Key: "3", Thread: first.TS, Message: summary(), Files: []chat.File{r.file("a.csv", "rows")}},
	} {
		if _, err := r.try(post); err != nil {
			t.Fatal(err)
		}
	}
	if got := r.slack.Messages(fakeslack.Channel); len(got) != 3 || got[2].File == nil {
		t.Errorf("got %+v", got)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for name, c := range map[string]struct {
		fault     fakeslack.Fault
		permanent bool
		wait      time.Duration
		says      string
	}{
		"not invited":       {fault: fakeslack.Fault{Error: "not_in_channel"}, permanent: true, says: "/invite"},
		"revoked":           {fault: fakeslack.Fault{Error: "token_revoked"}, permanent: true, says: "copy the token"},
		"read-only channel": {fault: fakeslack.Fault{Error: "restricted_action_read_only_channel"}, permanent: true, says: "admin"},
		"wrong address":     {fault: fakeslack.Fault{Status: http.StatusNotFound}, permanent: true, says: "api_url"},
		"unwell":            {fault: fakeslack.Fault{Error: "internal_error"}, says: "internal_error"},
		"down":              {fault: fakeslack.Fault{Status: http.StatusServiceUnavailable}, says: "503"},
		"an empty answer":   {fault: fakeslack.Fault{Body: "{}"}, says: "names no message"},
		"a proxy's page":    {fault: fakeslack.Fault{Body: "<html>"}},
		"429":               {fault: fakeslack.Fault{Status: http.StatusTooManyRequests, RetryAfter: 7}, wait: 7 * time.Second},
		"429 with no wait":  {fault: fakeslack.Fault{Status: http.StatusTooManyRequests}, wait: defaultWait},
		"a busy workspace":  {fault: fakeslack.Fault{Error: "message_limit_exceeded"}, wait: defaultWait},
		"a limit in a 200":  {fault: fakeslack.Fault{Error: "ratelimited"}, wait: defaultWait},
	} {
		r := newRig(t)
		r.slack.Fail("chat.postMessage", c.fault)
		_, err := r.try(chat.Post{Key: "k", Message: summary()})
		limited := &chat.RetryAfter{}
		errors.As(err, &limited)
		if err == nil || errors.Is(err, chat.ErrPermanent) != c.permanent || limited.Wait != c.wait || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v", name, err)
		}
		if r.post(chat.Post{Key: "k", Message: summary()}); len(r.slack.All()) != 1 {
			t.Errorf("%s: %d messages after the retry", name, len(r.slack.All()))
		}
	}
}

func TestDeadSlackIsRetriedAndNamesNoAddress(t *testing.T) {
	r := newRig(t)
	r.slack.SetDead(true)
	for range 3 {
		if _, err := r.try(chat.Post{Key: "k", Message: summary()}); !mayHaveArrived(err) || strings.Contains(err.Error(), "/api/") {
			t.Fatalf("got %v", err)
		}
	}
	r.slack.SetDead(false)
	r.post(chat.Post{Key: "k", Message: summary()})
}

func TestPostWhoseAnswerWasLostArrivesOnce(t *testing.T) {
	for name, lost := range map[string]fakeslack.Fault{
		"connection cut": {Done: true},
		"error in a 200": {Done: true, Error: "fatal_error"},
		"bad gateway":    {Done: true, Status: http.StatusBadGateway},
	} {
		for _, restart := range []bool{false, true} {
			r := newRig(t)
			root := r.post(chat.Post{Key: "root", Message: summary()})
			for _, thread := range []string{"", root.TS} {
				post := chat.Post{Key: "k" + thread, Message: summary(), Thread: thread}
				r.slack.Fail("chat.postMessage", lost)
				if _, err := r.try(post); !mayHaveArrived(err) {
					t.Fatalf("%s: got %v", name, err)
				}
				if restart {
					r.start(r.slack.HTTPConfig())
				}
				if got := r.post(post); got.Thread != thread {
					t.Errorf("%s: the reference is that of %+v", name, got)
				}
			}
			if n := len(r.slack.All()); n != 3 {
				t.Errorf("%s, restart %v: %d messages, want 3", name, restart, n)
			}
		}
	}
}

func TestPostThatSlackWasSlowToShowArrivesOnce(t *testing.T) {
	r := newRig(t)
	slow := chat.Post{Key: "slow", Message: summary()}
	r.slack.Fail("chat.postMessage", fakeslack.Fault{Status: http.StatusGatewayTimeout})
	if _, err := r.try(slow); !mayHaveArrived(err) {
		t.Fatal(err)
	}
	r.post(chat.Post{Key: "other", Message: summary()})
	// Only now does the first try take effect.
	if _, err := r.platform.send(t.Context(), fakeslack.Channel, slow.Message, markerOf(slow.Key, false).id); err != nil {
		t.Fatal(err)
	}
	if r.post(slow); len(r.slack.All()) != 2 {
		t.Errorf("%d messages", len(r.slack.All()))
	}
}

func TestUnreadableHistoryHoldsNothingBack(t *testing.T) {
	for name, spoil := range map[string]func(*fakeslack.Server){
		"no scope": func(s *fakeslack.Server) { s.Revoke("channels:history") },
		"rate limited": func(s *fakeslack.Server) {
			s.Fail("conversations.history", slices.Repeat([]fakeslack.Fault{{Status: http.StatusTooManyRequests, RetryAfter: 60}}, 9)...)
		},
		"unwell": func(s *fakeslack.Server) {
			s.Fail("conversations.history", slices.Repeat([]fakeslack.Fault{{Error: "internal_error"}}, 9)...)
		},
	} {
		r := newRig(t)
		spoil(r.slack)
		r.slack.Fail("chat.postMessage", fakeslack.Fault{Status: http.StatusBadGateway})
		for range 3 {
			if _, err := r.try(chat.Post{Key: "k", Message: summary()}); err == nil {
				break
			} else if _, limited := chat.RateLimitWait(err); limited {
				t.Errorf("%s: the whole channel would wait", name)
			}
		}
		if n := len(r.slack.All()); n != 1 {
			t.Errorf("%s: %d messages after three tries", name, n)
		}
	}
}

func TestFileIsRetriedAloneAndArrivesOnce(t *testing.T) {
	for _, c := range []struct {
		method string
		fault  fakeslack.Fault
	}{
		{"files.getUploadURLExternal", fakeslack.Fault{Body: "{}"}},
		{fakeslack.Upload, fakeslack.Fault{Status: http.StatusForbidden}},
		{fakeslack.Upload, fakeslack.Fault{Done: true}},
		{"files.completeUploadExternal", fakeslack.Fault{Body: "{}"}},
		{"files.completeUploadExternal", fakeslack.Fault{Done: true}},
	} {
		r := newRig(t)
		post := chat.Post{Key: "k", Message: summary(), Files: []chat.File{r.file("a.csv", "rows")}}
		r.slack.Fail(c.method, c.fault)
		ref, err := r.try(post)
		if !mayHaveArrived(err) || strings.Contains(err.Error(), "/upload/") {
			t.Fatalf("%+v: got %v", c, err)
		}
		r.start(r.slack.HTTPConfig())
		post.InDoubt = true
		if _, err := r.channel.Parts(post)[1].Send(t.Context(), ref); err != nil || len(r.slack.All()) != 2 {
			t.Errorf("%+v: %d messages, %v", c, len(r.slack.All()), err)
		}
	}
}

func TestFilesThatArriveOutOfOrderAreNotTakenForEachOther(t *testing.T) {
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		r := newRig(t)
		first := r.post(chat.Post{Key: "0", Message: summary()})
		second := r.post(chat.Post{Key: "1", Message: summary(), Thread: first.TS})
		files := []chat.File{r.file("a.csv", "rows")}
		posts := []chat.Post{
			{Key: "0", Message: summary(), Files: files, InDoubt: true},
			{Key: "1", Message: summary(), Files: files, InDoubt: true, Thread: first.TS},
		}
		refs := []string{first.TS, second.TS}
		for _, i := range order {
			if _, err := r.channel.Parts(posts[i])[1].Send(t.Context(), refs[i]); err != nil {
				t.Fatal(err)
			}
		}
		if thread := r.slack.Thread(first); len(thread) != 3 {
			t.Errorf("in the order %v, the thread has %d messages, want a reply and two files", order, len(thread))
		}
	}
}

func TestFileOfAnEarlierAttemptIsNotTakenForThisOnes(t *testing.T) {
	r := newRig(t)
	files := []chat.File{r.file("a.csv", "rows")}
	first := r.post(chat.Post{Key: "1", Message: summary(), Files: files})
	r.doubted["2"] = true
	r.post(chat.Post{Key: "2", Message: summary(), Files: files, Thread: first.TS})
	if thread := r.slack.Thread(first); len(thread) != 3 {
		t.Errorf("got %+v", thread)
	}
}

func TestFileThatCannotGoIsSaidInTheThread(t *testing.T) {
	for says, spoil := range map[string]func(*rig, *chat.File){
		"file_uploads_disabled": func(r *rig, _ *chat.File) {
			r.slack.Fail("files.getUploadURLExternal", fakeslack.Fault{Error: "file_uploads_disabled"})
		},
		"add the scope files:write": func(r *rig, _ *chat.File) { r.slack.Revoke("files:write") },
		"no longer on disk":         func(_ *rig, f *chat.File) { f.Path += ".gone" },
		"it is empty":               func(r *rig, f *chat.File) { *f = r.file(f.Name, "") },
	} {
		r := newRig(t)
		file := r.file("<!channel>.csv", "rows")
		spoil(r, &file)
		ref, err := r.try(chat.Post{Key: "k", Message: summary(), Files: []chat.File{file}})
		thread := r.slack.Thread(fakeslack.Message{TS: ref})
		if err != nil || len(thread) != 1 || !thread[0].Has("<!channel>.csv could not be attached", says) || len(thread[0].Pings) > 0 {
			t.Errorf("%s: got %+v, %v", says, thread, err)
		}
	}
}

func TestFloodStaysWithinSlacksRate(t *testing.T) {
	r := newRig(t)
	waits := 0
	for i := 0; i < 70; {
		_, err := r.try(chat.Post{Key: fmt.Sprint(i), Message: summary()})
		if limited, ok := errors.AsType[*chat.RetryAfter](err); ok {
			r.clock.Advance(limited.Wait)
			waits++
		} else {
			i++
		}
	}
	if len(r.slack.All()) != 70 || len(r.slack.Rejected()) > 0 || waits != 3 || r.slack.Calls("conversations.history") != 0 {
		t.Errorf("%d posts after %d waits; rejected %q", len(r.slack.All()), waits, r.slack.Rejected())
	}
}

func TestDirectMessagesTakeFilesAndEdits(t *testing.T) {
	r := newRig(t)
	r.channel, _ = r.platform.Chat(jobs.Origin{Platform: chat.Slack, Chat: lin, Direct: true})
	m := r.post(chat.Post{Key: "1", Message: summary(), Files: []chat.File{r.file("a.csv", "rows")}})
	r.post(chat.Post{Key: "2", Message: summary(), Edit: m.TS})
	if got := r.slack.Messages(lin); len(got) != 2 || got[0].Edits != 1 || got[1].File == nil {
		t.Errorf("got %+v", got)
	}
}

func TestDirectMessageNeedsOnlyTheScopeToPost(t *testing.T) {
	r := newRig(t)
	r.slack.Revoke("im:write", "im:history")
	r.channel, _ = r.platform.Chat(jobs.Origin{Platform: chat.Slack, Chat: lin, Direct: true})
	r.post(chat.Post{Key: "1", Message: summary()})
	r.doubted["2"] = true
	if _, err := r.try(chat.Post{Key: "2", Message: summary()}); err != nil || len(r.slack.Messages(lin)) != 2 {
		t.Errorf("got %+v, %v", r.slack.Messages(lin), err)
	}
}
