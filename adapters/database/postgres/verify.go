package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sluicebot/sluice/adapters/database/base"
)

// This file finds out afterwards whether a load has replaced something that a session read.

// noteLocks records the tables of the running statement, because cancelling the statement releases
// their locks. It reports false if that failed, and the statement must then run to its end.
func (l *link) noteLocks(ctx context.Context) bool {
	pid := l.pid.Load()
	if pid == 0 {
		return true
	}
	relations, err := l.Monitor.QueryValue(ctx,
		fmt.Sprintf("SELECT coalesce(string_agg(',' || relation, ''), '') FROM pg_catalog.pg_locks WHERE pid = %d", pid), pgx.QueryExecModeExec)
	l.alsoRead += relations
	return err == nil || lacksFeature(err)
}

// A session holds a lock on every relation that it has read, directly or not. The catalog's tables
// show such a relation as it was at the snapshot, and the catalog's functions show it as it is now.
// If the two differ, the rows that were read do not match any state of the database. The system's
// own objects have ids below 16384.
const (
	readRelationsQuery = `SELECT relation FROM pg_catalog.pg_lock_status()
		WHERE pid = pg_backend_pid() AND relation >= 16384::oid AND pg_index_has_property(relation, 'clusterable') IS NULL`

	// A row of the catalog whose xmax has committed was changed after the snapshot.
	xmaxCommitted = `xmax <> 0 AND CASE WHEN age(xmax) <= age((oldest % 4294967296)::text::xid)
		THEN txid_status(oldest + age((oldest % 4294967296)::text::xid) - age(xmax)) = 'committed' END`

	replacedQuery = `SELECT 1 FROM unnest($1::oid[]) id, txid_snapshot_xmin(txid_current_snapshot()) oldest
		WHERE id >= 16384 AND pg_index_has_property(id, 'clusterable') IS NULL AND (coalesce((
			SELECT relfilenode <> coalesce(pg_relation_filenode(id), 0)
				OR relispartition <> coalesce(pg_partition_root(id) <> id, false)
				OR (SELECT format('%I.%I', nspname, relname) FROM pg_catalog.pg_namespace n WHERE n.oid = relnamespace)
					IS DISTINCT FROM (pg_identify_object(c.tableoid, id, 0)).identity
			FROM pg_catalog.pg_class c WHERE c.oid = id), true)
		OR (SELECT true FROM pg_catalog.pg_inherits WHERE inhparent = id AND ` + xmaxCommitted + ` LIMIT 1)
		OR (SELECT true FROM pg_catalog.pg_rewrite WHERE ev_class = id AND ` + xmaxCommitted + ` LIMIT 1))`
)

// Verify finds a table that was truncated, rewritten, swapped, attached or detached between
// the snapshot and the moment at which the session first read it, or a view that was replaced.
func (l *link) Verify(ctx context.Context) error {
	if l.pid.Load() == 0 {
		return nil
	}
	read, err := l.unheldRelations(ctx)
	replaced := ""
	if err == nil && read != "" {
		replaced, err = l.firstValue(ctx, strings.Replace(replacedQuery, "$1", "'{"+read[1:]+"}'", 1))
	}
	switch {
	case lacksFeature(err):
		return nil
	case lockRefused(err):
		return base.ErrLocked
	case replaced != "":
		return base.ErrReplaced
	}
	return err
}

// unheldRelations returns the ids, each after a comma, of what the session has read without
// having locked it by name before the snapshot. For most checks there are none.
func (l *link) unheldRelations(ctx context.Context) (string, error) {
	query := readRelationsQuery + " AND (relation = ANY (ARRAY[" + relationIDs(l.locked) + "]::oid[])) IS NOT TRUE"
	result := l.conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	var ids strings.Builder
	for _, row := range result.Rows {
		ids.WriteString("," + string(row[0]))
	}
	return ids.String() + l.alsoRead, result.Err
}
