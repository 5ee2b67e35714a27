package flow

import "github.com/sluicebot/sluice/jobs"

// Switch records a schema's switch with the next Change.
func (s *State) Switch(to jobs.Switch) { s.change.Switches = append(s.change.Switches, to) }

// Teach records a lesson for the watcher with the next Change.
func (s *State) Teach(l jobs.Lesson) { s.change.Lessons = append(s.change.Lessons, l) }
