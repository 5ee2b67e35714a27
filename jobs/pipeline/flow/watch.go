package flow

import "github.com/sluicebot/sluice/jobs"

// OverrideWatch records with the next Change that a person turned a schema's watching on or off.
func (s *State) OverrideWatch(o jobs.WatchOverride) {
	s.memory.change.WatchOverrides = append(s.memory.change.WatchOverrides, o)
}

// AddFeedback records with the next Change that a person marked a table's anomalies as expected.
func (s *State) AddFeedback(f jobs.Feedback) {
	s.memory.change.Feedback = append(s.memory.change.Feedback, f)
}
