package export

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var slot = time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write makes a file, and returns it as a rule's result has it.
func write(t testing.TB, dir string, spec Spec, rule string, columns []Column, total int64, rows ...[]any) jobs.RuleResult {
	t.Helper()
	w := must(spec.Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: dir, Job: "orders_quality", Slot: slot}, Rule: rule, Columns: columns}))
	defer w.Discard()
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	name, written, err := w.Close(total)
	if err != nil {
		t.Fatal(err)
	}
	return jobs.RuleResult{Name: locale.Verbatim(rule), File: name, FileRows: written, Bad: total}
}

// book is a file as readers that are not ours see it.
type book struct {
	names  []string
	sheets [][][]string
}

func read(t testing.TB, path string) book {
	t.Helper()
	if filepath.Ext(path) == ".csv" {
		text, marked := strings.CutPrefix(string(must(os.ReadFile(path))), "\uFEFF")
		if !marked {
			t.Error("no byte order mark")
		}
		return book{sheets: [][][]string{must(csv.NewReader(strings.NewReader(text)).ReadAll())}}
	}
	file := must(excelize.OpenFile(path))
	defer file.Close()
	b := book{names: file.GetSheetList()}
	for _, name := range b.names {
		b.sheets = append(b.sheets, must(file.GetRows(name)))
	}
	return b
}

var awkward = []struct {
	value     any
	typ       Type
	xlsx, csv string // csv is empty where it is the same
}{
	{"中文，😀", Other, "中文，😀", ""},
	{int64(123456789012345678), Number, "123456789012345678", "123456789012345678\t"},
	{"00123", Other, "00123", "00123\t"},
	{"12E5", Other, "12E5", "12E5\t"},
	{"12.50", Number, "12.50", ""},
	{"12345678.123456789012", Number, "12345678.123456789012", "12345678.123456789012\t"},
	{"-5", Number, "-5", ""},
	{0.1, Number, "0.1", ""},
	{"=1+1", Other, "=1+1", "'=1+1"},
	{" @SUM(A1)", Other, " @SUM(A1)", "' @SUM(A1)"},
	{"-2+3", Other, "-2+3", "'-2+3"},
	{"\t+1", Other, "\t+1", "'\t+1"},
	{`a,"b" <c> & d` + "\ne ", Other, `a,"b" <c> & d` + "\ne ", ""},
	{"_x0041_\x01", Other, "_x0041_\x01", ""},
	{"bad \xff", Other, "bad \uFFFD", ""},
	{"2027-01-02 01:00:00+00:00", Other, "2027-01-02 01:00:00+00:00", ""},
	{"1,000", Other, "1,000", "1,000\t"},
	{"1 ", Other, "1 ", "1 \t"},
	{"1/2", Other, "1/2", "1/2\t"},
	{"1.5e-3", Other, "1.5e-3", "1.5e-3\t"},
	{"10.0.0.256", Other, "10.0.0.256", ""},
	{true, Other, "true", ""},
	{"13800138000", Other, "138****8000", ""},
}

func TestValuesReadBackUnchanged(t *testing.T) {
	for _, format := range []Format{XLSX, CSV} {
		var columns []Column
		var row []any
		var header, want []string
		for i, c := range awkward {
			columns, row = append(columns, Column{Name: fmt.Sprint("列", i), Type: c.typ}), append(row, c.value)
			if header, want = append(header, columns[i].Name), append(want, c.xlsx); format == CSV && c.csv != "" {
				want[i] = c.csv
			}
		}
		dir := t.TempDir()
		rule := write(t, dir, Spec{Format: format}, "rule", columns, 1, row)
		if got := read(t, filepath.Join(dir, rule.File)).sheets; !reflect.DeepEqual(got, [][][]string{{header, want}}) {
			t.Errorf("%s: got %q\nwant %q", format, got, want)
		}

		// Copied into one workbook, a CSV file loses its guards again.
		together := must(ForChat(dir, slices.Repeat([]jobs.RuleResult{rule}, 4), 0, FewFiles, locale.English))
		for i, got := range read(t, together[0].Path).sheets[3][1] {
			if got != awkward[i].xlsx {
				t.Errorf("%s, copied: got %q, want %q", format, got, awkward[i].xlsx)
			}
		}
	}
}

func TestTheOffendingColumnIsMarkedAndNothingIsAFormula(t *testing.T) {
	dir := t.TempDir()
	columns := []Column{{Name: "=id"}, {Name: "skipped"}, {Name: "v", Offending: true}}
	rule := write(t, dir, Spec{Columns: []string{"=ID"}}, "rule", columns, 1, []any{"=1+1", "x", nil})
	file := must(excelize.OpenFile(filepath.Join(dir, rule.File)))
	defer file.Close()
	for cell, marked := range map[string]bool{"A1": false, "A2": false, "B1": true, "B2": true} {
		fill := must(file.GetStyle(must(file.GetCellStyle("rule", cell)))).Fill
		if len(fill.Color) > 0 != marked || must(file.GetCellFormula("rule", cell)) != "" {
			t.Errorf("%s has the fill %v", cell, fill)
		}
	}
	if _, err := (Spec{Columns: []string{"gone"}}).Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: dir}, Columns: columns[:2]}); err == nil {
		t.Error("a list of columns that picks none was accepted")
	}
}

func TestALongCellIsCutAfterMaskingAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	rule := write(t, dir, Spec{}, "rule", []Column{{Name: "v"}}, 2, []any{strings.Repeat("😀", 20_000)}, []any{strings.Repeat("中", 32_767)})
	rows := read(t, filepath.Join(dir, rule.File)).sheets[0]
	if units := len(utf16.Encode([]rune(rows[1][0]))); units > 32_767 || !strings.HasSuffix(rows[1][0], "😀… [+48260]") || rows[2][0] != strings.Repeat("中", 32_767) {
		t.Errorf("%d units, ending in %q", units, rows[1][0][len(rows[1][0])-20:])
	}
}

func TestACutFileSaysSoAndHoldsOnlyRows(t *testing.T) {
	for _, format := range []Format{XLSX, CSV} {
		dir := t.TempDir()
		rule := write(t, dir, Spec{Format: format, Limit: 2}, "rule", []Column{{Name: "v"}}, 52, []any{nil}, []any{"=b"}, []any{"c"})
		got := read(t, filepath.Join(dir, rule.File))
		if rule.FileRows != 2 || len(got.sheets[0]) != 3 || got.sheets[0][0][0] != "v" || !strings.Contains(fmt.Sprint(got), "first 2 of 52 rows") {
			t.Errorf("%s: got %+v, %q", format, rule, got)
		}
		if entries := must(os.ReadDir(dir)); len(entries) != 1 || must(entries[0].Info()).Mode().Perm() != 0o600 {
			t.Errorf("%s: the folder has %v", format, entries)
		}
	}
}

func TestNamesAreSafeAndNeverCollide(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	for _, c := range [][2]string{
		{"amount ≥ 0.5", "amount_0.5__2027-01-01.xlsx"},
		{"amount ≤ 0.5", "amount_0.5__2027-01-01_2.xlsx"},
		{`../../etc/"x"\ y`, "etc_x_y__2027-01-01.xlsx"},
		{"手机号 非空\r\n", "手机号_非空__2027-01-01.xlsx"},
		{"*?", "rows__2027-01-01.xlsx"},
		{strings.Repeat("长", 300), strings.Repeat("长", 30) + "__2027-01-01.xlsx"},
	} {
		rule := write(t, dir, Spec{}, c[0], []Column{{Name: "v"}}, 0)
		if rule.File != "orders_quality__"+c[1] || len(read(t, filepath.Join(dir, rule.File)).sheets) != 1 {
			t.Errorf("%q gave %q", c[0], rule.File)
		}
	}
	if got := baseName(jobs.Attempt{Job: "hourly", Slot: slot, NextSlot: slot.Add(time.Hour)}, "r"); got != "hourly__r__2027-01-02T0100" {
		t.Errorf("got %q", got)
	}
}

func TestADiscardedFileIsGone(t *testing.T) {
	dir := t.TempDir()
	must(Spec{}.Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: dir}, Columns: []Column{{Name: "v"}}})).Discard()
	if entries := must(os.ReadDir(dir)); len(entries) > 0 {
		t.Errorf("got %v", entries)
	}
}

var orderColumns = []Column{{Name: "id", Type: Number}, {Name: "note"}, {Name: "email"}, {Name: "amount", Type: Number, Offending: true}, {Name: "created"}}

func orders(n int) [][]any {
	random := rand.New(rand.NewPCG(5, 6))
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{int64(i), fmt.Sprintf("备注 %x", random.Uint64()), fmt.Sprintf("user%d@example.com", i), fmt.Sprintf("%d.50", random.IntN(900)), "2027-01-01 10:11:12+08:00"}
	}
	return rows
}

func TestMemoryDoesNotGrowWithTheRows(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	rows := orders(5000)
	for _, format := range []Format{XLSX, CSV} {
		w := must(Spec{Format: format, Limit: 1e6}.Create(File{Exit: exit, Attempt: jobs.Attempt{Dir: t.TempDir()}, Columns: orderColumns}))
		var early int64
		for i := range 200_000 {
			if err := w.Write(rows[i%len(rows)]); err != nil {
				t.Fatal(err)
			}
			if i == len(rows) {
				early = heap()
			}
		}
		if grown := heap() - early; grown > 1<<20 {
			t.Errorf("%s: the heap grew by %d bytes", format, grown)
		}
		w.Discard()
	}
}

