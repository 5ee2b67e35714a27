package check

import "github.com/sluicebot/sluice/jobs/watch/lineage"

// Checked implements lineage.Checker. It includes the tables that `to` and `with` name.
func (c *check) Checked() (tables []lineage.Checked) {
	for _, g := range c.groups {
		if !g.table.IsZero() {
			tables = append(tables, lineage.Checked{Source: c.source.Name(), Table: g.table.String()})
		}
		for _, r := range g.rules {
			if other, ok := r.test.(interface {
				named(own string) lineage.Checked
			}); ok {
				tables = append(tables, other.named(c.source.Name()))
			}
		}
	}
	return tables
}

func (o *otherTable) named(ownSource string) lineage.Checked {
	if o.source != nil {
		return lineage.Checked{Source: o.source.Name(), Table: o.Table.String()}
	}
	return lineage.Checked{Source: ownSource, Table: o.Table.String()}
}
