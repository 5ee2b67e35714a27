//go:build linux

package campaign

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
)

// truth is the real state of the data, and what the jobs really did.
type truth struct {
	planted  int          // days
	fixedAt  map[task]int // the last attempt that met the flaw
	finished map[task]int // rounds of the remote workflow that succeeded

	dock    *httptest.Server // what the shipping jobs call
	docking sync.Mutex
	shipped map[task]int
}

// flaw is the number of a task's bad rows. It is 1 for a marker that does not come, or a workflow
// whose first round fails. The first chain has each kind of flaw on the first day, so that every
// campaign has them all.
func flaw(k task) int64 {
	r := rand.New(rand.NewPCG(*seed, uint64(k.day)<<32|uint64(k.chain)<<8|uint64(len(k.step))))
	switch {
	case k.step == checking && (k.night == night{} || r.IntN(3) == 0):
		return 1 + r.Int64N(5)
	case k.step == waiting && r.IntN(6) == 0, k.step == triggering && (k.night == night{} || r.IntN(3) == 0):
		return 1
	}
	return 0
}

// flawFor is what an attempt must find.
func (w *world) flawFor(k task, attempt int) int64 {
	if last, fixed := w.fixedAt[k]; fixed && attempt > last {
		return 0
	}
	return flaw(k)
}

func (w *world) createTruth() {
	w.fixedAt, w.finished, w.shipped = map[task]int{}, map[task]int{}, map[task]int{}
	w.dock = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		k, _ := taskOf(r.Header.Get("X-Sluice-Job"), r.Header.Get("X-Sluice-Date"))
		w.docking.Lock()
		w.shipped[k]++
		w.docking.Unlock()
		time.Sleep(50 * time.Millisecond) // for a kill to fall in
	}))
	w.t.Cleanup(w.dock.Close)
	w.db.Do(w.t, "create table journal (chain int, day date)", "create index on journal (day)",
		"create table orders (chain int, day date, id int, customer int, note text)", "create index on orders (chain, day)")
	w.plant()
}

// plant keeps the data further ahead of the clock than one round can move it.
func (w *world) plant() {
	for ; w.planted < dayOf(w.latest)+4; w.planted++ {
		var bad []string
		for chain := range *chains {
			n := night{chain, w.planted}
			if bad = append(bad, fmt.Sprintf("(%d, %d)", chain, flaw(task{checking, n}))); flaw(task{waiting, n}) == 0 {
				w.putMarker(n)
			}
		}
		w.db.Do(w.t, fmt.Sprintf("insert into orders select chain, '%s', id, case when id > bad then id end, $q$%s$q$ from (values %s) v (chain, bad), generate_series(1, 20) id",
			night{day: w.planted}.date(), hostile, strings.Join(bad, ",")))
	}
}

func (w *world) putMarker(n night) { w.ftp.Put(w.t, fmt.Sprintf("%s/%d.done", n.date(), n.chain), "") }

// fix removes a flaw, after an attempt has ended and before anyone asks for the next.
func (w *world) fix(k task, attempt int) {
	if w.flawFor(k, attempt+1) == 0 {
		return
	}
	switch k.step {
	case waiting:
		w.putMarker(k.night)
	case checking:
		w.db.Do(w.t, fmt.Sprintf("update orders set customer = id where chain = %d and day = '%s'", k.chain, k.date()))
	}
	w.fixedAt[k] = attempt
}

func remoteTask(run fakescheduler.Run) task {
	k, _ := taskOf(run.Params["job"], run.Params["day"])
	return k
}

func (w *world) finishWorkflows() {
	for _, scheduler := range w.schedulers {
		for _, run := range scheduler.Runs() {
			if run.State != fakescheduler.Running {
				continue
			}
			if k := remoteTask(run); run.Rounds == 1 && flaw(k) > 0 {
				scheduler.Finish(run.ID, hostile)
			} else {
				scheduler.Finish(run.ID)
				w.finished[k]++
			}
		}
	}
}

// sideEffects counts how often each task has done its outside work, from the given day on.
func (w *world) sideEffects(from int) map[task]int {
	w.docking.Lock()
	done := maps.Clone(w.shipped)
	w.docking.Unlock()
	for _, scheduler := range w.schedulers {
		for _, run := range scheduler.Runs() {
			k := remoteTask(run)
			if done[k] > 0 {
				w.fail("%s has a second remote run", k)
			}
			done[k] = run.Rounds
		}
	}
	rows, err := w.db.Query("select chain, day - $1::date from journal where day >= $2::date", night{}.date(), night{day: from}.date())
	if err != nil {
		w.fail("read the journal: %v", err)
	}
	defer rows.Close()
	for rows.Next() {
		k := task{step: loading}
		if err := rows.Scan(&k.chain, &k.day); err != nil {
			w.fail("read the journal: %v", err)
		}
		done[k]++
	}
	if err := rows.Err(); err != nil {
		w.fail("read the journal: %v", err)
	}
	return done
}
