package flow

import "github.com/sluicebot/sluice/jobs"

// OverrideWatch records with the next Change that a person turned a schema's watching on or off.
func (s *State) OverrideWatch(o jobs.WatchOverride) {
	s.change.WatchOverrides = append(s.change.WatchOverrides, o)
}

// AddFeedback records with the next Change that a person marked a table's anomalies as expected.
func (s *State) AddFeedback(f jobs.Feedback) { s.change.Feedback = append(s.change.Feedback, f) }
