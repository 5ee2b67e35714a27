package lineage

import (
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/lineage/dbt"
)

// LoadDBT reads the config's `dbt`: one {manifest, source}, or a list of them.
func LoadDBT(n configs.Node, env jobs.Env) (links []Link) {
	for _, item := range n.Items() {
		var spec struct {
			Manifest string       `yaml:"manifest,required"`
			Source   configs.Node `yaml:"source,required"`
		}
		if !item.Decode(&spec) {
			continue
		}
		jobs.SourceAs[warehouse.Source](env, spec.Source, "a database")
		manifest, err := dbt.ReadFile(item.Path(spec.Manifest))
		if err != nil {
			// dbt deletes the file before it writes a new one, so a missing file must not stop the
			// service from starting.
			item.Key("manifest").Warnf("%v; its lineage is left out until the next reload", err)
			continue
		}
		links = append(links, FromDBT(manifest, spec.Source.Text())...)
	}
	return links
}

// FromDBT returns the links among a manifest's tables, which are in the given source.
func FromDBT(m *dbt.Manifest, source string) (links []Link) {
	name := func(t *dbt.Table) Name { return Name{source, t.Database, t.Schema, t.Identifier} }
	for _, table := range m.Tables {
		for _, parent := range table.Parents {
			links = append(links, Link{name(parent), name(table)})
		}
	}
	return links
}
