package app

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Database returns the source of this name, if it is a database.
func (c *Config) Database(name string) (warehouse.Source, bool) {
	database, ok := c.sources[name].value.(warehouse.Source)
	return database, ok
}

// Databases lists the names of the sources that are databases.
func (c *Config) Databases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.sources)), func(name string) bool {
		_, ok := c.Database(name)
		return !ok
	})
}
