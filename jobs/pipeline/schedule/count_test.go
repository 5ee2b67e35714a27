package schedule

import (
	"testing"
	"time"
)

func TestCountAgreesWithWalkingTheSlots(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"*/20 * * * *", "30 2 * * *", "30 1 * * *", "0 0,12 * * 1", "@monthly"} {
		cron, err := ParseCron(text, zone, nil)
		if err != nil {
			t.Fatal(err)
		}
		// Across both changes of daylight saving, from and to the middle of a day.
		for _, from := range []time.Time{time.Date(2027, 3, 1, 0, 0, 0, 0, zone), time.Date(2027, 10, 30, 1, 30, 0, 0, zone)} {
			for _, length := range []time.Duration{0, time.Second, 12 * time.Hour, 500 * time.Hour} {
				to, want := from.Add(length), 0
				for slot := cron.Next(from.Add(-time.Second)); slot.Before(to); slot = cron.Next(slot) {
					want++
				}
				if got := cron.Count(from.UTC(), to.UTC()); got != want {
					t.Errorf("%q has %d slots from %s to %s, want %d", text, got, from, to, want)
				}
			}
		}
	}
}

func TestParseIdentityFindsTheZone(t *testing.T) {
	for identity, want := range map[string]string{
		"0 1 * * * Asia/Shanghai": "Asia/Shanghai", "0 1 * * * Local cn_workdays": "Local", "@daily UTC": "UTC",
		"0 0 2 L * ? * Etc/GMT-8 office": "Etc/GMT-8", "0 0 2 ? * MON Japan": "Japan", "": "",
	} {
		if _, got, ok := ParseIdentity(identity, time.UTC); got != want || ok != (want != "") {
			t.Errorf("%q is in the zone %q, want %q", identity, got, want)
		}
	}
}
