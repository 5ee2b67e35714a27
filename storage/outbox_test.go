package storage

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

func TestADeliveryOfFormat1KeepsItsPolicy(t *testing.T) {
	for stored, want := range map[string]outbox.Policy{
		`{"flow": "alerts", "group": "outage:dw", "spell": 7}`:  {RateLimit: "alerts", Group: "outage:dw"},
		`{"flow": "answers to lin", "awaited": true}`:           {RateLimit: "answers to lin", Class: outbox.Answer},
		`{"flow": "news", "optional": true}`:                    {RateLimit: "news", Class: outbox.Optional},
		`{"group": "bundle:3", "optional": true, "edit": true}`: {Group: "bundle:3", Class: outbox.Edit},
	} {
		record, err := decode[deliveryRecord]([]byte(stored))
		if err != nil {
			t.Fatal(err)
		}
		rewritten := recordDelivery(record.load(1, time.UTC))
		if got := rewritten.load(1, time.UTC).Policy; got != want {
			t.Errorf("%s: got %+v, want %+v", stored, got, want)
		}
	}
}

func TestAnIncidentOfFormat1OpenedWithItsOldestProblem(t *testing.T) {
	record, err := decode[incidentRecord]([]byte(`{"key": "job:orders", "told": ["data"], "open": [
		{"what": "failed", "event": {"kind": "finished", "at": 1000, "job": "orders", "slot": 900}},
		{"what": "failed", "event": {"kind": "finished", "at": 2000, "job": "orders", "slot": 1900}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	got := record.load(time.UTC)
	if len(got.Problems) != 2 || instantOf(got.Opened) != 1000 || got.Subject != (jobs.JobSubject{Job: "orders"}) || len(got.Notified) != 1 {
		t.Errorf("got %+v", got)
	}
}
