package mask

import (
	"encoding/csv"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

var (
	labelsPath = flag.String("labels", "testdata/labels.csv", "a CSV file of labelled columns for TestScore: label, name, class, comment, source, table")
	listErrors = flag.Bool("errors", false, "make TestScore list the columns that it gets wrong")
)

var classesByName = map[string]warehouse.Class{
	"": warehouse.Null, "text": warehouse.Text, "integer": warehouse.Integer, "decimal": warehouse.Decimal, "bool": warehouse.Bool,
	"date": warehouse.Date, "timestamp": warehouse.Timestamp, "binary": warehouse.Binary, "other": warehouse.Other,
}

// tally counts the columns that have one label.
type tally struct{ masked, all int }

func (t tally) percent() float64 { return 100 * float64(t.masked) / float64(max(t.all, 1)) }

// TestScore measures recognition on labelled columns. A label is "personal", "other" or
// "unclear". Unclear columns are reported, but count for neither target. A column without a label
// is not scored, and only completes its table.
func TestScore(t *testing.T) {
	file, err := os.Open(*labelsPath)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	records = records[1:]
	score(t, "by name alone", records, func(record []string) Column { return Column{Name: record[1]} })
	score(t, "without comments", records, inTables(records, false))
	full := score(t, "with comments", records, inTables(records, true))
	if full["personal"].percent() < 95 || full["other"].percent() > 3 {
		t.Error("at least 95% of the personal columns must be masked, and at most 3% of the others")
	}
}

// inTables returns a function that describes a record's column as a catalog would.
func inTables(records [][]string, withComments bool) func([]string) Column {
	describe := func(record []string) warehouse.Column {
		column := warehouse.Column{Name: record[1], Class: classesByName[record[2]]}
		if withComments {
			column.Comment = record[3]
		}
		return column
	}
	tables := map[[2]string]*warehouse.Table{}
	for _, record := range records {
		key := [2]string{record[4], record[5]}
		if tables[key] == nil {
			tables[key] = &warehouse.Table{SQL: record[5]}
		}
		tables[key].Columns = append(tables[key].Columns, describe(record))
	}
	return func(record []string) Column {
		c := describe(record)
		return Column{Name: c.Name, Class: c.Class, Comment: c.Comment, Table: tables[[2]string{record[4], record[5]}]}
	}
}

func score(t *testing.T, title string, records [][]string, describe func([]string) Column) map[string]tally {
	tallies := map[string]tally{}
	wrong := map[string][]string{}
	for _, record := range records {
		label, column := record[0], describe(record)
		if label == "" {
			continue
		}
		masked := Policy{}.Classify(column).Masked()
		count := tallies[label]
		count.all++
		if masked {
			count.masked++
		}
		tallies[label] = count
		if label != "unclear" && masked != (label == "personal") {
			wrong[label] = append(wrong[label], strings.TrimSpace(record[5]+"."+column.Name+" "+column.Comment))
		}
	}
	for _, label := range []string{"personal", "other", "unclear"} {
		count := tallies[label]
		t.Logf("%s: masked %d of %d %s columns (%.1f%%)", title, count.masked, count.all, label, count.percent())
		if *listErrors && len(wrong[label]) > 0 {
			t.Logf("wrong: %s", strings.Join(wrong[label], " | "))
		}
	}
	return tallies
}
