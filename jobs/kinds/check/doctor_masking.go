package check

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// suspectRows is how many rows `doctor` reads to see whether a column holds names or addresses.
const suspectRows = 200

// reportMasking lists the columns that are masked in the table's files, and warns of
// others that may hold personal data. It shows no values.
func (t *table) reportMasking(ctx context.Context, b *doctor.Prober) ([]doctor.Finding, error) {
	t.reset(b)
	if err := t.bind(ctx); err != nil {
		return nil, err
	}
	trace, err := t.tracer().Trace(ctx, b.Session, "SELECT * FROM "+t.scan.SQL)
	if err != nil {
		return nil, err
	}
	var masked, exempt []string
	var open []warehouse.Column
	for _, c := range t.scan.Columns {
		shown := false
		var strictest mask.Classification
		for _, e := range t.evaluations {
			column := e.fileColumn(c, trace.Named(c.Name))
			shown = shown || t.details.Shows(column)
			if found := t.details.Classify(column); found.Kind > strictest.Kind {
				strictest = found
			}
		}
		switch {
		case !shown:
		case strictest.Masked():
			masked = append(masked, c.Name+" ("+whyMasked(strictest)+")")
		case strictest.Kind == mask.Exempt:
			exempt = append(exempt, c.Name)
		case c.Class.IsText() || c.Class == warehouse.Null:
			open = append(open, c)
		}
	}
	summary := "files mask " + list(masked)
	if len(masked) == 0 {
		summary = "files mask no whole column, only values that look personal or secret"
	}
	if len(exempt) > 0 {
		summary += "; `unmask` leaves " + list(exempt) + " in clear"
	}
	suspects, err := t.suspects(ctx, b, open)
	return append([]doctor.Finding{doctor.Good("table %s: %s", t.name, summary)}, suspects...), err
}

func whyMasked(c mask.Classification) string {
	switch c.Reason {
	case mask.ByComment:
		return "by its comment"
	case mask.ByTable:
		return "by its name and the table's"
	case mask.ByNeighbour:
		return "a name beside " + c.Source
	case mask.ByRule:
		return "by its `format` rule, in that rule's file"
	case mask.ByMaskList:
		return "listed in `mask`"
	case mask.ByOrigin:
		if c.Source == "" {
			return "its origin is unknown"
		}
		return "made from " + c.Source
	}
	return "by its name"
}

var suspicions = map[mask.Suspicion]string{
	mask.NameSuggestsPeople:      "its name or comment suggests a person",
	mask.ValuesLookLikeNames:     "its values look like people's names",
	mask.ValuesLookLikeAddresses: "its values look like addresses",
}

func (t *table) suspects(ctx context.Context, s warehouse.Session, columns []warehouse.Column) ([]doctor.Finding, error) {
	var rows [][]warehouse.Value
	// A view is not sampled, because even its first rows can take a full scan.
	if len(columns) > 0 && !t.tracer().IsView(t.scan.Table) {
		var err error
		rows, err = warehouse.All(ctx, s, t.scan.Dialect.Limit("SELECT "+selectList(columns)+" FROM "+t.scan.SQL, suspectRows))
		if rules.IsFatal(ctx, err) { // after any other error the names are still worth judging
			return nil, err
		}
	}
	var found []string
	for i, c := range columns {
		samples := mapped(rows, func(row []warehouse.Value) string { return row[i].Raw() })
		if why, ok := suspicions[mask.Suspect(mask.Column{Name: c.Name, Comment: c.Comment, Class: c.Class}, samples)]; ok {
			found = append(found, c.Name+" ("+why+")")
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	text := fmt.Sprintf("table %s: files do not mask %s", t.name, list(found))
	return []doctor.Finding{doctor.Warning(text, "list personal columns in `details.mask`, or leave them out with `details.columns`")}, nil
}
