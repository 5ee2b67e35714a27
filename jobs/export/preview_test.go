package export

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluicebot/sluice/jobs"
)

func TestPreviewReadsBackTheFirstRows(t *testing.T) {
	for _, format := range []Format{XLSX, CSV} {
		dir := t.TempDir()
		w, err := Spec{Format: format}.Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: dir, Job: "j"}, Rule: "r", Columns: []Column{{Name: "note"}, {Name: "phone"}}})
		if err != nil {
			t.Fatal(err)
		}
		for _, note := range []any{"=1+1 <b>", nil, "第三行"} {
			if err := w.Write([]any{note, "13812345678"}); err != nil {
				t.Fatal(err)
			}
		}
		name, _, err := w.Close(3)
		if err != nil {
			t.Fatal(err)
		}
		all := [][]string{{"=1+1 <b>", "138****5678"}, {"", "138****5678"}, {"第三行", "138****5678"}}
		for _, c := range []struct{ maxRows, maxCells, want int }{{9, 99, 3}, {3, 99, 3}, {2, 99, 2}, {9, 2, 1}} {
			s, err := Preview(filepath.Join(dir, name), c.maxRows, c.maxCells)
			if err != nil || s.Columns[1].Name != "phone" || s.More != (c.want < 3) || !slices.EqualFunc(s.Rows, all[:c.want], slices.Equal) {
				t.Errorf("%s, %+v: got %+v, %v", format, c, s, err)
			}
		}
	}
}

func TestPreviewKeepsEmptyCellsAndTheMarkedColumn(t *testing.T) {
	dir := t.TempDir()
	columns := []Column{{Name: "note", Offending: true}, {Name: "n", Type: Number}}
	w, err := Spec{}.Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: dir, Job: "j"}, Rule: "r", Columns: columns})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range [][]any{{" _x0041_\x01</row> ", int64(7)}, {"a", nil}, {nil, nil}} {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	name, _, err := w.Close(3)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Preview(filepath.Join(dir, name), 9, 99)
	want := [][]string{{" _x0041_\x01</row> ", "7"}, {"a", ""}, {"", ""}}
	if err != nil || !slices.EqualFunc(s.Rows, want, slices.Equal) || !s.Columns[0].Offending || s.Columns[1].Offending {
		t.Errorf("got %#v, %v", s, err)
	}
}
