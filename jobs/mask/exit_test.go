package mask

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/origin"
	"github.com/sluicebot/sluice/jobs/warehouse"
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
		shown := []string{exit.Text(message), exit.Cleared(message), exit.Error(errors.New(message)).Error(),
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
		`it doesn't know 'retail'`: `it doesn't know 'retail'`,
		`Cannot read 'cut short`:   `Cannot read '***'`,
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
