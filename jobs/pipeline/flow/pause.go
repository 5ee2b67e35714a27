package flow

import "github.com/sluicebot/sluice/jobs"

// Pause makes a job's slots wait. An attempt that has already started continues.
func (s *State) Pause(job *jobs.Job, by jobs.Decision) error {
	j := s.memory.job(job.Name)
	if j.state.Paused != nil {
		return refuse("run:already_paused", "job", job.Name, "person", j.state.Paused.By)
	}
	s.setPaused(j, &by)
	return nil
}

// Resume ends a pause, and returns how many runs were waiting for that.
func (s *State) Resume(job *jobs.Job) (int, error) {
	j := s.memory.job(job.Name)
	if j.state.Paused == nil {
		return 0, refuse("run:not_paused", "job", job.Name)
	}
	waiting := 0
	for _, r := range j.runs {
		if r.Wait == jobs.ForResume {
			waiting++
		}
	}
	s.setPaused(j, nil)
	return waiting, nil
}

func (s *State) setPaused(j *liveJob, by *jobs.Decision) {
	j.state.Paused = by
	s.memory.saveJob(j)
	s.memory.recheck(j.runs...)
	s.settle()
}
