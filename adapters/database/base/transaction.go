package base

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// The first words of statements that a transaction can hold. Any other, such as
// BEGIN, CALL or VACUUM, leaves the script to commit as it is written.
var (
	dataWords       = []string{"select", "with", "insert", "update", "delete", "merge", "replace", "set"}
	definitionWords = []string{"create", "alter", "drop", "truncate", "comment", "grant", "revoke", "analyze", "refresh", "lock"}
	// What follows the first word of one that it cannot hold after all.
	serverWords = []string{"database", "tablespace", "system", "subscription", "type", "fulltext", "transaction"}
	// What does the same anywhere in it.
	loneWords = []string{"concurrently", "commit", "rollback", "autocommit"}
)

// beginning returns the statement that makes a script one transaction, or "".
func (s *session) beginning(statements []string) string {
	t, ok := s.link.(Transactor)
	if !ok {
		return ""
	}
	begin, definitions := t.Transaction()
	if !FitsTransaction(s.Dialect().Syntax(), statements, definitions) {
		return ""
	}
	return begin
}

// FitsTransaction reports whether a script can be run as one transaction. A single INSERT or
// the like counts too: left to itself, it would commit even if Sluice had been killed
// meanwhile, and a rerun would load its rows twice.
func FitsTransaction(syntax sqltext.Syntax, statements []string, definitions bool) bool {
	for _, statement := range statements {
		words := append(syntax.Keywords(statement), "", "")
		held := slices.Contains(dataWords, words[0]) || definitions && slices.Contains(definitionWords, words[0])
		if len(statements) == 1 {
			held = slices.Contains(dataWords, words[0]) && words[0] != "set"
		}
		aboutServer := slices.Contains(serverWords, words[1]) && words[0] != "select" && words[0] != "update"
		if !held || aboutServer || slices.ContainsFunc(words, func(w string) bool { return slices.Contains(loneWords, w) }) {
			return false
		}
	}
	return len(statements) > 0
}

// script runs statements, and returns how many rows each one that took effect changed.
func (s *session) script(ctx context.Context, statements []string) ([]int64, error) {
	begin := s.beginning(statements)
	if begin == "" {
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
		return nil, fmt.Errorf("%w; the script's transaction was rolled back", err)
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
		if err != nil {
			return changed, fmt.Errorf("statement %d of %d: %w", i+1, len(statements), err)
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
	stopper, ok := s.engine.(ScriptStopper)
	return !ok || !stopper.StopsWithClient(statements)
}
