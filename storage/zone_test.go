package storage

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

var zoneTestSlot = time.Date(2027, 1, 1, 17, 0, 0, 0, time.UTC) // 01:00 in Shanghai

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// machineZone is a zone as Go has it when it comes from /etc/localtime.
func machineZone(hours int) *time.Location { return time.FixedZone(unnamedZone, hours*3600) }

// refusalIn starts on a store in a zone, and returns the refusal, if any.
func refusalIn(t *testing.T, s *Store, zone *time.Location) *ZoneChangedError {
	t.Helper()
	s.zone = zone
	err := s.KeepZone(zoneTestSlot)
	refusal, refused := errors.AsType[*ZoneChangedError](err)
	if err != nil && !refused {
		t.Fatal(err)
	}
	return refusal
}

func passedAt(id jobs.RunID, slot time.Time) jobs.Change {
	return jobs.Change{Runs: []jobs.Run{{ID: id, Attempt: 1, Job: "load", Slot: slot, State: jobs.Passed}}}
}

func TestTheZoneThatARefusalNamesIsAccepted(t *testing.T) {
	s := openIn(t, t.TempDir())
	if refusalIn(t, s, machineZone(-5)) != nil || refusalIn(t, s, machineZone(8)) != nil {
		t.Fatal("a store without runs refused a zone")
	}
	commit(t, s, passedAt(1, zoneTestSlot))
	refusal := refusalIn(t, s, machineZone(0))
	if refusal == nil || refusal.Stored != "Etc/GMT-8" {
		t.Fatalf("got %v", refusal)
	}
	for _, name := range []string{refusal.Stored, "Asia/Shanghai"} {
		if again := refusalIn(t, s, zoneNamed(t, name)); again != nil {
			t.Errorf("%s: %v", name, again)
		}
	}
}

func TestZonesThatDifferOnlyInSummerAreToldApart(t *testing.T) {
	s := openIn(t, t.TempDir())
	if refusal := refusalIn(t, s, zoneNamed(t, "Europe/London")); refusal != nil {
		t.Fatal(refusal)
	}
	commit(t, s, passedAt(1, zoneTestSlot), passedAt(2, zoneTestSlot.AddDate(0, -6, 0)), passedAt(3, zoneTestSlot.AddDate(-1, 0, 0)))
	if refusal := refusalIn(t, s, time.UTC); refusal == nil || refusal.Stored != "Europe/London" {
		t.Errorf("got %v", refusal)
	}
}

func TestTheUnnamedZoneOfFormat1IsKnownFromItsSchedules(t *testing.T) {
	s := openIn(t, t.TempDir())
	commit(t, s, passedAt(1, zoneTestSlot), jobs.Change{JobStates: []jobs.JobState{
		{Job: "hourly", Schedule: "0 * * * * Local", Next: zoneTestSlot.Add(time.Hour)},
		{Job: "load", Schedule: "0 1 * * * Local cn_workdays", Next: zoneTestSlot.AddDate(0, 0, 3)},
	}})
	if refusal := refusalIn(t, s, time.UTC); refusal == nil || refusal.Offset != "+08:00" {
		t.Fatalf("got %v", refusal)
	}
	if refusal := refusalIn(t, s, zoneNamed(t, "Asia/Shanghai")); refusal != nil {
		t.Error(refusal)
	}
}

// zoneByRule is New York as Go's embedded time zone data has it for recent years: as a rule, with no listed transitions.
func zoneByRule(t *testing.T) *time.Location {
	t.Helper()
	block := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\xff\xff\xb9\xb0\x00\x00" + "EST\x00"
	zone, err := time.LoadLocationFromTZData(unnamedZone, []byte(block+block+"\nEST5EDT,M3.2.0,M11.1.0\n"))
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestAZoneGivenByARuleIsReadAcrossALeapYear(t *testing.T) {
	s := openIn(t, t.TempDir())
	if refusal := refusalIn(t, s, zoneByRule(t)); refusal != nil {
		t.Fatal(refusal)
	}
	commit(t, s, passedAt(1, zoneTestSlot), passedAt(2, zoneTestSlot.AddDate(-3, 0, 0)))
	for _, zone := range []*time.Location{zoneByRule(t), zoneNamed(t, "America/New_York"), zoneByRule(t)} {
		if refusal := refusalIn(t, s, zone); refusal != nil {
			t.Error(refusal)
		}
	}
}
