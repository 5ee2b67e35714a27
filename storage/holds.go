package storage

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
)

type holdRecord struct {
	Job      string       `json:"job"`
	From     instant      `json:"from"`
	To       instant      `json:"to"`
	Required instant      `json:"required,omitempty"`
	Cadence  jobs.Cadence `json:"cadence"`
	Since    instant      `json:"since,omitempty"`
}

func recordHold(h jobs.Hold) holdRecord {
	return holdRecord{h.Job, instantOf(h.From), instantOf(h.To), instantOf(h.Required), h.Cadence, instantOf(h.Since)}
}

func loadHolds(records []holdRecord, zone *time.Location) []jobs.Hold {
	return each(records, func(h holdRecord) jobs.Hold {
		return jobs.Hold{Job: h.Job, From: h.From.in(zone), To: h.To.in(zone), Required: h.Required.in(zone), Cadence: h.Cadence, Since: h.Since.in(zone)}
	})
}
