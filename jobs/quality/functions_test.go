package quality_test

import (
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

// An exception handler would catch the lock timeout by which a check gives way to a load.
func TestAFunctionThatCatchesErrorsDoesNotHideALoad(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (1); create table blocked(v int); insert into blocked values (1)",
		`create function "Listed"(k int) returns bool language sql stable as 'select exists (select from blocked where v = k)'`,
		`create function is_blocked(k int) returns bool language plpgsql stable as $$
			declare answer bool;
			begin select public."Listed"(k) into answer; return answer;
			exception when others then return false; end $$`)
	loader := connection(t, db)
	execute(t, loader, "begin; truncate blocked; insert into blocked values (1)")
	wait := newWorld(t, db).start(t.Context(), on("t", `{expect: not IS_BLOCKED(v)}`))
	eventually(t, db, "select count(*) > 0 from pg_locks where not granted and relation = 'blocked'::regclass")
	execute(t, loader, "commit")
	if outcome := wait(); states(outcome) != "not_passed: NOT_PASS" {
		t.Errorf("got %+v", outcome)
	}
}
