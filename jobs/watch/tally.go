package watch

import "github.com/sluicebot/sluice/jobs/warehouse"

// Trust says what it means when a real count differs from a Tally.
type Trust int

// The degrees of trust.
const (
	// Drifted: the tally rests on an estimate or an old guess, so a difference is no news.
	Drifted Trust = iota
	// Exact: it has followed the table since a count, so a difference is a load that the
	// counters do not show yet.
	Exact
	// Holed: the counters may have lost a write since the last load, so a difference is that write.
	Holed
)

// Tally follows a table's rows through an engine's counters, without reading the table.
type Tally struct {
	Rows  int64
	Trust Trust
	// Ahead is what a count found beyond the counters, which run a moment behind commits.
	Ahead int64
}

// move is what happened to a table between two looks.
type move struct {
	written, rewritten bool
	guessed            bool // the new tally is the likeliest, not the certain one
	holed              bool // the counters broke between these two looks
}

// follow brings the tally from one signal to the next. Both have Counters.
func (t *Tally) follow(old, now warehouse.TableStats) (m move) {
	was, is := *old.Counters, *now.Counters
	fell := is.Inserted < was.Inserted || is.Updated < was.Updated || is.Deleted < was.Deleted
	if old.Identity != now.Identity {
		return t.reload(now.Rows, is.Inserted, is.Deleted)
	}
	if fell && (!is.Partitioned || is.Storage == was.Storage) {
		// After a reset, all that the counters hold has happened since.
		old.Rows, was = 0, warehouse.Counters{Storage: was.Storage}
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
		m.written, m.holed = m.written || w.inserted != 0, w.grown != w.net()
	case !is.Partitioned && (w.inserted > 0 || w.live == 0 && w.grown < 0):
		return t.reload(w.live, w.inserted, w.deleted)
	default: // compacted, or reloaded a moment ago
		m.holed = true
	}
	if m.holed = m.holed || fell || is.Reset != was.Reset; m.holed {
		t.Trust = Holed
	}
	return m
}

// writes is how the counters moved.
type writes struct {
	inserted, updated, deleted int64 // committed or not
	live, grown                int64 // the catalog's rows, and their change
	estimated                  bool  // those were replaced by an estimate meanwhile
}

func (w writes) net() int64 { return w.inserted - w.deleted }

// committed returns how many rows came to stay, and whether that is a guess.
func (t *Tally) committed(w writes) (rows int64, guessed bool) {
	switch {
	case w.inserted == 0 && w.deleted == 0:
		return 0, false
	case w.grown == w.net() || w.estimated && w.live == t.Rows+w.net():
		return w.net(), false
	case w.live == 0 && w.net() < 0: // after a reset, the catalog's rows stop at zero
		return w.net(), true
	case !w.estimated: // between estimates they follow only commits
		return w.grown, false
	case w.grown == 0 || w.live == t.Rows: // rolled back, and then vacuumed
		return 0, false
	default:
		return w.net(), true
	}
}

func (t *Tally) add(rows int64, guessed bool) move {
	if rows == 0 {
		return move{guessed: guessed}
	}
	if rows == t.Ahead {
		t.Ahead, t.Trust = 0, Drifted
		return move{}
	}
	guessed = guessed || t.Ahead != 0
	t.Rows, t.Ahead = max(t.Rows+rows, 0), 0
	return move{written: true, guessed: guessed}
}

// reload takes the smaller figure: the inserts may be those of two reloads, and an
// ANALYZE that overtakes the counters doubles the live rows.
func (t *Tally) reload(live, inserted, deleted int64) move {
	*t = Tally{Rows: live, Trust: Exact}
	if deleted == 0 {
		t.Rows = min(live, inserted)
	}
	return move{written: true, rewritten: true, guessed: live != inserted-deleted}
}

// accept notes that the model took a move without a count to back it.
func (t *Tally) accept(m move) {
	if m.guessed && !m.holed || m.written && !m.holed && t.Trust == Holed {
		t.Trust = Drifted
	}
}

// count replaces the tally with a real count.
func (t *Tally) count(rows int64, m move) {
	ahead := t.Ahead + rows - t.Rows
	if t.Trust == Holed || m.guessed || m.rewritten {
		ahead = 0 // the counters are wrong, not behind
	}
	*t = Tally{Rows: rows, Trust: Exact, Ahead: ahead}
}
