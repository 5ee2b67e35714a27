package jobs

import (
	"slices"
	"time"
)

// Problem is one thing that is wrong with a subject, such as a failed run or a late load.
type Problem[P any] interface {
	// SameAs reports whether both describe the same problem, perhaps at different times.
	SameAs(P) bool
}

// Incident is a period in which something is wrong with a job, a table or an alert from another
// system. It opens with its first problem and ends when none is left. A problem after that
// opens the subject's next incident, so Subject and Opened together identify one.
type Incident[P Problem[P]] struct {
	Subject Subject
	// Number increases whenever there is a new problem. A button that carries an older number is stale.
	Number   int
	Opened   time.Time
	Problems []P       // what is wrong now
	Ended    time.Time // zero while the incident is open
}

// IsOpen reports whether anything is wrong now.
func (i *Incident[P]) IsOpen() bool { return len(i.Problems) > 0 }

// Update sets what is wrong now, and opens or ends the incident as needed. It returns the
// problems that are new, and those that are gone.
func (i *Incident[P]) Update(problems []P, now time.Time) (added, resolved []P) {
	added = without(problems, i.Problems)
	resolved = without(i.Problems, problems)
	if len(added) > 0 {
		i.Number++
	}
	switch {
	case !i.IsOpen() && len(problems) > 0:
		i.Opened = now
		i.Ended = time.Time{}
	case i.IsOpen() && len(problems) == 0:
		i.Ended = now
	}
	i.Problems = problems
	return added, resolved
}

func without[P Problem[P]](problems, others []P) (rest []P) {
	for _, p := range problems {
		if !slices.ContainsFunc(others, p.SameAs) {
			rest = append(rest, p)
		}
	}
	return rest
}
