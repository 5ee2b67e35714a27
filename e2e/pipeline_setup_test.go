package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/sluicebot/sluice/e2e/harness"
)

// pipeline is a service whose jobs a test can make pass, fail or hang. In its config,
// these words stand for a kind:
//
//	LOAD  writes its name and day to a journal
//	GATE  passes if open was called for its job and day, and else does not pass
//	HANG  waits until open is called
type pipeline struct {
	*harness.Sluice
	t  *testing.T
	db *sql.DB
}

var standIn = regexp.MustCompile(`(?m)^  ([^\s:]+): *\{(.*)\b(LOAD|GATE|HANG)\b`)

func pipelineConfig(rest string) string {
	rest = standIn.ReplaceAllStringFunc(rest, func(line string) string {
		m := standIn.FindStringSubmatch(line)
		return "  " + m[1] + ": {" + m[2] + fmt.Sprintf(map[string]string{
			"LOAD": `sql: {source: db, script: "insert into journal values ('%s $[MM-dd HH]')"}`,
			"GATE": `wait_file: {source: in, path: "%s.$[MM-dd]", attempts: 1}`,
			"HANG": `wait_file: {source: in, path: "%s.$[MM-dd]", attempts: 100000, every: 1m}`,
		}[m[3]], m[1])
	})
	if !strings.Contains(rest, "timezone:") {
		rest += "\ntimezone: UTC"
	}
	return "sources:\n  db: {url: 'sqlite:db'}\n  in: {url: 'file:in'}\nchannels:\n  oncall: {room: oncall}\n" + rest
}

// newPipeline prepares the service. With a time, its clock stands there.
func newPipeline(t *testing.T, at, config string) *pipeline {
	t.Helper()
	t.Parallel()
	p := &pipeline{Sluice: harness.New(t, pipelineConfig(config)), t: t}
	p.WriteFile("in/.keep", "")
	var err error
	if p.db, err = sql.Open("sqlite", filepath.Join(p.Dir, "db")+"?_pragma=busy_timeout(60000)&_pragma=journal_mode(wal)"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.db.Close() })
	p.exec("create table journal (entry text)")
	if at != "" {
		p.At(at)
	}
	return p
}

func startPipeline(t *testing.T, at, config string) *pipeline {
	t.Helper()
	p := newPipeline(t, at, config)
	p.Start()
	return p
}

func (p *pipeline) exec(statement string) {
	p.t.Helper()
	if _, err := p.db.Exec(statement); err != nil {
		p.t.Fatal(err)
	}
}

// open lets a GATE or HANG pass on these days, given as MM-dd.
func (p *pipeline) open(job string, days ...string) {
	for _, day := range days {
		p.WriteFile("in/"+job+"."+day, "")
	}
}

func (p *pipeline) shut(job, day string) {
	p.t.Helper()
	if err := os.Remove(filepath.Join(p.Dir, "in", job+"."+day)); err != nil {
		p.t.Fatal(err)
	}
}

// journal returns what the LOAD jobs wrote, in order.
func (p *pipeline) journal() string {
	p.t.Helper()
	var all sql.NullString
	if err := p.db.QueryRow("select group_concat(entry, ', ' order by rowid) from journal").Scan(&all); err != nil {
		p.t.Fatal(err)
	}
	return all.String
}

func (p *pipeline) wantJournal(want string) {
	p.t.Helper()
	if got := p.journal(); got != want {
		p.t.Errorf("the journal has\n%s\nwant\n%s", got, want)
	}
}

// posts returns the messages to the channel that hold all of the texts.
func (p *pipeline) posts(texts ...string) (found []string) {
lines:
	for line := range strings.Lines(p.Log()) {
		for _, text := range append(texts, "msg=posted") {
			if !strings.Contains(line, text) {
				continue lines
			}
		}
		found = append(found, line)
	}
	return found
}

func (p *pipeline) awaitPost(texts ...string) {
	p.t.Helper()
	harness.Eventually(p.t, fmt.Sprintf("a post with %q", texts), func() bool { return len(p.posts(texts...)) > 0 })
}

// waits fails unless the job's run is waiting, for this reason.
func (p *pipeline) waits(job, reason string) {
	p.t.Helper()
	p.AwaitRun(job, "to wait for "+reason, func(run harness.Run) bool { return run.State == "waiting" && strings.Contains(run.Reason, reason) })
}

// says checks a command's status, and that its answer holds each text, or lacks one that starts with !.
func says(t *testing.T, answer harness.Answer, status int, texts ...string) harness.Answer {
	t.Helper()
	if answer.Status != status {
		t.Fatalf("got %d, want %d: %s", answer.Status, status, answer.Text)
	}
	holds(t, answer.Text, texts...)
	return answer
}

func holds(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(got, text) == unwanted {
			t.Errorf("with %q unwanted: %t, got:\n%s", text, unwanted, got)
		}
	}
}

// confirm taps a button that must answer with a preview, and then taps that preview's Confirm.
func (p *pipeline) confirm(button string) {
	p.t.Helper()
	p.MustDo(says(p.t, p.Do(button), 200, "Nothing happens until you confirm").Button("Confirm"))
}
