package mask

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

var noSecrets = NewExit(new(configs.Secrets).Redact)

// Text and Value mask without redacting, which only this package's tests can do.
func Text(text string) string { return noSecrets.Text(text) }

func (c Classification) Value(value any) (string, bool) { return noSecrets.Value(c, value) }

func TestSecretsAreRedactedBeforeAnythingIsMasked(t *testing.T) {
	for _, secret := range []string{"Tr0ub4dor@vault.example.com", "key-13912345678-Zq"} {
		secrets := &configs.Secrets{}
		secrets.Add(secret)
		exit := NewExit(secrets.Redact)
		message := "no such user " + secret
		shown := []string{exit.Text(message), exit.RedactOnly(message), exit.Error(errors.New(message)).Error(),
			exit.SQLError(errors.New(message), message, "select 1").Error()}
		for _, kind := range []Kind{Ordinary, Reference, Exempt, Contact, Identity, Hidden} {
			text, _ := exit.Value(Classification{Kind: kind}, secret)
			shown = append(shown, text)
		}
		for _, text := range shown {
			if strings.TrimPrefix(text, "no such user ") != configs.Redacted {
				t.Errorf("%s left as %q", secret, text)
			}
		}
	}
}

func TestAServersErrorShowsNoValue(t *testing.T) {
	const sql = "select cast(c01 as int) from loans where kind = 'retail' limit 5"
	for message, want := range map[string]string{
		`ERROR: invalid input syntax for type integer: "Li" (SQLSTATE 22P02)`:                      `ERROR: invalid input syntax for type integer: "***" (SQLSTATE 22P02)`,
		`ERROR: invalid input syntax for type integer: "{"c01": "x", "b": Wang}" (SQLSTATE 22P02)`: `ERROR: invalid input syntax for type integer: "***" (SQLSTATE 22P02)`,
		`Error 1062 (23000): Duplicate entry 'Pat O'Brien' for key 'uk_name'`:                      `Error 1062 (23000): Duplicate entry '***' for key 'uk_name'`,
		`ERROR: null value in column "memo" of relation "dw" violates not-null constraint`:         `ERROR: null value in column "memo" of relation "dw" violates not-null constraint`,
		`USER_ERROR: Value cannot be cast to date: Alice Smith`:                                    `USER_ERROR: Value cannot be cast to date: ***`,
		`ERROR: date field value out of range: 1990-13-07 (SQLSTATE 22008)`:                        `ERROR: date field value out of range: *** (SQLSTATE 22008)`,
		`ERROR: salary 987654 is too high (SQLSTATE P0001)`:                                        `ERROR: salary *** is too high (SQLSTATE P0001)`,
		`the right syntax to use near 'where kind = 'retail' li' at line 1`:                        `the right syntax to use near 'where kind = 'retail' li' at line 1`,
		`the right syntax to use near 'Alice Smith' at line 1`:                                     `the right syntax to use near '***' at line 1`,
		`invalid integer: ""(home) Wang""`:                                                         `invalid integer: "***"`,
		`invalid integer: "" Wang""`:                                                               `invalid integer: "***"`,
		`invalid integer: "5" Wang Road" (SQLSTATE 22P02)`:                                         `invalid integer: "***" (SQLSTATE 22P02)`,
		`invalid integer: "" (SQLSTATE 22P02)`:                                                     `invalid integer: "" (SQLSTATE 22P02)`,
		`it doesn't know 'retail'`:                                                                 `it doesn't know 'retail'`,
		`Cannot read 'cut short`:                                                                   `Cannot read '***'`,
	} {
		if got := noSecrets.SQLError(errors.New(message), message, sql).Error(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnErrorShowsItsValueWhereNoMaskedColumnIsInvolved(t *testing.T) {
	const message = `invalid integer: "n/a"`
	err := noSecrets.SQLError(errors.New(message), message, "select 1")
	for column, shown := range map[warehouse.Column]bool{{Name: "qty"}: true, {Name: "real_name"}: false, {Name: "c01", Comment: "家庭住址"}: false} {
		got := Policy{}.Explain(err, origin.Origin{Sources: []warehouse.Column{column}}).Error()
		if strings.Contains(got, "n/a") != shown {
			t.Errorf("for %s: %s", column.Name, got)
		}
	}
}

func TestAnErrorShowsNoPartOfASecretInItsStatement(t *testing.T) {
	secrets := &configs.Secrets{}
	secrets.Add("Zq9long.SecretValue")
	const sql = "select 1 x y from t where a = 'b' or c = 'Zq9long.SecretValue'"
	for message, want := range map[string]string{
		`syntax to use near 'y from t where a = 'b' or c = 'Zq9lo...' at line 1`:             `syntax to use near '[secret]...' at line 1`,
		`syntax to use near 'y from t where a = 'b' or c = 'Zq9long.SecretValue'' at line 1`: `syntax to use near 'y from t where a = 'b' or c = '[secret]'' at line 1`,
		`missing FROM-clause entry for table "zq9long"`:                                      `missing FROM-clause entry for table "[secret]"`,
		`relation "t" does not exist`:                                                        `relation "t" does not exist`,
	} {
		err := NewExit(secrets.Redact).SQLError(errors.New(message), message, sql)
		if got := (Policy{}).Explain(err, origin.Origin{}).Error(); got != want || err.Error() != want {
			t.Errorf("got  %s\nand  %s\nwant %s", got, err, want)
		}
	}
}
