package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// Accessed implements lineage.Accessor. A table's name keeps its date parameters as written.
func (k *kind) Accessed() lineage.Access {
	// While the SQL is read, a plain word stands in for each parameter.
	var parameters, standIns []string
	script := k.script.ReplaceParameters(func(parameter string) string {
		if !slices.Contains(parameters, parameter) {
			parameters = append(parameters, parameter)
			standIns = append(standIns, standIn(len(parameters)-1), parameter)
		}
		return standIn(slices.Index(parameters, parameter))
	})
	restore := strings.NewReplacer(standIns...).Replace
	access := k.source.Dialect().Syntax().Access(script)
	return lineage.Access{
		Reads:  k.lineageNames(access.Reads, restore),
		Writes: k.lineageNames(access.Writes, restore),
		Fills:  k.lineageNames(access.Fills, restore),
	}
}

func standIn(number int) string { return fmt.Sprintf("_sluice_date_%d_", number) }

// lineageNames leaves out whatever a secret filled in, because people are shown these names.
// A table whose schema is a secret can still be found by its own name.
func (k *kind) lineageNames(tables []warehouse.Name, restore func(string) string) []lineage.Name {
	var names []lineage.Name
	for _, table := range tables {
		name := lineage.In(k.source.Name(), table.Map(func(part string) string {
			if k.secrets.Redact(part) != part {
				return ""
			}
			return restore(part)
		}))
		if name.Table != "" {
			names = append(names, name)
		}
	}
	return names
}
