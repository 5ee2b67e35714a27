//go:build linux

package campaign

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// fault lasts while people and jobs go on working, and has ended when inject returns.
type fault struct {
	name   string
	inject func(*world)
}

var faults = []fault{
	{"database restarts", func(w *world) {
		w.act(w.minutes(30, 60))
		time.Sleep(w.milliseconds(200))
		w.postgres.Stop()
		w.meet(checking)
		w.postgres.Start(w.t)
		w.db.SetMaxIdleConns(0) // the campaign's own are dead too
		w.db.SetMaxIdleConns(1)
	}},
	{"database hangs", func(w *world) { hang(w.toDB, func() { w.work(); w.work() }) }},
	{"database is slow", func(w *world) { slow(w.toDB, func() { w.meet(checking) }) }},
	{"FTP server restarts", func(w *world) {
		w.ftp.Stop()
		w.toFTP.Cut()
		w.meet(waiting)
		w.ftp.Start(w.t)
	}},
	{"FTP server hangs", func(w *world) { hang(w.toFTP, func() { w.meet(waiting) }) }},
	{"FTP server is slow", func(w *world) { slow(w.toFTP, func() { w.meet(waiting) }) }},
	{"scheduler is down", schedulerIsDown},
	{"platforms answer 429 and 5xx", platformsRefuse},
	{"acknowledgements are lost", loseAcks},
	{"mail server hangs", mailHangs},
	{"channel is archived", archiveChannel},
	{"disk is full", func(w *world) {
		w.fillDisk()
		w.limitFiles(unix.RLIM_INFINITY)
		w.until("room on the disk", func() bool {
			status, _ := w.Request("", http.MethodGet, "/healthz", "")
			return status == http.StatusOK
		})
		time.Sleep(time.Second) // in which the outbox records what it sent meanwhile
	}},
	{"disk is full, then SIGKILL", func(w *world) {
		full := time.Now()
		w.fillDisk()
		w.restart(doubt{at: full, cause: afterFullDisk})
	}},
	{"clock goes back", func(w *world) { w.act(-w.minutes(1, 240)); w.work() }},
	{"clock jumps forward", func(w *world) { w.act(w.minutes(180, 540)); w.work() }},
	{"reload", func(w *world) {
		w.act(w.minutes(30, 60))
		if w.Reload(w.config() + "  broken: {}") {
			w.fail("a bad config was taken")
		}
		w.reload()
		w.work()
	}},
	{"SIGTERM", func(w *world) {
		w.act(w.minutes(30, 60))
		time.Sleep(w.milliseconds(400))
		w.couldNotStore = true
		w.Stop()
		w.Start()
	}},
}

func (w *world) reload() {
	if w.edition++; !w.Reload(w.config()) {
		w.fail("a good config was refused")
	}
}

// meet keeps a fault in place until an attempt has begun and ended under it.
func (w *world) meet(s step) {
	w.work()
	free := slices.DeleteFunc(w.passed(s), func(k task) bool {
		return slices.ContainsFunc(w.sent, func(c *command) bool { return c.night == k.night }) || s != waiting && !released(w.runs[task{above[s], k.night}].last())
	})
	if len(free) == 0 {
		return
	}
	k := pick(w, free)
	w.rerunNow(k)
	w.until("an attempt of "+k.String(), func() bool {
		run := w.Latest(k.String())
		if !ended(run) && s == waiting {
			w.pass(10 * time.Minute) // to its next look
		}
		return run.Attempt > len(w.runs[k]) && ended(run)
	})
}

// hang forwards requests but drops their answers, so that a write may take effect without Sluice
// knowing.
func hang(line *servers.Proxy, meanwhile func()) {
	line.Hang(true)
	line.Stall()
	meanwhile()
	line.Hang(false)
	line.Cut()
}

func slow(line *servers.Proxy, meanwhile func()) {
	line.SetRoundTrip(80 * time.Millisecond)
	meanwhile()
	line.SetRoundTrip(0)
}

func schedulerIsDown(w *world) {
	for _, scheduler := range w.schedulers {
		scheduler.Intercept(func(func()) {}) // the next start never arrives, and no error says so
	}
	w.work()
	for _, down := range []bool{true, false} {
		for _, scheduler := range w.schedulers {
			scheduler.Outage(down)
			scheduler.ExpireSessions()
		}
		if down {
			w.work()
		}
	}
}

