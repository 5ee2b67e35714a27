package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// dateFlags holds --date and --bizdate.
type dateFlags struct{ date, bizDate string }

func (f *dateFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Func("date", "the day or time `D` for which the job is scheduled: 2027-01-02, 20270102, 2027-01-02T13:00, today or yesterday", notEmpty(&f.date))
	cmd.Flags().Func("bizdate", "the business date `D`, which is the day before the scheduled day", notEmpty(&f.bizDate))
}

// notEmpty sets a date flag. It rejects an empty value, because an unset variable in a script would
// otherwise mean today.
func notEmpty(value *string) func(string) error {
	return func(text string) error {
		*value = text
		if text == "" {
			return errors.New("it is empty; write a day such as 2027-01-02, or leave the flag out")
		}
		return nil
	}
}

func (f *dateFlags) given() bool { return f.date != "" || f.bizDate != "" }

func (f *dateFlags) parse(now time.Time) (schedule.Date, error) {
	switch {
	case f.date != "" && f.bizDate != "":
		return schedule.Date{}, errors.New("give --date or --bizdate, not both")
	case f.bizDate != "":
		return schedule.ParseBizDate(f.bizDate, now)
	default:
		return schedule.ParseDate(cmp.Or(f.date, "today"), now)
	}
}

// findJobs returns the jobs with these names, without duplicates.
func findJobs(g *graph.Graph, names []string) ([]*jobs.Job, error) {
	var found []*jobs.Job
	var errs []error
	for _, name := range names {
		if job := g.Job(name); job == nil {
			errs = append(errs, unknownJob(g, name))
		} else if !slices.Contains(found, job) {
			found = append(found, job)
		}
	}
	return found, errors.Join(errs...)
}

func unknownJob(g *graph.Graph, name string) error {
	if near, ok := configs.Nearest(name, g.Names()); ok {
		return fmt.Errorf("there is no job %q; did you mean %q?", name, near)
	}
	if _, err := schedule.ParseDate(name, time.Now()); err == nil {
		return fmt.Errorf("there is no job %q; for a day, write --date %[1]s", name)
	}
	const mostNamed = 5
	alike := slices.DeleteFunc(slices.Clone(g.Names()), func(job string) bool { return !strings.Contains(job, name) && !strings.Contains(name, job) })
	if len(alike) > 0 && len(alike) <= mostNamed {
		return fmt.Errorf("there is no job %q; similar names: %s", name, strings.Join(alike, " "))
	}
	return fmt.Errorf("there is no job %q; `sluice plan` lists them", name)
}

// attemptAt returns the first attempt of a slot, for use outside the service.
func attemptAt(slot graph.Slot, now time.Time) jobs.Attempt {
	return jobs.Attempt{Job: slot.Job.Name, Number: 1, Slot: slot.Time, NextSlot: slot.Next().Time, Started: now, Now: now}
}
