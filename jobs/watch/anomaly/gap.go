package anomaly

// harmless reports whether a gap in which nothing changed touches nothing that is awaited.
func (m *Model) harmless(from, now int64) bool {
	return now-from <= m.table.every/4 && now < m.due && m.emptied == 0 && m.judgeAt == 0
}

// gap takes a time without looks off every clock, and reports whether it was long
// enough to hide what the loads in it were.
func (m *Model) gap(from, now int64, r *Result) bool {
	if now-from > longestGap {
		m.forget(r)
		return false
	}
	if m.emptied != 0 {
		m.emptyUntil += now - max(from, m.emptied)
	}
	if len(m.loads) < 2 || now-from > m.table.every/4 || m.streams() {
		m.blind = m.blind.with(from, now)
		if m.judgeAt > from { // the rest of the load went unseen
			m.last().flags, m.judgeAt = m.last().flags|unsized, 0
		}
		if m.deadline != 0 && !m.lateness.open && now > m.deadline {
			m.await(now)
		}
		m.postpone(from, now)
		return true
	}
	m.postpone(from, now)
	return false
}

func (m *Model) postpone(from, now int64) {
	if m.deadline != 0 && now > m.due {
		m.deadline += now - max(from, m.due)
	}
}