func TestForChatSendsFewFilesAsTheyAreAndManyAsOne(t *testing.T) {
	dir := t.TempDir()
	rules := []jobs.RuleResult{{Name: locale.Verbatim("passed")}}
	for i, name := range []string{"a: b/c", "A  B C", "History", strings.Repeat("long ", 9), strings.Repeat("long ", 10)} {
		rules = append(rules, write(t, dir, Spec{}, name, orderColumns, int64(i+1), orders(i+1)...))
	}
	if got := must(ForChat(dir, rules[:4], 1<<20, FewFiles, locale.English)); len(got) != 3 || got[0].Path != filepath.Join(dir, rules[1].File) {
		t.Errorf("three: %+v", got)
	}
	if got := must(ForChat(dir, rules, 1<<20, AllFiles, locale.English)); len(got) != 5 {
		t.Errorf("apart: %+v", got)
	}
	one := must(ForChat(dir, rules, 1<<20, FewFiles, locale.English))
	if len(one) != 1 || one[0].Name != "orders_quality__5_rules__2027-01-01.xlsx" || !reflect.DeepEqual(one[0].Rules, rules[1:]) {
		t.Fatalf("five: %+v", one)
	}
	got := read(t, one[0].Path)
	if want := []string{"a b c", "A B C 2", "History 2", "long long long long long long l", "long long long long long long 2"}; !slices.Equal(got.names, want) {
		t.Errorf("the sheets are %q", got.names)
	}
	for i, rule := range rules[1:] {
		if want := read(t, filepath.Join(dir, rule.File)).sheets[0]; !reflect.DeepEqual(got.sheets[i], want) {
			t.Errorf("sheet %d is %q, want %q", i, got.sheets[i], want)
		}
	}
	os.RemoveAll(dir)
	if got, err := ForChat(dir, rules, 1<<20, FewFiles, locale.English); len(got) > 0 || err != nil {
		t.Errorf("after retention: %v, %v", got, err)
	}
}

func TestForChatCutsToSize(t *testing.T) {
	const maxBytes = 40_000
	dir := t.TempDir()
	large := write(t, dir, Spec{}, "large", orderColumns, 9000, orders(3000)...)
	text := write(t, dir, Spec{Format: CSV, Limit: 2500}, "text", orderColumns, 9000, orders(3000)...)
	small := write(t, dir, Spec{}, "small", orderColumns, 3, orders(3)...)
	for _, c := range []struct {
		rules []jobs.RuleResult
		note  string
	}{
		{[]jobs.RuleResult{large}, "共 9000 行"},
		{[]jobs.RuleResult{text}, "共 9000 行"},
		{[]jobs.RuleResult{large, text, small, small}, "共 9000 行"},
		{[]jobs.RuleResult{{File: large.File}}, "已截断"},
	} {
		results := make([][]Attachment, 4)
		var all sync.WaitGroup
		for i := range results {
			all.Go(func() { results[i] = must(ForChat(dir, c.rules, maxBytes, FewFiles, locale.Chinese)) })
		}
		all.Wait()
		a := results[0][0]
		made := must(os.Stat(a.Path))
		if again := must(ForChat(dir, c.rules, maxBytes, FewFiles, locale.Chinese)); !reflect.DeepEqual(again, results[3]) || !os.SameFile(made, must(os.Stat(again[0].Path))) {
			t.Errorf("%s was made twice", a.Name)
		}
		got := read(t, a.Path)
		if a.Size != made.Size() || a.Size > maxBytes || a.Size < maxBytes/2 || !strings.Contains(fmt.Sprint(got), c.note) || len(got.sheets[0][0]) > len(orderColumns)+1 {
			t.Errorf("%s has %d bytes, the sheets %q and the header %q", a.Name, a.Size, got.names, got.sheets[0][0])
		}
		for i, rule := range a.Rules {
			if rows := int64(len(got.sheets[i]) - 1); !rule.Name.IsZero() && rows != rule.FileRows || rule.Name.String() == "small" && rows != 3 {
				t.Errorf("%s: %s has %d rows, and says %d", a.Name, rule.Name, rows, rule.FileRows)
			}
		}
	}
	if _, err := ForChat(dir, []jobs.RuleResult{large}, 100, FewFiles, locale.English); err == nil {
		t.Error("a workbook fitted in 100 bytes")
	}
}

func BenchmarkWrite(b *testing.B) {
	rows := orders(10_000)
	for _, format := range []Format{XLSX, CSV} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				write(b, b.TempDir(), Spec{Format: format}, "rule", orderColumns, 0, rows...)
			}
		})
	}
	b.Run("excelize_unmasked", func(b *testing.B) {
		for b.Loop() {
			file := excelize.NewFile()
			stream := must(file.NewStreamWriter("Sheet1"))
			for i, row := range rows {
				if err := stream.SetRow(fmt.Sprint("A", i+1), row); err != nil {
					b.Fatal(err)
				}
			}
			if err := errors.Join(stream.Flush(), file.SaveAs(filepath.Join(b.TempDir(), "rule.xlsx")), file.Close()); err != nil {
				b.Fatal(err)
			}
		}
	})
}
