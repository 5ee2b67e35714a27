package origin

import (
	"context"
	"errors"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// failingCatalog is a dialect that describes no table.
type failingCatalog struct {
	anyEngine
	cause locale.Code
}

func (d failingCatalog) Describe(context.Context, warehouse.Querier, warehouse.Name) (warehouse.Table, error) {
	return warehouse.Table{}, &jobs.Caused{Cause: d.cause, Err: errors.New("no answer")}
}

type sessionOf struct {
	warehouse.Session
	dialect warehouse.Dialect
}

func (s sessionOf) Dialect() warehouse.Dialect { return s.dialect }

func TestAColumnIsUnknownWhileTheCatalogIsTooBusyToDescribeIt(t *testing.T) {
	// The column's comment, or a view's query, might have masked it. A table that the
	// catalog does not have has neither, and is judged by its columns' names.
	for cause, unknown := range map[locale.Code]bool{warehouse.TimedOut: true, warehouse.Locked: true, "": false} {
		trace, err := new(Tracer).Trace(t.Context(), sessionOf{dialect: failingCatalog{cause: cause}}, "select c01 from loans")
		if got := trace.Named("c01"); err != nil || got.Unknown != unknown {
			t.Errorf("after %q: %+v, %v", cause, got, err)
		}
	}
}
