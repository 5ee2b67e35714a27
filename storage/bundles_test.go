package storage_test

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/storage"
)

func TestABundleLeavesNothingBehindWhenReplacedOrPruned(t *testing.T) {
	store, err := storage.Open(t.TempDir(), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	at, to := time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC), outbox.Address{Channel: "data"}
	for _, b := range []alert.Bundle{
		{ID: 1, To: to, At: at, Topics: []string{"run:1", "run:10"}},
		{ID: 1, To: to, At: at, Topics: []string{"run:10", "run:11"}},
		{ID: 2, To: to, At: at.Add(time.Hour), Topics: []string{"run:11"}},
	} {
		if err := store.SaveBundle(b); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(counts map[string]int) {
		t.Helper()
		for topic, want := range counts {
			if got, err := store.BundlesOn(topic); err != nil || len(got) != want {
				t.Errorf("%s has %v, %v; want %d", topic, got, err, want)
			}
		}
	}
	expect(map[string]int{"run:1": 0, "run:10": 1, "run:11": 2})
	if _, err := store.PruneMessages(at.Add(time.Minute), 10); err != nil {
		t.Fatal(err)
	}
	expect(map[string]int{"run:10": 0, "run:11": 1})
	if _, found, err := store.Bundle(1); found || err != nil {
		t.Errorf("the old bundle: %t, %v", found, err)
	}
}
