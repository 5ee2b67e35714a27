package anomaly

import (
	"math"
	"slices"
)

// slotAt returns the latest slot at or before t.
func (h *history) slotAt(t int64) int64 {
	wall := h.wall(t)
	back := h.timetable.cycle
	for _, phase := range h.timetable.phases {
		back = min(back, mod(wall-phase, h.timetable.cycle))
	}
	return min(h.add(t, -back), t)
}

// slotAfter returns the next slot, even if the timetable has moved a little since this one.
func (h *history) slotAfter(slot int64) int64 {
	t := slot + h.timetable.early
	wall := h.wall(t)
	ahead := h.timetable.cycle
	for _, phase := range h.timetable.phases {
		ahead = min(ahead, mod(phase-wall-1, h.timetable.cycle)+1)
	}
	return max(h.add(t, ahead), t+1)
}

// assignSlot sets the slot of a new load.
func (h *history) assignSlot(l *load) {
	at := int64(l.at)
	slot := at
	if h.timetable.cycle != 0 {
		slot = h.nearestSlot(l)
	}
	if len(h.loads) > 0 {
		previous := int64(h.last().due)
		switch {
		case h.timetable.cycle == 0:
		case slot-previous < h.timetable.tolerance():
			// The slot is taken. This may be the next load, if it is nearer to the next slot and of the usual size.
			next := h.slotAfter(slot)
			usual := h.last().expected
			if next-at < at-slot && usual != none && math.Abs(logOf(h.size(l))-usual.float()) < math.Ln2 && !l.is(inGap) {
				slot = next
			} else {
				l.flags |= offSchedule
			}
		case at < slot-h.timetable.slack/2 && l.is(reportedLate|expectedLate) && !h.timetable.byDate:
			slot = h.slotAt(at) // this is the overdue load, and not an early one for the next slot
		}
		slot = max(slot, previous)
	}
	l.due = uint32(slot)
}

func (h *history) nearestSlot(l *load) int64 {
	at := int64(l.at)
	switch {
	case l.is(dateOnly):
		return h.slotAt(at + day/2 - 1)
	case h.isStream():
		return h.slotAt(at + hour/2 - h.wall(at)%hour)
	default:
		return h.slotAt(at + h.timetable.early)
	}
}

// continuesLast reports whether a change is another part of the last load. After an alert that
// a load was too small, any change before the next slot is taken as the missing part.
func (h *history) continuesLast(l load, reportedThin bool) bool {
	if len(h.loads) == 0 || l.is(inGap) || h.last().is(inGap|dateOnly) {
		return false
	}
	last := h.last()
	start, now := int64(last.at), int64(l.at)
	sameHour := h.wall(now)/hour == h.wall(start)/hour
	switch {
	case h.timetable.cycle == 0:
		return now-last.end() < streamPause && (sameHour || !h.isStream() && now-start < streamSpan)
	case h.isStream():
		return sameHour
	case h.slotAt(now+h.timetable.early) > int64(last.due):
		return false
	default:
		return reportedThin && !last.is(offSchedule) || now-max(start, int64(last.due)) <= h.timetable.early
	}
}

// regroup sorts the loads into the slots of a new timetable, and merges the parts of one load.
func (h *history) regroup(reportedThin bool) {
	all := slices.Clone(h.loads)
	h.loads = h.loads[:0]
	for i, l := range all {
		l.flags &^= offSchedule
		if h.timetable.cycle != 0 && h.continuesLast(l, reportedThin) && i < len(all)-1 {
			h.last().absorb(l)
			continue
		}
		h.assignSlot(&l)
		h.loads = append(h.loads, l)
	}
}
