package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Rights is a dialect that can find out what the account may do, without trying it.
type Rights interface {
	MayWrite(context.Context, warehouse.Querier) (bool, error)
}

// ServerClock is a dialect whose server has a clock of its own.
type ServerClock interface {
	// EpochQuery selects the server's time, in seconds since 1970.
	EpochQuery() string
}

// maxClockSkew is well within the five minutes after which chat platforms refuse a signature.
const maxClockSkew = time.Minute

func diagnoseDatabase(ctx context.Context, source warehouse.Source, required []JobRequirement) (found []Finding) {
	err := source.Read(ctx, func(s warehouse.Session) error {
		// Engines that use HTTP check the login only on the first query.
		if _, err := warehouse.ListTables(ctx, s, nil); err != nil {
			if _, err := warehouse.One(ctx, s, "SELECT 1"); err != nil {
				return err
			}
		}
		found = slices.Concat([]Finding{Good("reachable (%s)", s.Dialect().Name()), rights(ctx, s, required)}, clockSkew(ctx, s))
		return nil
	})
	if err != nil {
		return []Finding{Failure(err, loginRemedy(err))}
	}
	return found
}

func loginRemedy(err error) string {
	if login.Refused(err) {
		return "check the user in the source's url, and its `password`, and that the server lets that user in from this machine"
	}
	return "check the user, password, host, port and database of the source"
}

func rights(ctx context.Context, s warehouse.Session, required []JobRequirement) Finding {
	reporter, ok := s.Dialect().(Rights)
	if !ok {
		return Good("checks only read; this engine cannot report whether the account could write")
	}
	may, err := reporter.MayWrite(ctx, s)
	writer := slices.IndexFunc(required, func(w JobRequirement) bool { return w.Writes })
	switch {
	case err != nil:
		return Warning(fmt.Sprintf("the account's rights could not be read: %v", err), "make sure by hand that it can only read")
	case may && writer < 0:
		return Warning("the account can write, which no job needs", "checks only read, but an account with just SELECT is safer")
	case may:
		return Good("the account can write, as %s needs", required[writer].By)
	case writer >= 0:
		return Warning("the account cannot write, and "+required[writer].By+" runs a script", "grant it the rights, or give that job a source of its own")
	default:
		return Good("the account cannot write")
	}
}

// clockSkew uses real time, because it checks this machine's own clock.
func clockSkew(ctx context.Context, s warehouse.Session) []Finding {
	clock, ok := s.Dialect().(ServerClock)
	if !ok {
		return nil
	}
	before := time.Now()
	row, err := warehouse.One(ctx, s, clock.EpochQuery())
	if err != nil || len(row) == 0 {
		return nil
	}
	theirs := time.Unix(row[0].Int(), 0)
	if apart := max(before.Sub(theirs), time.Until(theirs)); apart > maxClockSkew {
		return []Finding{Warning(fmt.Sprintf("its clock and this machine's are %s apart", apart.Round(time.Second)),
			"turn on NTP on both: schedules, freshness rules and the platforms' signatures rely on the time")}
	}
	return []Finding{Good("its clock agrees with this machine's")}
}
