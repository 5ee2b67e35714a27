//go:build mysql

package engines

import (
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func init() {
	// Some 20 million rows. With more tables the join would fill the disk before its first row.
	const many = "information_schema.collations a, information_schema.collations b, information_schema.collations c"
	e := named("MariaDB")
	e.name, e.start = "MySQL", func(t testing.TB) string { return servers.MySQL(t).URL }
	e.slow, e.endless = "select sleep(600) as %s", "select a.id from "+many
	engines = append(engines, e)
}
