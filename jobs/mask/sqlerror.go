package mask

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// SQLError is a server's error for a statement. Servers quote the value that they could not use,
// and a name or address cannot be recognised by its shape, so anything that may be a value is
// replaced by stars. Policy.Explain shows the values if no masked column is involved.
type SQLError struct {
	SQL string

	cause              error
	concealed, byShape string
}

func (e *SQLError) Error() string { return e.concealed }
func (e *SQLError) Unwrap() error { return e.cause }

// SQLError wraps the error of a statement, given the server's message.
func (x Exit) SQLError(err error, message, sql string) error {
	message = x.redactFragments(message, sql)
	e := &SQLError{SQL: sql, cause: err, byShape: x.Text(message)}
	e.concealed = e.byShape
	// Errors of the other known causes are about names, rights and limits, and quote no data.
	if cause := jobs.CauseOf(err); cause.IsZero() || cause.Code() == warehouse.BadSQL {
		e.concealed = x.Text(starValues(x.redact(message), strings.ToLower(x.redact(sql))))
	}
	return e
}

var longWord = regexp.MustCompile(`[\pL\pN_]{3,}`)

// redactFragments redacts the parts of a statement's secrets that a server quotes. Servers truncate
// long names and statements, and split them into tokens, so searching for the whole secret is not
// enough.
func (x Exit) redactFragments(message, sql string) string {
	redacted := x.redact(sql)
	if redacted == sql {
		return message
	}
	sql, redacted = strings.ToLower(sql), strings.ToLower(redacted)
	message = x.redact(message)
	if near := nearSQL.FindStringSubmatchIndex(message); near != nil {
		start, end := near[2], near[3]
		quoted := message[start:end]
		if !strings.Contains(redacted, strings.ToLower(quoted)) {
			quoted = configs.Redacted
		}
		return message[:start] + quoted + message[end:]
	}
	return longWord.ReplaceAllStringFunc(message, func(word string) string {
		if lower := strings.ToLower(word); strings.Contains(sql, lower) && !strings.Contains(redacted, lower) {
			return configs.Redacted
		}
		return word
	})
}

// Explain returns an error, given the columns that its statement touches. Its text has the values
// that the server quoted, masked by their shape, unless one of those columns is masked.
func (p Policy) Explain(err error, touched origin.Origin) error {
	e, ok := errors.AsType[*SQLError](err)
	if !ok || p.Masks(touched) {
		return err
	}
	return maskedError{err, strings.Replace(err.Error(), e.concealed, e.byShape, 1)}
}

const objectWords = `column|relation|constraint|table|key|index|function|schema|database|type|view|sequence|object|file|extension|partition`

var (
	// objectBefore ends the text before a quoted name of something in the catalog.
	objectBefore = regexp.MustCompile(`(?i)\b(` + objectWords + `) $`)
	objectName   = regexp.MustCompile(`^[\pL\pN_$./]+$`)
	// objectAfter is the first such name after a value, as in "Duplicate entry '…' for key 'uk'".
	objectAfter = regexp.MustCompile(`(?i) (for|of|in|to) (` + objectWords + `) ['"][\pL\pN_$.]+['"][^'"]*$`)
	// bareValue is a value without quotes after a sentence about converting it, and then the error's code.
	bareValue = regexp.MustCompile(`(?is)((?:cast|pars|conver|invalid|range|value|malformed|illegal|decod|duplicate)[^:]*(?:: | is \())[^'"].*?((?: \((?-i:SQLSTATE \w+|[A-Z_]+|\d+|version .*)\))*)$`)
	// bareNumber is a long number, date or time after a word.
	bareNumber = regexp.MustCompile(`(\pL+):? (-?\d[\d.:-]{2,}\d)\b`)
	nearSQL    = regexp.MustCompile(`(?s)^[^'"]* to use near '(.*?)(?:\.\.\.)?' at line \d+$`)
	codeWord   = regexp.MustCompile(`(?i)^(error|sqlstate|code|version|line|position|row)$`)
)

// starValues masks everything in a server's message that may be data. Text that is also in the SQL
// is kept.
func starValues(message, sql string) string {
	// MySQL's syntax errors quote the statement, with its own quotes, and cut it anywhere.
	if near := nearSQL.FindStringSubmatch(message); near != nil && strings.Contains(sql, strings.ToLower(near[1])) {
		return message
	}
	message = bareValue.ReplaceAllString(starQuoted(message, sql), "${1}"+Stars+"${2}")
	return bareNumber.ReplaceAllStringFunc(message, func(found string) string {
		parts := bareNumber.FindStringSubmatch(found)
		if codeWord.MatchString(parts[1]) || holdsWhole(sql, parts[2]) {
			return found
		}
		return strings.TrimSuffix(found, parts[2]) + Stars
	})
}

func starQuoted(message, sql string) string {
	var out strings.Builder
	for {
		open := openingQuote(message)
		if open < 0 {
			return out.String() + message
		}
		before := message[:open]
		quote := message[open : open+1]
		rest := message[open+1:]
		quoted, after, closed := strings.Cut(rest, quote)
		isName := objectBefore.MatchString(before) && objectName.MatchString(quoted)
		// A value may start with a quote, or with a number before one, which any SQL may hold.
		goesOn := startsWithWord(after) || digitsEnd(quoted, 0) == len(quoted) && afterLastQuote(rest, quote) != after
		if !closed || goesOn || !isName && !holdsWhole(sql, strings.ToLower(quoted)) {
			// Servers do not escape the quotes inside a value, so it may reach to the last one.
			quoted, after = Stars, afterLastQuote(rest, quote)
		}
		out.WriteString(before + quote + quoted + quote)
		message = after
	}
}

// openingQuote returns the position of the first quote that is not an apostrophe, or -1.
func openingQuote(text string) int {
	for i := range len(text) {
		if text[i] == '"' || text[i] == '\'' && (i == 0 || !isLetter(text[i-1])) {
			return i
		}
	}
	return -1
}

func afterLastQuote(text, quote string) string {
	end := len(text)
	if name := objectAfter.FindStringIndex(text); name != nil {
		end = name[0]
	}
	last := strings.LastIndex(text[:end], quote)
	if last < 0 {
		return ""
	}
	return text[last+1:]
}

func continuesName(r rune) bool { return r == '_' || isWordRune(r) }

func startsWithWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return continuesName(r)
}

// holdsWhole reports whether the SQL contains a text, not counting where it is part of a longer
// word.
func holdsWhole(sql, text string) bool {
	for from := 0; text != ""; {
		at := strings.Index(sql[from:], text)
		if at < 0 {
			return false
		}
		at += from
		last, _ := utf8.DecodeLastRuneInString(sql[:at])
		if !continuesName(last) && !startsWithWord(sql[at+len(text):]) {
			return true
		}
		from = at + 1
	}
	return true
}
