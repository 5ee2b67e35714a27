package anomaly

import (
	"math"
	"slices"
)

// slotAt returns the latest slot at or before t.
func (m *Model) slotAt(t int64) int64 {
	wall, back := m.wall(t), m.table.cycle
	for _, phase := range m.table.phases {
		back = min(back, mod(wall-phase, m.table.cycle))
	}
	return min(m.move(t, -back), t)
}

// slotAfter returns the slot that follows one, even if the grid has moved a little since.
func (m *Model) slotAfter(slot int64) int64 {
	t := slot + m.table.early
	wall, ahead := m.wall(t), m.table.cycle
	for _, phase := range m.table.phases {
		ahead = min(ahead, mod(phase-wall-1, m.table.cycle)+1)
	}
	return max(m.move(t, ahead), t+1)
}

// within is how far apart two slots may be and still be the same one.
func (m *Model) within() int64 {
	if m.table.cycle == 0 {
		return max(m.table.every/2, 1)
	}
	return min(2*m.table.early, max(m.table.early, day/2))
}

// place gives a new load its slot.
func (m *Model) place(l *load) {
	at := int64(l.at)
	slot := at
	if m.table.cycle != 0 {
		slot = m.slotOf(l)
	}
	if len(m.loads) > 0 {
		previous := int64(m.last().due)
		switch {
		case m.table.cycle == 0:
		case slot-previous < m.within():
			// Its slot is taken. It is the next load if it is nearer to that, and as large as one.
			next, usual := m.slotAfter(slot), m.last().expected
			if next-at < at-slot && usual != none && math.Abs(logOf(m.size(l))-usual.float()) < math.Ln2 && !l.is(unseen) {
				slot = next
			} else {
				l.flags |= extra
			}
		case at < slot-m.table.slack/2 && l.is(late|taught) && !m.table.byDate:
			slot = m.slotAt(at) // the overdue load, not the next one early
		}
		slot = max(slot, previous)
	}
	l.due = uint32(slot)
}

func (m *Model) slotOf(l *load) int64 {
	at := int64(l.at)
	switch {
	case l.is(dateOnly):
		return m.slotAt(at + day/2 - 1)
	case m.streams():
		return m.slotAt(at + hour/2 - m.wall(at)%hour)
	default:
		return m.slotAt(at + m.table.early)
	}
}

// regroup sorts the loads into the slots of a new timetable, and merges those that
// turn out to be parts of one.
func (m *Model) regroup() {
	all := slices.Clone(m.loads)
	m.loads = m.loads[:0]
	for i, l := range all {
		l.flags &^= extra
		if m.table.cycle != 0 && m.joins(l) && i < len(all)-1 {
			m.last().absorb(l)
			continue
		}
		m.place(&l)
		m.loads = append(m.loads, l)
	}
	if !m.lateness.open && !m.misfit.open && m.updates <= int64(len(all)) {
		m.updates = min(m.updates, int64(len(m.loads)))
	}
}
