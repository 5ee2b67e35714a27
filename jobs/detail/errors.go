package detail

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// MaskError returns an error whose text is masked, and in which errors.Is and
// errors.As still find the causes. Nil stays nil.
func MaskError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err, MaskText(err.Error())}
}

// Conceal is for a server's words, which may quote a secret or a row. Secrets go first:
// one that was partly masked would no longer be found.
func Conceal(text jobs.Text, redact func(string) string) jobs.Text {
	return text.Map(redact).Map(MaskText)
}

var quotedText = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// MaskSQLError is MaskError for the error of some SQL. Servers quote the value that they
// choked on, and a name or address has no shape to be found by. So if the SQL names a
// masked column, only quotes of the SQL itself, or of the other names given, are left.
func (s Spec) MaskSQLError(err error, syntax warehouse.Syntax, sql string, names ...string) error {
	if _, down := errors.AsType[*jobs.Unreachable](err); err == nil || down || !s.MasksIn(syntax, sql) {
		return MaskError(err)
	}
	known := strings.ToLower(sql + " " + strings.Join(names, " "))
	return maskedError{err, MaskText(quotedText.ReplaceAllStringFunc(err.Error(), func(quoted string) string {
		if strings.Contains(known, strings.ToLower(quoted[1:len(quoted)-1])) {
			return quoted
		}
		return quoted[:1] + stars + quoted[:1]
	}))}
}

// MasksIn reports whether some SQL names a column that is masked.
func (s Spec) MasksIn(syntax warehouse.Syntax, sql string) bool {
	return slices.ContainsFunc(syntax.Words(sql), s.Masks)
}

type maskedError struct {
	cause error
	text  string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
