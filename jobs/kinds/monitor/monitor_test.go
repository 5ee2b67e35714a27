package monitor_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/monitor"
)

var slot = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

const (
	late  = `query: "select region, n, note from late where dt = '${yyyymmdd}' order by n desc", `
	count = `query: "with recursive c(i) as (select 1 union all select i + 1 from c where i < 25) select i, '13800138000' as phone from c", `
)

func build(t *testing.T, keys string) (jobs.Kind, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dw.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`create table late (dt, region, n, note); insert into late values
		('20270101', '华东', 12, 'call 13800138000'), ('20270101', 'west' || char(10) || '{{.Job}}', 9, null), ('20261231', 'old', 1, '')`); err != nil {
		t.Fatal(err)
	}
	loader := configs.NewLoader(&configs.Secrets{})
	source := database.Open(loader.Parse("sluice.yaml", []byte("url: given")), jobs.SourceEnv{Name: "dw", URL: "sqlite:" + path, Scheme: "sqlite"})
	t.Cleanup(func() { source.Close() })
	kind := monitor.New(loader.Parse("sluice.yaml", []byte("{"+keys+"source: dw}")), jobs.Env{Sources: map[string]jobs.Source{"dw": source}})
	return kind, loader.Err()
}

func run(t *testing.T, keys, dir string) jobs.Outcome {
	t.Helper()
	kind, err := build(t, keys)
	if err != nil {
		t.Fatal(err)
	}
	out, err := kind.Step(t.Context(), jobs.Attempt{Job: "late_orders", Slot: slot, Dir: dir})
	if err != nil || out.State != jobs.Passed {
		t.Fatalf("got %+v, %v", out, err)
	}
	return out
}

func lines(post *jobs.Post) (texts []string) {
	for _, line := range post.Lines {
		texts = append(texts, line.String())
	}
	return texts
}

func TestWording(t *testing.T) {
	plain := []string{"region: 华东, n: 12, note: call 138****8000", "region: west {{.Job}}, n: 9, note: –"}
	for keys, want := range map[string][]string{
		``:                                   plain,
		`message: "Late on ${yyyy-mm-dd}:",`: append([]string{"Late on 2027-01-01:"}, plain...),
		`message: "{{Count}} regions",`:      append([]string{"2 regions"}, plain...),
		`message: "{{ region }}: {{.N}} {{note}}",`:                           {"华东: 12 call 138****8000", "west {{.Job}}: 9"},
		`message: '{{index . "n"}}{{if gt .n 10}} (many){{end}}',`:            {"12 (many)", "9"},
		`message: "{{.Job}} {{.Date}}\n{{range .Rows}}- {{.n}}\n{{end}}End",`: {"late_orders 2027-01-01", "- 12", "- 9", "End"},
		`message: "{{if gt .n 99}}{{region}}{{end}}",`:                        plain,
		`details: {mask: region, columns: [region]},`:                         {"region: ***", "region: ***"},
		`message: "{{note}}", details: {unmask: note},`:                       {"call 13800138000"},
	} {
		if post := run(t, late+keys, t.TempDir()).Post; !slices.Equal(lines(post), want) || len(post.Files) > 0 || !post.Title.IsZero() {
			t.Errorf("%s\n got %q\nwant %q", keys, lines(post), want)
		}
	}
	if got := run(t, late+`title: "{{Count}} late, worst {{region}}",`, "").Post.Title.String(); got != "2 late, worst 华东" {
		t.Errorf("the title is %q", got)
	}
}

func TestNoRowsNoMessage(t *testing.T) {
	if out := run(t, `query: select * from late where n > 99, message: "Late!",`, t.TempDir()); out.Post != nil {
		t.Errorf("got %+v", out.Post)
	}
}

func TestTheOverflowIsAFileOfAllRows(t *testing.T) {
	dir := t.TempDir()
	post := run(t, count, dir).Post
	if got := lines(post); len(got) != 11 || got[10] != "… and 15 more, 25 rows in all" || len(post.Files) != 1 {
		t.Fatalf("got %q, %q", got, post.Files)
	}
	file, err := excelize.OpenFile(filepath.Join(dir, post.Files[0]))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if rows, _ := file.GetRows(file.GetSheetName(0)); len(rows) != 26 || !slices.Equal(rows[1], []string{"1", "138****8000"}) || rows[25][0] != "25" {
		t.Errorf("the file has %q", rows)
	}
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		keys, dir, last string
		files           int
	}{
		{count + "max_rows: 25,", t.TempDir(), "i: 25", 0},
		{count + "details: {limit: 12},", t.TempDir(), "The file has the first 12 rows.", 1},
		{count + "details: none,", t.TempDir(), "… and 15 more", 0},
		{count, "", "… and 15 more", 0},
		{count, blocked, "could not be saved", 0},
		{`query: "select printf('%.300c', 'x') as long",`, t.TempDir(), "xx…", 1},
	} {
		post := run(t, c.keys, c.dir).Post
		if got := lines(post); !strings.Contains(got[len(got)-1], c.last) || len(post.Files) != c.files {
			t.Errorf("%s: got %q, %q", c.keys, got, post.Files)
		}
	}
}

func TestAMessageThatFailsAtRunTimeFallsBack(t *testing.T) {
	out := run(t, `query: select * from late where n = 12, message: "{{regoin}}",`, "")
	if got := lines(out.Post); len(got) != 2 || !strings.Contains(got[0], "region: 华东") || !strings.Contains(got[1], `did you mean "region"`) || len(out.Log) != 1 {
		t.Errorf("got %q, and the log %q", got, out.Log)
	}
}

func TestMistakesAreFoundAtLoad(t *testing.T) {
	for keys, want := range map[string]string{
		late + `message: "{{regoin}}",`:                                 `did you mean "region"`,
		`query: select count(*) as n from late, title: "{{.Cuont}}",`:   `no column "Cuont"`,
		late + `message: "{{range .Rows}}{{region}}",`:                  "unexpected EOF",
		late + `message: "{{region name}}",`:                            "write a column as {{name}}",
		late + `message: "{{range 100000000}}xxxxxxxxxxxxxxxx{{end}}",`: "writes more than",
		late + `max_rows: 0,`:                                           "from 1 to 100",
		`query: delete from late,`:                                      "only a query",
		`query: select 1; select 2,`:                                    "more than one statement",
		``:                                                              "needs `query`",
	} {
		if _, err := build(t, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}

func TestAQueryThatFailsIsNotSilence(t *testing.T) {
	kind, err := build(t, `query: select * from "13800138000",`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := kind.Step(t.Context(), jobs.Attempt{Slot: slot}); err == nil || !strings.Contains(err.Error(), "138****8000") {
		t.Errorf("got %v", err)
	}
}

func TestAMaskThatMatchesNoColumnShowsNoRow(t *testing.T) {
	kind, err := build(t, count+"max_rows: 1, details: {mask: [I, fone]},")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	out, err := kind.Step(t.Context(), jobs.Attempt{Job: "late_orders", Slot: slot, Dir: dir})
	if files, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "lists fone, but the query's columns are i, phone") || out.Post != nil || len(files) > 0 {
		t.Errorf("got %+v, %v and %d files", out, err, len(files))
	}
}

func TestAnErrorDoesNotQuoteAMaskedValue(t *testing.T) {
	kind, err := build(t, `query: "select json_extract('{}', region) as region from late", details: {mask: [region]}, `)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := kind.Step(t.Context(), jobs.Attempt{Slot: slot}); err == nil || !strings.Contains(err.Error(), "'***'") {
		t.Errorf("got %v", err)
	}
}