func platformsRefuse(w *world) {
	for _, method := range []string{"chat.postMessage", "chat.update", "files.completeUploadExternal"} {
		w.slack.Fail(method, fakeslack.Fault{Status: 429, RetryAfter: 30}, fakeslack.Fault{Status: 503}, fakeslack.Fault{Error: "internal_error"})
	}
	for _, code := range []int{fakewecom.RateLimited, fakewecom.Busy} {
		w.wecom.Inject(fakewecom.Fault{Kind: fakewecom.Markdown, Code: code})
		w.wecom.Inject(fakewecom.Fault{Kind: fakewecom.File, Code: code})
	}
	w.wecom.ExpireTokens()
	w.mailpit.Refuse("Sender", 451)
	w.raise(0)
	w.work()
	w.mailpit.Refuse("", 0)
}

func loseAcks(w *world) {
	w.slack.Fail("chat.postMessage", fakeslack.Fault{Done: true}, fakeslack.Fault{Done: true, Status: 503})
	w.slack.Fail("files.completeUploadExternal", fakeslack.Fault{Done: true})
	w.wecom.Inject(fakewecom.Fault{Via: fakewecom.Socket, Kind: fakewecom.Markdown, Hangup: true})
	var spent atomic.Bool
	w.toMail.CutAt(func(answer []byte) bool {
		if !bytes.Contains(answer, []byte("queued as")) || spent.Swap(true) {
			return false
		}
		w.mailAcks.Lock()
		defer w.mailAcks.Unlock()
		w.mailAcks.lost = append(w.mailAcks.lost, time.Now())
		return true
	})
	w.raise(0)
	time.Sleep(400 * time.Millisecond) // or an answer to a command would take the place of the post
	w.work()
}

// awaitAlert waits until an alert to the first team is in its chats on these platforms.
func (w *world) awaitAlert(platforms ...string) {
	number := w.raise(0)
	w.until("an alert in "+strings.Join(platforms, " and "), func() bool {
		w.check()
		return !slices.ContainsFunc(w.all, func(in *inbox) bool {
			return in.team == 0 && in != w.archive && slices.Contains(platforms, in.platform) && len(in.alerts[number]) == 0
		})
	})
}

// mailHangs shows that a stuck channel delays no other channel, and that a stuck message delays no
// other message in its channel: they arrive while the stuck call is still open. On a busy machine
// the call may time out first, so it tries three times.
func mailHangs(w *world) {
	w.work()
	for range 3 {
		w.toMail.Hang(true)
		w.raise(0)
		var stuck []string
		w.until("a mail to get stuck", func() bool { stuck = w.toMail.Stalled(); return len(stuck) > 0 })
		w.awaitAlert(inSlack, inWeCom)
		w.toMail.Hang(false)
		w.awaitAlert(inMail)
		overtaken := slices.Contains(w.toMail.Stalled(), stuck[0])
		w.cutMail()
		if overtaken {
			return
		}
	}
	w.fail("other messages wait for one that is stuck")
}

// cutMail ends the calls that hang. A healthy call that is in progress loses its acknowledgement
// too.
func (w *world) cutMail() {
	w.toMail.Cut()
	w.mailAcks.Lock()
	defer w.mailAcks.Unlock()
	w.mailAcks.lost = append(w.mailAcks.lost, time.Now())
}

// archiveChannel causes dead letters, checks that they are shown, and sends them again. Later,
// finish checks that they arrive.
func archiveChannel(w *world) {
	if rejected := w.slack.Rejected(); len(rejected) > w.slackRefusals {
		w.fail("Slack refused %q", rejected[w.slackRefusals:])
	}
	w.slack.Refuse(w.archive.address, "is_archived")
	w.raise(0)
	w.work()
	dead := func() bool { return strings.Contains(w.MustDo("status").Text, "Not delivered to "+w.archive.name) }
	w.until("a dead letter to show", dead)
	w.figures.deadLetters += int(w.metrics()["sluice_dead_letters"])
	w.slack.Refuse(w.archive.address, "")
	w.slackRefusals = len(w.slack.Rejected())
	harness.Eventually(w.t, "the dead letters to be sent again", func() bool {
		w.resend()
		return !dead()
	})
}

// resend sends the archived channel's dead letters again. A message may still become one just after
// the channel is back.
func (w *world) resend() { w.Do("resend " + w.archive.name) }

// fillDisk sets the file size limit to zero, so that each write fails as on a full disk.
func (w *world) fillDisk() {
	w.act(w.minutes(30, 60))
	time.Sleep(w.milliseconds(200))
	w.couldNotStore = true
	w.limitFiles(0)
	w.work()
	w.acting.Wait()
}

func (w *world) limitFiles(size uint64) {
	if err := unix.Prlimit(w.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
		w.fail("limit the size of files: %v", err)
	}
}
