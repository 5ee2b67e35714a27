package storage

import (
	"reflect"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

func TestTheTableIncidentsOfFormat1KeepTheirIdentity(t *testing.T) {
	s, err := Open(t.TempDir(), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	key := func(table string) jobs.TableKey { return jobs.TableKey{Schema: "dw.ods", Table: table} }
	err = s.Commit([]jobs.Change{{TableStates: []jobs.TableState{
		{TableKey: key("always_healthy"), Data: []byte(`{"tally":{"rows":5}}` + "\nmodel")},
		{TableKey: key("open"), Data: []byte(`{"told":{"name":"dw.ods.open","anomalies":["late1798851600","thin1798850000"],"incident":3,` +
			`"cause":{"name":"load","job":true},"cause_mended":1798852000000000000,"unconfirmed":true}}` + "\nmodel")},
		{TableKey: key("recovered"), Data: []byte(`{"told":{"incident":2}}` + "\nmodel")},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.db.Update(extractTableIncidents); err != nil {
		t.Fatal(err)
	}

	at := func(seconds int64) time.Time { return time.Unix(seconds, 0).UTC() }
	want := []jobs.TableIncident{{
		TableKey: key("open"), Cause: jobs.RootCause{Name: "load", Job: true}, CauseRecovered: at(1798852000), Unconfirmed: true,
		Incident: jobs.Incident[jobs.TableProblem]{
			Subject: jobs.TableSubject{Schema: "dw.ods", Table: "dw.ods.open"}, Number: 3, Opened: at(1798850000),
			Problems: []jobs.TableProblem{{Cause: "late", Since: at(1798851600)}, {Cause: "thin", Since: at(1798850000)}},
		},
	}, {
		TableKey: key("recovered"), Incident: jobs.Incident[jobs.TableProblem]{Subject: jobs.TableSubject{Schema: "dw.ods"}, Number: 2},
	}}
	if got, err := s.TableIncidents("dw.ods"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}

	if err := s.Commit([]jobs.Change{{DropSchemas: []string{"dw.ods"}}}); err != nil {
		t.Fatal(err)
	}
	state, _ := s.WatchedTable(key("open"))
	if left, _ := s.TableIncidents("dw.ods"); len(left) > 0 || state.Data != nil {
		t.Errorf("a dropped schema left %+v and %q", left, state.Data)
	}
}
