package check_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

func TestTwoTruthValuesThatDifferAreNamed(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, "create table a(ok boolean); create table b(ok boolean); insert into a values (true); insert into b values (false)")
	newWorld(t, db).expect("a", `{reconcile: bool_and(ok), with: {table: b}}`, "NOT_PASS ~ is true here and false in b")
}

func TestASecretInTheOtherSideIsNotCutInHalf(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(tenant text); insert into t values ('a')")
	w := newWorld(t, db)
	secret := strings.Repeat("k3y", 30)
	w.env.Secrets.Add(secret)
	result := w.run("t", `{reconcile: count(*), with: {where: "tenant = '`+secret+`'"}}`).Rules[0]
	if got := result.Name.String() + summary(result); strings.Contains(got, "k3y") {
		t.Errorf("the start of the secret is shown: %s", got)
	}
}
