package anomaly

import "slices"

// trackedAnomaly is the latest anomaly of one kind. It reports its changes in a Result.
type trackedAnomaly struct {
	Anomaly
	open bool
	// replaced is set if it took the place of an open anomaly. It only matters during the
	// observation that raised it, so it is not stored.
	replaced bool
}

func (t *trackedAnomaly) isOpen(cause Cause) bool { return t.open && t.Cause == cause }

func (t *trackedAnomaly) raise(a Anomaly, r *Result) {
	*t = trackedAnomaly{Anomaly: a, open: true, replaced: t.open}
	r.Raised = slices.DeleteFunc(r.Raised, func(other Anomaly) bool { return other.Kind == a.Kind })
	r.Raised = append(r.Raised, a)
}

// resolve ends the anomaly because the table is back to normal.
func (t *trackedAnomaly) resolve(r *Result) { t.end(false, r) }

// adopt ends the anomaly because it has become the baseline.
func (t *trackedAnomaly) adopt(r *Result) { t.end(true, r) }

func (t *trackedAnomaly) end(adopted bool, r *Result) {
	if !t.open {
		return
	}
	t.open = false
	a := t.Anomaly
	if i := slices.Index(r.Raised, a); i >= 0 {
		r.Raised = slices.Delete(r.Raised, i, i+1)
		if !t.replaced {
			return // it began and ended in one observation, so there is nothing to report
		}
	}
	a.Adopted = adopted
	r.Recovered = append(r.Recovered, a)
}

// state returns Unhealthy while the anomaly is open.
func (t *trackedAnomaly) state(learning bool) State {
	switch {
	case t.open:
		return Unhealthy
	case learning:
		return Learning
	default:
		return Healthy
	}
}
