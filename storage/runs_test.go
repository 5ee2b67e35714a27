package storage

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/session"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func commit(t *testing.T, s *Store, changes ...jobs.Change) {
	t.Helper()
	if err := s.Commit(changes); err != nil {
		t.Fatal(err)
	}
}

// filled returns a T with every field set, so that one which the records forget shows.
func filled[T any]() (value T) {
	n := 0
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch n++; {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Unix(1_800_000_000+int64(n), 0).UTC()))
		case v.Type() == reflect.TypeFor[locale.Text]():
			v.Set(reflect.ValueOf(locale.New("error:unreachable", "source", n)))
		case v.Type() == reflect.TypeFor[jobs.Severity]():
			v.SetString(string(jobs.Critical))
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.String:
			v.SetString("值" + strconv.Itoa(n))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		default:
			v.Set(reflect.ValueOf(n).Convert(v.Type()))
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func TestEveryFieldComesBack(t *testing.T) {
	s := openIn(t, t.TempDir())
	run, state, backfill, event, entry := filled[jobs.Run](), filled[jobs.JobState](), filled[jobs.Backfill](), jobs.Event{Kind: jobs.EventAck, Subject: filled[jobs.JobSubject]()}, filled[jobs.AuditEntry]()
	run.State, event.Seq = jobs.Waiting, 1
	run.Stale = nil // worked out when the run is shown
	commit(t, s, jobs.Change{
		Runs: []jobs.Run{run}, JobStates: []jobs.JobState{state}, Backfills: []jobs.Backfill{backfill}, Events: []jobs.Event{event},
		Audit: []jobs.AuditEntry{entry}, Receipt: &jobs.Receipt{ID: "r", Answer: []byte("yes")},
	})
	same := func(got, want any, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
	open, err := s.OpenRuns()
	same(open, []jobs.Run{run}, err)
	states, err := s.JobStates()
	same(states, []jobs.JobState{state}, err)
	gotBackfill, _, err := s.Backfill(backfill.ID)
	same(gotBackfill, backfill, err)
	events, err := s.Events(10)
	same(events, []jobs.Event{event}, err)
	answer, err := s.Receipt("r")
	same(string(answer), "yes", err)
	var entries []jobs.AuditEntry
	err = s.Audit(func(_, _ string) bool { return true }, func(e jobs.AuditEntry) bool { entries = append(entries, e); return true })
	same(entries, []jobs.AuditEntry{entry}, err)
}

func TestIndexesAgreeWithAPlainList(t *testing.T) {
	s, random := openIn(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	names, start := []string{"a", "a.b", "ab", "订单"}, time.Unix(1_800_000_000, 0).UTC()
	hour := func() time.Time { return start.Add(time.Duration(random.IntN(150)) * time.Hour) }
	model, last := map[string]jobs.Run{}, jobs.RunID(0)
	for range 30 {
		var changes []jobs.Change
		for range 60 {
			job, slot := names[random.IntN(len(names))], hour()
			key := fmt.Sprint(slot.Unix(), job)
			run, exists := model[key]
			if exists && random.IntN(4) == 0 {
				delete(model, key)
				changes = append(changes, jobs.Change{Drop: []jobs.RunID{run.ID}})
				continue
			} else if !exists {
				last++
				run = jobs.Run{ID: last, Job: job, Slot: slot, Attempt: 1}
			} else {
				run.Attempt += random.IntN(2)
			}
			if run.State, run.Approved = jobs.States[random.IntN(len(jobs.States))], nil; run.State.Bad() && random.IntN(2) == 0 {
				run.Approved = &jobs.Decision{}
			}
			model[key] = run
			changes = append(changes, jobs.Change{Runs: []jobs.Run{run}})
		}
		commit(t, s, changes...)

		q := jobs.Query{Job: slices.Concat(names, []string{"", "", ""})[random.IntN(7)], From: hour(), Undecided: random.IntN(2) == 0}
		q.To, q.States = q.From.Add(40*time.Hour), jobs.States[random.IntN(4):]
		var want, got []string
		for key, run := range model {
			if (q.Job == "" || run.Job == q.Job) && !run.Slot.Before(q.From) && run.Slot.Before(q.To) && slices.Contains(q.States, run.State) && (!q.Undecided || run.Approved == nil) {
				want = append(want, fmt.Sprint(key, " ", run.Ref(), run.State))
			}
		}
		slices.Sort(want)
		slices.Reverse(want)
		for more := true; more; { // in pages of 7
			count := 0
			err := s.Scan(q, func(b jobs.RunSummary) bool {
				got, q.After = append(got, fmt.Sprint(fmt.Sprint(b.Slot.Unix(), b.Job), " ", b.Ref, b.State)), &b
				count++
				return count < 7
			})
			more = err == nil && count == 7
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+v:\ngot  %v\nwant %v", q, got, want)
		}
	}
}

func TestAStoreThatIsNotOursToOpenIsLeftAlone(t *testing.T) {
	for want, spoil := range map[string]func(*bolt.Tx) error{
		"a newer Sluice wrote it": func(tx *bolt.Tx) error { return tx.Bucket(bucketMeta).Put(keyFormat, []byte(strconv.Itoa(format()+1))) },
		"not a Sluice store":      func(tx *bolt.Tx) error { return tx.DeleteBucket(bucketMeta) },
	} {
		dir := t.TempDir()
		s := openIn(t, dir)
		if err := s.db.Update(spoil); err != nil {
			t.Fatal(err)
		}
		s.Close()
		for range 2 { // the refusal must not have stamped its own version on it
			if _, err := Open(dir, time.UTC); !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(err.Error(), filepath.Join(dir, FileName)) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestARestoreSignsEveryoneOut(t *testing.T) {
	s, now := openIn(t, t.TempDir()), time.Now()
	var saved bytes.Buffer
	if err := errors.Join(s.AddSession("id", session.Record{User: "lin", Expires: now.Add(time.Hour)}, now), s.Backup(&saved)); err != nil {
		t.Fatal(err)
	}
	backup, err := zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if _, err := Restore(backup, dir, now, true); err != nil {
		t.Fatal(err)
	}
	if _, found, err := openIn(t, dir).Session("id"); found || err != nil {
		t.Errorf("found: %t, %v", found, err)
	}
}
