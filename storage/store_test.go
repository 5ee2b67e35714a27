package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs"
)

var night = time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)

func passedRun(id jobs.RunID, job string) jobs.Run {
	return jobs.Run{ID: id, Attempt: 1, Job: job, Slot: night, State: jobs.Passed}
}

func TestACommitThatFailsSavesNothing(t *testing.T) {
	s := openIn(t, t.TempDir())
	good := jobs.Change{Runs: []jobs.Run{passedRun(1, "a")}, Audit: []jobs.AuditEntry{{Who: "lin"}}}
	// bbolt refuses an empty key.
	bad := jobs.Change{Receipt: &jobs.Receipt{ID: "", Answer: []byte("yes")}}
	if err := s.Commit([]jobs.Change{good, bad}); err == nil {
		t.Fatal("the commit succeeded")
	}
	if _, found, err := s.Run(1); found || err != nil {
		t.Errorf("the run was saved: %t, %v", found, err)
	}
	if last, _, err := s.LastIDs(); last != 0 || err != nil {
		t.Errorf("the last id is %d, %v", last, err)
	}
	if who := auditedPeople(t, s); len(who) > 0 {
		t.Errorf("the audit entry was saved: %v", who)
	}
}

func TestTheIDOfADroppedRunIsNotGivenOutAgain(t *testing.T) {
	dir := t.TempDir()
	s := openIn(t, dir)
	commit(t, s, jobs.Change{Runs: []jobs.Run{passedRun(7, "a")}}, jobs.Change{Drop: []jobs.RunID{7}})
	s.Close()
	if last, _, err := openIn(t, dir).LastIDs(); last != 7 || err != nil {
		t.Errorf("the last id is %d, %v", last, err)
	}
}

func TestLastReleasedSkipsRejectedAndBrokenRuns(t *testing.T) {
	s := openIn(t, t.TempDir())
	runs := make([]jobs.Run, 4)
	for day := range runs {
		runs[day] = passedRun(jobs.RunID(day+1), "a")
		runs[day].Slot = night.AddDate(0, 0, day)
		if day > 0 {
			runs[day].State = jobs.NotPassed
		}
	}
	runs[1].Approved = &jobs.Decision{}
	runs[2].Rejected = &jobs.Decision{}
	commit(t, s, jobs.Change{Runs: runs})

	for days, want := range []jobs.RunID{0, 1, 2, 2, 2} {
		run, found, err := s.LastReleased("a", night.AddDate(0, 0, days))
		if err != nil || run.ID != want || found != (want != 0) {
			t.Errorf("before day %d: got run %d, %t, %v; want run %d", days, run.ID, found, err, want)
		}
	}
}

func auditedPeople(t *testing.T, s *Store) []string {
	t.Helper()
	var people []string
	err := s.Audit(func(_, _ string) bool { return true }, func(e jobs.AuditEntry) bool {
		people = append(people, e.Who)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return people
}

func TestPruningWorksInBatchesAndKeepsRecentRecords(t *testing.T) {
	s := openIn(t, t.TempDir())
	for day := range 5 {
		at := night.AddDate(0, 0, day)
		name := fmt.Sprint("day", day)
		commit(t, s, jobs.Change{
			Audit:   []jobs.AuditEntry{{At: at, Who: name}},
			Receipt: &jobs.Receipt{ID: name, At: at, Answer: []byte("done")},
		})
	}
	for _, wantMore := range []bool{true, false} {
		more, err := s.PruneCommands(night.AddDate(0, 0, 1), night.AddDate(0, 0, 3), 2)
		if more != wantMore || err != nil {
			t.Fatalf("more: %t, %v; want %t", more, err, wantMore)
		}
	}
	if got := auditedPeople(t, s); !slices.Equal(got, []string{"day4", "day3"}) {
		t.Errorf("the audit log has %v", got)
	}
	for id, want := range map[string]string{"day0": "", "day1": "done"} {
		if answer, err := s.Receipt(id); string(answer) != want || err != nil {
			t.Errorf("the receipt of %s is %q, %v", id, answer, err)
		}
	}
}

func TestSessionsExpireAndCanBeRevised(t *testing.T) {
	s := openIn(t, t.TempDir())
	later := night.Add(2 * time.Hour)
	err := errors.Join(
		s.AddSession("short", session.Record{User: "lin", Expires: night.Add(time.Hour)}, night),
		s.AddSession("kept", session.Record{User: "lin", Expires: later.Add(time.Hour)}, night),
		s.AddSession("revoked", session.Record{User: "chen", Expires: later.Add(time.Hour)}, later),
		s.ReviseSessions(func(r *session.Record) bool {
			r.Proof = "new"
			return r.User == "lin"
		}),
	)
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{"short": "", "kept": "new", "revoked": ""} {
		if r, found, err := s.Session(id); r.Proof != want || found != (want != "") || err != nil {
			t.Errorf("session %s: %+v, %t, %v", id, r, found, err)
		}
	}
}

func TestAnEmptyFileIsNotTakenForANewStore(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, time.UTC); !strings.Contains(fmt.Sprint(err), "sluice restore") {
		t.Errorf("got %v", err)
	}
}
