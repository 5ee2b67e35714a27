package lineage

import (
	"testing"

	"github.com/sluicebot/sluice/jobs"
)

type script struct {
	check
	reads, writes []Name
}

func (s script) Accessed() Access { return Access{Reads: s.reads, Writes: s.writes} }

func TestANameWithADateStandsForTheTablesOfEveryDate(t *testing.T) {
	g := Build(Inputs{
		Sources: []string{"dw"},
		Tables: []Name{
			dw("ods", "ev2_20270101"), dw("ods", "EV2_20270102"),
			dw("ods", "ev3_20270101"), dw("ods", "ev2_202701"), dw("old", "ev2_20270101"),
		},
		Jobs: []*jobs.Job{
			{Name: "fill", Kind: script{reads: []Name{dw("raw", "in_${yyyymm}")}, writes: []Name{dw("ods", "ev2_${yyyymmdd}")}}},
			{Name: "land", Kind: script{writes: []Name{dw("raw", "in_${yyyymm}")}}},
			{Name: "quality", Kind: check{tables: []Checked{{"dw", "ods.ev2_$[yyyyMMdd-1]"}}}},
			{Name: "vague", Kind: script{writes: []Name{dw("", "ev2_${yyyymmdd}")}}},
		},
	})
	want := "dw.raw.in_${yyyymm} fill dw.ods.ev2_20270101 dw.ods.EV2_20270102 quality"
	if got := format(all(g.Job("land"), Downstream)); got != want {
		t.Errorf("downstream of land: %s\nwant: %s", got, want)
	}
	if got := format(all(g.Job("vague"), Downstream)); got != "dw.ev2_${yyyymmdd}" {
		t.Errorf("a name that fits two schemas was guessed at: %s", got)
	}
}
