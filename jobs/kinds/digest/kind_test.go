package digest

import (
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

func TestConfigErrors(t *testing.T) {
	for text, want := range map[string]string{
		"{period: weekly, projects: loans}": "",
		"{period: 10m}":                     "from 1h to 92d",
		"{projects: [loan]}":                `did you mean "loans"?`,
	} {
		l := configs.NewLoader(&configs.Secrets{})
		CheckProjects([]*jobs.Job{{Kind: New(l.Parse("s.yaml", []byte(text)), jobs.Env{})}}, []string{"loans"})
		if err := l.Err(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDailyPeriodsMeetAcrossDaylightSaving(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	if got := Daily.Before(time.Date(2026, 3, 8, 9, 0, 0, 0, zone), 1); !got.Equal(time.Date(2026, 3, 7, 9, 0, 0, 0, zone)) {
		t.Errorf("the period starts at %v", got)
	}
}
