package watch

import "github.com/sluicebot/sluice/jobs/warehouse"

// Trust says what a difference between a real count and a Tally means. Its values are stored.
type Trust int

// The degrees of trust.
const (
	// Estimated means that the tally rests on an estimate or an old guess, so a difference means
	// nothing.
	Estimated Trust = iota
	// Exact means that the tally has followed the table since a real count. A difference is a load
	// that the counters do not show yet.
	Exact
	// Incomplete means that the counters may have missed a write since the last load. A difference
	// is that write.
	Incomplete
)

// Tally follows a table's rows through an engine's counters, without reading the table.
type Tally struct {
	Rows  int64 `json:"rows"`
	Trust Trust `json:"trust,omitempty"`
	// Ahead is how many more rows a count found than the counters showed. The counters lag a moment
	// behind commits.
	Ahead int64 `json:"ahead,omitempty"`
}

// tableChange is what happened to a table between two polls.
type tableChange struct {
	written, rewritten bool
	guessed            bool // the new tally is likely, but not certain
	incomplete         bool // the counters may have missed a write between these two polls
}

// follow updates the tally from one poll's statistics to the next. Both must have Counters.
func (t *Tally) follow(old, now warehouse.TableStats) (m tableChange) {
	was, is := *old.Counters, *now.Counters
	fell := is.Inserted < was.Inserted || is.Updated < was.Updated || is.Deleted < was.Deleted
	if old.Identity != now.Identity {
		return t.reload(now.Rows, is.Inserted, is.Deleted)
	}
	if fell && (!is.Partitioned || is.Storage == was.Storage) {
		// After a reset, the counters hold only what has happened since the reset.
		old.Rows = 0
		was = warehouse.Counters{Storage: was.Storage}
	}
	w := writes{
		inserted: is.Inserted - was.Inserted, updated: is.Updated - was.Updated, deleted: is.Deleted - was.Deleted,
		live: now.Rows, grown: now.Rows - old.Rows, estimated: is.Upkeep != was.Upkeep,
	}
	switch {
	case is.Storage == was.Storage || w.inserted > 0 && w.grown == w.net() && old.Rows > 0 && (!w.estimated || w.live != 2*w.net()):
		m = t.add(t.committed(w))
		m.written = m.written || w.updated > 0 || w.inserted > 0 && w.grown == w.net()
	case is.Partitioned && (w.inserted != 0 || !w.estimated):
		m = t.add(w.grown, false)
		m.written = m.written || w.inserted != 0
		m.incomplete = w.grown != w.net()
	case !is.Partitioned && (w.inserted > 0 || w.live == 0 && w.grown < 0):
		return t.reload(w.live, w.inserted, w.deleted)
	default: // compacted, or reloaded a moment ago
		m.incomplete = true
	}
	m.incomplete = m.incomplete || fell || is.Reset != was.Reset
	if m.incomplete {
		t.Trust = Incomplete
	}
	return m
}

// writes is how much the counters changed.
type writes struct {
	inserted, updated, deleted int64 // whether committed or not
	live, grown                int64 // the catalog's number of rows, and how much it changed
	estimated                  bool  // that number was replaced by an estimate in the meantime
}

func (w writes) net() int64 { return w.inserted - w.deleted }

// committed returns how many rows were added by committed writes, and whether that is a guess.
func (t *Tally) committed(w writes) (rows int64, guessed bool) {
	switch {
	case w.inserted == 0 && w.deleted == 0:
		return 0, false
	case w.grown == w.net() || w.estimated && w.live == t.Rows+w.net():
		return w.net(), false
	case w.live == 0 && w.net() < 0: // after a reset, the catalog's number of rows does not go below zero
		return w.net(), true
	case !w.estimated: // between estimates, that number follows only commits
		return w.grown, false
	case w.grown == 0 || w.live == t.Rows: // rolled back, and then vacuumed
		return 0, false
	default:
		return w.net(), true
	}
}

func (t *Tally) add(rows int64, guessed bool) tableChange {
	if rows == 0 {
		return tableChange{guessed: guessed}
	}
	if rows == t.Ahead {
		t.Ahead = 0
		t.Trust = Estimated
		return tableChange{}
	}
	guessed = guessed || t.Ahead != 0
	t.Rows = max(t.Rows+rows, 0)
	t.Ahead = 0
	return tableChange{written: true, guessed: guessed}
}

// reload handles a table that was replaced. It takes the smaller number, because the inserts may be
// those of two reloads, and an ANALYZE that runs before the counters are updated doubles the live
// rows.
func (t *Tally) reload(live, inserted, deleted int64) tableChange {
	*t = Tally{Rows: live, Trust: Exact}
	if deleted == 0 {
		t.Rows = min(live, inserted)
	}
	return tableChange{written: true, rewritten: true, guessed: live != inserted-deleted}
}

// accept notes that the model was given a change that no real count confirmed.
func (t *Tally) accept(m tableChange) {
	if m.guessed && !m.incomplete || m.written && !m.incomplete && t.Trust == Incomplete {
		t.Trust = Estimated
	}
}

// count replaces the tally with a real count.
func (t *Tally) count(rows int64, m tableChange) {
	ahead := t.Ahead + rows - t.Rows
	if t.Trust == Incomplete || m.guessed || m.rewritten {
		ahead = 0 // the counters are wrong, not behind
	}
	*t = Tally{Rows: rows, Trust: Exact, Ahead: ahead}
}
