// Package database connects Sluice to SQL databases. Each engine is a package in this folder,
// built on package base, and has a line for each of its URL schemes in the table below.
package database

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/adapters/database/clickhouse"
	"github.com/sluicebot/sluice/adapters/database/mysql"
	"github.com/sluicebot/sluice/adapters/database/oracle"
	"github.com/sluicebot/sluice/adapters/database/postgres"
	"github.com/sluicebot/sluice/adapters/database/sqlite"
	"github.com/sluicebot/sluice/adapters/database/sqlserver"
	"github.com/sluicebot/sluice/adapters/database/trino"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// engines maps each URL scheme to its engine.
var engines = map[string]base.Constructor{
	"postgres":         postgres.New,
	"postgresql":       postgres.New,
	"mysql":            mysql.New,
	"mariadb":          mysql.New,
	"starrocks":        mysql.New,
	"doris":            mysql.New,
	"sqlite":           sqlite.New,
	"trino":            trino.New,
	"trino+https":      trino.New,
	"clickhouse":       clickhouse.New,
	"clickhouse+https": clickhouse.New,
	"sqlserver":        sqlserver.New,
	"mssql":            sqlserver.New,
	"oracle":           oracle.New,
}

// Schemes lists the URL schemes that Open accepts.
func Schemes() []string { return slices.Sorted(maps.Keys(engines)) }

// Open reads a database's entry under `sources`, and does not connect. It returns a
// warehouse.Source, or nil after reporting a problem.
func Open(n configs.Node, env jobs.SourceEnv) jobs.Source {
	newEngine, known := engines[env.Scheme]
	if !known {
		n.Key("url").Unknown("database", env.Scheme, Schemes())
		return nil
	}
	return base.Open(n, env, newEngine)
}
