package monitor_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/export"
)

func TestAValueIsMaskedAsTheFieldThatItsRowNames(t *testing.T) {
	const pairs = `(select '{\"smtp.pwd\": \"Zq9abc\", \"real_name\": \"冯七七\", \"mobile\": \"312\", \"sku\": \"K-204\"}' as j), json_each(j)`
	for keys, want := range map[string][]string{
		`query: "select key, value from ` + pairs + `", `:                                   {"***", "冯**", "312", "K-204"},
		`query: "select key as 字段名, value as 修改前的值 from ` + pairs + `", `:                   {"***", "冯**", "312", "K-204"},
		`query: "select key, value from ` + pairs + `", details: {columns: [value]}, `:      {"***", "冯**", "312", "K-204"},
		`query: "select key, value, 1 as sku from ` + pairs + `", details: {mask: [sku]}, `: {"***", "冯**", "312", "***"},
		`query: "select key, value from ` + pairs + `", details: {unmask: [value]}, `:       {"Zq9abc", "冯七七", "312", "K-204"},
	} {
		dir := t.TempDir()
		post := run(t, keys+"max_rows: 1, ", dir).Post
		file, err := export.Preview(filepath.Join(dir, post.Files[0]), 10, 100)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range file.Rows {
			got = append(got, row[min(1, len(row)-1)])
		}
		if !slices.Equal(got, want) || !strings.Contains(lines(post)[0], ": "+want[0]) {
			t.Errorf("%s\nthe file has %q and the message %q; want %q", keys, got, lines(post), want)
		}
	}
}
