package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func TestABareNameIsMaskedOnlyWhereItIsAPersons(t *testing.T) {
	t.Parallel()
	l, db := newLeaky(t), servers.Postgres(t)
	db.Do(t, "create table customers as select 1 as id, 'Quillfeather' as name",
		"create table products as select 1 as id, 'Teapot' as name",
		"create table pledges as select 1 as id, 'Zebrawood' as gh_name, null::text as gh_mobile",
		"create view sales as select c.name as a, p.name as b from customers c join products p using (id)")
	l.Configure(fmt.Sprintf(`
sources: {dw: {url: %q}}
jobs:
  names:
    check:
      source: dw
      details: {format: csv}
      tables:
        - {table: customers, rules: [{expect: id < 0}]}
        - {table: pledges, rules: [{expect: id < 0}]}
        - table: sales
          rules:
            - {expect: a = b}
            - {bad_rows: "select name from products union all select name from customers"}
`, db.URL))

	l.cli("run", "names", "--out", "out")
	l.addFiles("files", "out")
	var shown string
	for _, text := range l.shown {
		shown += text
	}
	if !holdsAll(shown, "Q***********,Teapot", "Z********") || strings.Contains(shown, "feather") || strings.Contains(shown, "wood") {
		t.Error(shown)
	}

	said := l.CLI("doctor").Stdout
	if !holdsAll(said,
		"table customers: files mask name (by its name and the table's)",
		"table pledges: files mask gh_name (a name beside gh_mobile)",
		"table sales: files mask a (made from name)\n",
	) {
		t.Error(said)
	}
}
