package anomaly

// recordChange decides whether a change of the table is a load, a loss of rows, or the moment
// of a reload at which the table is empty.
func (m *Model) recordChange(o Observation, now int64, afterLongGap bool, r *Result) {
	c := &m.completeness
	if o.Rows == 0 && c.rows > 0 {
		m.recordEmpty(now)
		return
	}
	refilled := c.emptySince != 0
	l := load{at: uint32(now), total: max(o.Rows, 0)}
	l.set(inGap, afterLongGap)
	if o.Rows < 0 || c.rows < 0 {
		l.flags |= unknownSize
	} else {
		l.added = o.Rows - c.rows
		l.set(rewritten, o.Rewritten || refilled || c.lostRows(o.Rows))
	}
	if refilled && !c.anomaly.open {
		c.usualEmpty = max(c.usualEmpty-c.usualEmpty/16, min(now-c.emptySince, week))
	}
	if !l.is(unknownSize) && m.history.onlyGrows() && c.lostRows(o.Rows) {
		c.shrink(o.Rows, now, r)
		switch {
		case refilled || o.Rewritten:
			l.added = o.Rows
			l.flags = l.flags&^rewritten | exceptional
		case m.freshness.loadExpected(now): // the load has come too, but the loss hides its size
			l.added = 0
			l.flags |= unknownSize
		default:
			c.rows = o.Rows
			return
		}
	}
	c.rows = max(o.Rows, UnknownRows)
	c.emptySince = 0
	m.checkSeededDates(now, r)
	m.recordLoad(l, r)
}

// recordEmpty notes that the table has no rows. That may be the middle of a reload, if a load
// is expected now or the table is often reloaded.
func (m *Model) recordEmpty(now int64) {
	c := &m.completeness
	c.emptySince = now
	c.emptyUntil = now + max(leastGrace, 2*c.usualEmpty)
	switch {
	case m.freshness.loadExpected(now):
		c.emptyUntil = max(c.emptyUntil, min(m.freshness.deadline, now+2*m.history.timetable.slack))
	case m.history.onlyGrows() && c.usualEmpty == 0:
		c.emptyUntil = now - 1
	}
}

// recordLoad records a change as a part of the last load or as a new load, and judges it.
func (m *Model) recordLoad(l load, r *Result) {
	c := &m.completeness
	now := int64(l.at)
	l.set(reportedLate, m.freshness.anomaly.open)
	l.set(expectedLate, m.freshness.excusing)
	if m.history.continuesLast(l, c.anomaly.isOpen(Thin)) {
		m.history.extendLast(l)
	} else {
		if c.judgeAt != 0 {
			c.judgeAt = now
			c.judge(now, r)
		}
		m.beginLoad(l)
	}
	m.freshness.loadArrived(now, r)
	c.judgeAt = m.lastLoadCompleteAt()
	c.judge(now, r)
}

// beginLoad closes the last load and adds l, with a forecast that does not depend on l's own size.
func (m *Model) beginLoad(l load) {
	h, volume := &m.history, &m.completeness.volume
	h.assignSlot(&l)
	if len(h.loads) > 0 {
		volume.closeLast()
		volume.addMissedLoads(m.freshness.recordMissed(&l), &l)
	}
	h.append(l)
	newSlots := h.refit()
	if newSlots {
		m.regroup()
	}
	newMeasure := h.chooseMeasure()
	// At these two points there is enough history to find the outliers among the first loads.
	learningEnds := h.updates == CompletenessUpdates || h.updates == CompletenessUpdates+4
	if newSlots || newMeasure || learningEnds {
		volume.relearn()
	}
	volume.predict(len(h.loads) - 1)
}

// regroup applies a new timetable. If that merges loads, a healthy table may go back to learning.
func (m *Model) regroup() {
	h := &m.history
	before := int64(len(h.loads))
	h.regroup(m.completeness.anomaly.isOpen(Thin))
	if !m.freshness.anomaly.open && !m.completeness.anomaly.open && h.updates <= before {
		h.updates = min(h.updates, int64(len(h.loads)))
	}
}

// lastLoadCompleteAt returns when no more parts of the last load are expected.
func (m *Model) lastLoadCompleteAt() int64 {
	h := &m.history
	start, due := int64(h.last().at), int64(h.last().due)
	if h.isStream() {
		return start + hour - h.wall(start)%hour + h.pace
	}
	var lengths []float64
	for _, l := range tail(h.loads[:len(h.loads)-1], 2*CompletenessUpdates) {
		if l.span > 0 && !l.is(anomalous) {
			lengths = append(lengths, float64(l.span))
		}
	}
	complete := start
	if len(lengths) >= 2 {
		complete += int64(1.5 * quantile(lengths, .9))
	}
	// This may be a small correction before the real load, or the first of many loads for one date.
	if start < due-h.timetable.slack || h.timetable.byDate && m.streak.loads > 0 && m.streak.from < start {
		complete = max(complete, due+h.timetable.slack)
	}
	return complete
}
