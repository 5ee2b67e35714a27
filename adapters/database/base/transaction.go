package base

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// These keywords decide whether a statement can be part of a transaction. If a script has a
// statement that cannot, such as BEGIN, CALL or VACUUM, it runs as it is written.
var (
	// A statement can if it starts with one of these.
	dataWords = strings.Fields("select with insert update delete merge replace")
	ddlWords  = strings.Fields("create alter drop truncate comment grant revoke analyze refresh lock")
	// It cannot if its second word is one of these,
	serverWords = strings.Fields("database tablespace system subscription type fulltext transaction")
	// or if it has one of these anywhere.
	standaloneWords = strings.Fields("concurrently commit rollback autocommit")
)

// FitsTransaction reports whether a script can run as one transaction. That includes a single
// statement such as INSERT. Without a transaction it would commit even after Sluice was killed, and
// a rerun would load its rows twice.
func FitsTransaction(syntax sqltext.Syntax, statements []string, ddl bool) bool {
	for _, statement := range statements {
		words := append(syntax.Keywords(statement), "", "")
		fits := slices.Contains(dataWords, words[0])
		if len(statements) > 1 {
			fits = fits || words[0] == "set" || ddl && slices.Contains(ddlWords, words[0])
		}
		aboutServer := slices.Contains(serverWords, words[1]) && words[0] != "select" && words[0] != "update"
		if !fits || aboutServer || slices.ContainsFunc(words, func(w string) bool { return slices.Contains(standaloneWords, w) }) {
			return false
		}
	}
	return len(statements) > 0
}

// script runs statements, and returns the number of rows changed by each one that took effect.
func (s *session) script(ctx context.Context, statements []string) ([]int64, error) {
	begin := s.sql.BeginStatement
	if begin == "" || !FitsTransaction(s.Dialect().Syntax(), statements, s.sql.TransactionalDDL) {
		return s.execAll(ctx, statements)
	}
	if _, err := s.link.Exec(ctx, begin); err != nil {
		return nil, fmt.Errorf("begin a transaction: %w", s.classify(ctx, err))
	}
	changed, err := s.execAll(ctx, statements)
	if s.lost != nil {
		return nil, err
	}
	if err != nil {
		_, _ = s.link.Exec(ctx, "ROLLBACK") // if this fails, closing the connection does the same
		return nil, &jobs.Described{Text: locale.New("error:rolled_back", "error", jobs.ErrorText(err)), Err: err}
	}
	if _, err := s.exec(ctx, "COMMIT"); err != nil {
		return nil, fmt.Errorf("commit: %w", err)
	}
	return changed, nil
}

func (s *session) execAll(ctx context.Context, statements []string) ([]int64, error) {
	var changed []int64
	for i, statement := range statements {
		rows, err := s.exec(ctx, statement)
		if err != nil && len(statements) > 1 {
			text := locale.New("error:in_statement", "position", i+1, "total", len(statements), "error", jobs.ErrorText(err))
			err = &jobs.Described{Text: text, Err: err}
		}
		if err != nil {
			return changed, err
		}
		changed = append(changed, rows)
	}
	return changed, nil
}

func (s *session) exec(ctx context.Context, statement string) (int64, error) {
	rows, err := s.link.Exec(ctx, statement)
	if err = s.classify(ctx, err); s.lost != nil {
		err = fmt.Errorf("%w: %w", jobs.ErrUnknownOutcome, err)
	}
	return rows, s.source.masked(ctx, statement, err)
}

// MayCommitAlone reports whether a script may still commit after its connection is gone. On most
// engines even a transaction does not prevent that: a MyISAM table, for example, ignores it.
func (s *Source) MayCommitAlone(statements []string) bool {
	return s.engine.StopsWithClient == nil || !s.engine.StopsWithClient(statements)
}
