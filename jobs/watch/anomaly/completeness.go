package anomaly

import "math"

const (
	// leastGrace is how long any table may be empty in the middle of a reload.
	leastGrace = 30 * minute
	// slightLoss is the share of its rows that a table may lose through routine cleanup.
	slightLoss = .02
)

// completeness judges the size of each load, and any loss of rows.
type completeness struct {
	history *history
	volume  volume
	// anomaly is the latest one. It is kept after it ends, so that a person can still mark it as expected.
	anomaly trackedAnomaly
	judgeAt int64 // when the last load will be complete, or 0 after its final judgement

	rows        int64   // the last count. While the table is empty, it is the count from before that.
	emptySince  int64   // 0 unless the table is empty
	emptyUntil  int64   // when the empty table becomes an anomaly
	usualEmpty  int64   // the longest time for which the table was empty without an anomaly
	allowedLoss logSize // the largest share of lost rows that a person marked as expected
}

// count returns how many rows the table has now.
func (c *completeness) count() int64 {
	if c.emptySince != 0 {
		return 0
	}
	return c.rows
}

// judge compares the last load with its normal range. Until the load is complete, it can be
// too large but not too small.
func (c *completeness) judge(now int64, r *Result) {
	h := c.history
	l := h.last()
	complete := now >= c.judgeAt
	if complete {
		c.judgeAt = 0
	}
	c.resolveLoss(now, r)
	if h.updates < CompletenessUpdates || l.expected == none || l.is(unknownSize|inGap) || h.isStream() && len(h.loads) < FreshnessUpdates {
		c.judgeAt = 0
		return
	}
	found := c.volume.compare(l, now)
	if found.Cause == Thin && !complete || found.Cause == "" && l.is(offSchedule) {
		return
	}
	wasAnomalous := l.is(anomalous)
	l.set(judged, true)
	l.set(anomalous, found.Cause != "")
	switch {
	case found.Cause == "":
		if c.anomaly.Cause == Thin || c.anomaly.Cause == Surplus || h.byTotal {
			c.anomaly.resolve(r)
		}
	case c.anomaly.isOpen(found.Cause):
		if c.volume.adoptLastingLevel() {
			c.anomaly.adopt(r)
		}
	case !wasAnomalous || c.anomaly.Cause != found.Cause:
		found.At = h.time(now)
		c.anomaly.raise(found, r)
	}
}

// lostRows reports whether a fall to this count is more than routine cleanup. It is if the
// table lost a real share of its rows, or more rows than its loads add.
func (c *completeness) lostRows(rows int64) bool {
	loss := float64(c.rows - rows)
	if loss <= 0 {
		return false
	}
	largest := 0.0
	for _, l := range tail(c.history.loads, CompletenessUpdates) {
		largest = max(largest, math.Abs(float64(l.added)))
	}
	return loss > slightLoss*float64(c.rows) || loss > largest && largest > 0
}

// shrink handles a loss of rows in a table that usually only grows.
func (c *completeness) shrink(rows, now int64, r *Result) {
	if float64(c.rows-rows) <= c.allowedLoss.float()*float64(c.rows) {
		return
	}
	c.volume.addBacklog(c.rows-rows, now)
	if !c.anomaly.isOpen(Empty) {
		c.raiseLoss(Shrunk, rows, now, r)
	}
}

func (c *completeness) raiseLoss(cause Cause, rows, now int64, r *Result) {
	low := int64(float64(c.rows) * (1 - c.allowedLoss.float()))
	c.anomaly.raise(Anomaly{
		Kind: Completeness, Cause: cause, At: c.history.time(now),
		Seen: rows, Expected: c.rows, Low: max(low, 1), High: c.rows, Total: true,
	}, r)
}

// resolveLoss ends an anomaly of lost rows when they are back, or when the table has been
// without them for long enough.
func (c *completeness) resolveLoss(now int64, r *Result) {
	if !c.anomaly.isOpen(Shrunk) && !c.anomaly.isOpen(Empty) || c.emptySince != 0 {
		return
	}
	h := c.history
	since := c.anomaly.At.Unix()
	switch {
	case c.rows >= c.anomaly.Low || h.byTotal && h.last().is(unknownSize|inGap):
		c.anomaly.resolve(r)
	case isNewNormal(len(h.loads)-h.loads.from(since), now-since):
		c.anomaly.adopt(r)
	}
}

func (c *completeness) emptyTooLong(now int64) bool {
	if c.emptySince == 0 || now <= c.emptyUntil || c.history.updates < CompletenessUpdates {
		return false
	}
	reported := c.anomaly.Cause == Empty && c.anomaly.At.Unix() >= c.emptySince
	return !reported
}

// markExpected makes the latest anomaly part of the baseline.
func (c *completeness) markExpected(now int64) {
	h := c.history
	a := &c.anomaly
	switch a.Cause {
	case Thin, Surplus:
		c.volume.allow(logOf(a.Seen)-logOf(a.Expected), now)
		if l := h.last(); a.open && l.is(anomalous) {
			l.flags &^= anomalous
			l.low = min(l.low, toLogSize(logOf(h.size(l))-.01))
			l.high = max(l.high, toLogSize(logOf(h.size(l))+.01))
		}
	case Shrunk, Empty:
		c.allowedLoss = max(c.allowedLoss, toLogSize(min(1, 1.25*float64(a.Expected-a.Seen)/float64(a.Expected))))
		if a.Cause == Empty {
			c.usualEmpty = max(c.usualEmpty, h.timetable.every)
		}
	}
	a.open = false
}
