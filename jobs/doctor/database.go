package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Rights is a dialect that can tell what the account may do, without trying it.
type Rights interface {
	MayWrite(context.Context, warehouse.Querier) (bool, error)
}

// Timekeeper is a dialect whose server has a clock of its own.
type Timekeeper interface {
	// EpochQuery selects the server's time, in seconds since 1970.
	EpochQuery() string
}

// maxDrift is well within the five minutes after which platforms refuse a signature.
const maxDrift = time.Minute

func examineDatabase(ctx context.Context, source warehouse.Source, wanted []Wanted) (found []Finding) {
	err := source.Read(ctx, func(s warehouse.Session) error {
		// Some engines are spoken to over HTTP, and meet the login only at a first query.
		if _, err := s.Dialect().Tables(ctx, s, nil); err != nil {
			if _, err := warehouse.One(ctx, s, "SELECT 1"); err != nil {
				return err
			}
		}
		found = slices.Concat([]Finding{Good("reachable (%s)", s.Dialect().Name()), rights(ctx, s, wanted)}, drift(ctx, s))
		return nil
	})
	if err != nil {
		return []Finding{Failure(err, loginRemedy(err))}
	}
	return found
}

func loginRemedy(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "pg_hba.conf"):
		return "have this machine's address allowed in the server's pg_hba.conf"
	case strings.Contains(text, "authentication") || strings.Contains(text, "access denied") || strings.Contains(text, "login"):
		return "check the user in the source's url, and its `password`"
	default:
		return "check the user, host, port and database in the source's url"
	}
}

func rights(ctx context.Context, s warehouse.Session, wanted []Wanted) Finding {
	asker, ok := s.Dialect().(Rights)
	if !ok {
		return Good("checks only read; the engine does not tell whether the account could write")
	}
	may, err := asker.MayWrite(ctx, s)
	writer := slices.IndexFunc(wanted, func(w Wanted) bool { return w.Writes })
	switch {
	case err != nil:
		return Warning(fmt.Sprintf("the account's rights could not be read: %v", err), "make sure by hand that it can only read")
	case may && writer < 0:
		return Warning("the account can write, which no job needs", "checks only read, but an account with just SELECT is safer")
	case may:
		return Good("the account can write, as %s needs", wanted[writer].By)
	case writer >= 0:
		return Warning("the account cannot write, and "+wanted[writer].By+" runs a script", "grant it the rights, or give that job a source of its own")
	default:
		return Good("the account cannot write")
	}
}

// drift uses real time: the question is whether this machine keeps it.
func drift(ctx context.Context, s warehouse.Session) []Finding {
	keeper, ok := s.Dialect().(Timekeeper)
	if !ok {
		return nil
	}
	before := time.Now()
	row, err := warehouse.One(ctx, s, keeper.EpochQuery())
	if err != nil || len(row) == 0 {
		return nil
	}
	theirs := time.Unix(row[0].Int(), 0)
	if apart := max(before.Sub(theirs), time.Until(theirs)); apart > maxDrift {
		return []Finding{Warning(fmt.Sprintf("its clock and this machine's are %s apart", apart.Round(time.Second)),
			"turn on NTP on both: schedules, freshness rules and the platforms' signatures rely on the time")}
	}
	return []Finding{Good("its clock agrees with this machine's")}
}
