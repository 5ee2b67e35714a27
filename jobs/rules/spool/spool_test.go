package spool_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// filled returns a finished spool in which each key has itself and a NULL as its values.
func filled(t *testing.T, keys ...string) *spool.Spool {
	t.Helper()
	set := &spool.Set{}
	t.Cleanup(set.Close)
	s := set.New()
	for _, key := range keys {
		if err := s.Add(key, []warehouse.Value{warehouse.NewValue(warehouse.Text, key), {}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Finish(); err != nil {
		t.Fatal(err)
	}
	return s
}

// pairs returns "left=right" for each pair that Match makes, with "-" for a missing record.
func pairs(t *testing.T, left, right *spool.Spool, p spool.Pairing) (found []string) {
	t.Helper()
	show := func(r *spool.Record) string {
		if r == nil {
			return "-"
		}
		if len(r.Values) != 2 || r.Values[0].Raw() != r.Key || !r.Values[1].IsNull() {
			t.Fatalf("the values of %q changed", r.Key)
		}
		return r.Key
	}
	err := spool.Match(t.Context(), left, right, p, func(l, r *spool.Record) bool {
		found = append(found, show(l)+"="+show(r))
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestRepeatedKeysArePairedAsAsked(t *testing.T) {
	left, right := filled(t, "c", "b", "", "b"), filled(t, "d", "b", "")
	for pairing, want := range map[spool.Pairing]string{spool.OneToOne: "= b=b b=- c=- -=d", spool.ManyToOne: "= b=b b=b c=- -=d"} {
		if got := strings.Join(pairs(t, left, right, pairing), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecordsThatOutgrowMemoryAreSortedAndLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const count = 200_000 // about three runs
	keys, want := make([]string, count), make([]string, count)
	for i := range count {
		keys[i] = fmt.Sprintf("%06d", i*7919%count)
		want[i] = fmt.Sprintf("%06d=-", i)
	}
	s := filled(t, keys...)
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("unmasked keys can be found in %s", files[0].Name())
	}
	if !slices.Equal(pairs(t, s, filled(t), spool.OneToOne), want) {
		t.Error("the records are not all there in order")
	}
}

func TestOnlyNeedsExactlyOneRecord(t *testing.T) {
	if filled(t).Only() != nil || filled(t, "a", "a").Only() != nil || filled(t, "a").Only().Key != "a" {
		t.Error("Only must return a record if there is one, and nil for none or two")
	}
}
