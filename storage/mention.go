package storage

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

type mentionRecord struct {
	Jobs    []string    `json:"jobs"`
	Without locale.Text `json:"without"`
}

func recordMention(m *jobs.Mention) *mentionRecord {
	if m == nil {
		return nil
	}
	return &mentionRecord{m.Jobs, m.Without}
}

func (m *mentionRecord) load() *jobs.Mention {
	if m == nil {
		return nil
	}
	return &jobs.Mention{Jobs: m.Jobs, Without: m.Without}
}
