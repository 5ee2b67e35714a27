package check_test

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

// MariaDB refuses an account's KILL of its own statement while that is inside another user's function.
func TestACheckInsideAnotherUsersFunctionGivesWay(t *testing.T) {
	t.Parallel()
	db := gatedMySQL(t, servers.MariaDB(t))
	db.Do(t, numbers(2), "create table t as select i as v from n", "create function slow(k int) returns int no sql return sleep(1)")
	db.waiting = "select id from information_schema.processlist where db = database() and state = 'User sleep'"
	wait := newWorld(t, db.reader).start(t.Context(), on("t", `{expect: "slow(v) + sleep(0.05) = 0"}`))
	db.awaitCheck(t)
	db.load(t, "truncate table t; insert into t values (1)")
	if outcome := wait(); states(outcome) != "passed: PASS" || outcome.Rules[0].Checked != 1 {
		t.Errorf("got %+v", outcome)
	}
}
