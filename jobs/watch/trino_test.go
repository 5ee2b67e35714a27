//go:build trino

package watch_test

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestTrinoTablesAreAskedForTheirOwnRecord(t *testing.T) {
	lake := servers.TrinoLake(t)
	for catalog, want := range map[string]struct {
		with, compact string
		commits       int
		counts        int // for one load
	}{
		"iceberg":    {compact: "alter table iceberg.s.t execute optimize", commits: 3},
		"delta_lake": {commits: 1, counts: 1},
		"hive":       {with: "with (partitioned_by = array['part'])", counts: 1},
	} {
		t.Run(catalog, func(t *testing.T) {
			table := catalog + ".s.t"
			load := func(part string) {
				if catalog == "delta_lake" { // Trino cannot append to one in a local folder
					lake.Do(t, "drop table "+table, "create table "+table+" as select id, 1 part from unnest(sequence(1, 5 * "+part+")) x(id)")
				} else {
					lake.Do(t, values(table, "1, "+part, 5))
				}
			}
			lake.Do(t, "create schema "+catalog+".s", "create table "+table+" (id int, part int) "+want.with,
				"create view "+catalog+".s.v as select * from "+table)
			load("1")
			load("2")
			r := newRig(t, lake.URL, catalog+".s").start()
			if want.compact != "" {
				lake.Do(t, want.compact)
			}
			r.tick(time.Hour)
			before := r.table("t")
			r.asked("")
			load("3")
			r.tick(time.Hour)
			if r.want("t", 15, before.Updates+1); r.asked(count+` "`+catalog+`"."s"."t"`) != want.counts {
				t.Errorf("want %d counts", want.counts)
			}
			if downstream := r.service.Board().Lineage().Table(before.ID).Downstream; len(downstream) != 1 {
				t.Errorf("downstream of t: %+v", downstream)
			}
			err := r.Read(t.Context(), func(s warehouse.Session) error {
				stats := warehouse.TableStats{Journal: catalog, Written: "some"}
				commits, err := s.Dialect().(warehouse.HistoryReader).Commits(t.Context(), s, warehouse.Name{catalog, "s", "t"}, stats)
				if len(commits) != want.commits || len(commits) > 0 && time.Since(commits[0].Time).Abs() > time.Hour || catalog == "iceberg" && commits[2].Rows != 5 {
					t.Errorf("its history is %+v", commits)
				}
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
}
