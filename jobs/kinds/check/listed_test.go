package check_test

import (
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func TestBitsMayBeListedAsTheyAreWritten(t *testing.T) {
	t.Parallel()
	for _, db := range []servers.Database{servers.Postgres(t), servers.MariaDB(t)} {
		db.Do(t, "create table t(v bit(4)); insert into t values (B'0010'), (B'1010')")
		newWorld(t, db).expect("t",
			`{accepted: v, values: ["0010", "1010"]}`, "PASS",
			`{accepted: v, values: [2, 10]}`, "PASS",
			`{accepted: v, values: [2, "0010"]}`, "NOT_PASS 1/2",
			`{range: v, max: "0100"}`, "NOT_PASS 1/2",
		)
	}
}

func TestUUIDsMayBeListedForAColumnOfBytes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, engine string, db servers.Database) {
		const first, second = "3f2a9c1e7b4d4e6a9c550d1e2f3a4b5c", "3f2a9c1e7b4d4e6a9c550d1e2f3a4b5d"
		column, start := "blob", "x'"
		if engine == "postgres" {
			column, start = "bytea", `'\x`
		}
		db.Do(t, "create table t(v "+column+"); insert into t values ("+start+first+"'), ("+start+second+"')")
		newWorld(t, db).expect("t",
			`{accepted: v, values: [3F2A9C1E-7B4D-4E6A-9C55-0D1E2F3A4B5C, `+uuid2+`]}`, "PASS",
			`{accepted: v, values: [`+uuid2+`]}`, "NOT_PASS 1/2",
		)
	})
}
