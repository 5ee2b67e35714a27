package export

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/sluicebot/sluice/jobs/mask"
)

// guardField protects a CSV field from spreadsheets. An apostrophe before it stops it from running
// as a formula, and a tab after it stops it from being converted or rounded.
func guardField(text string) string {
	if whole, fraction, ok := mask.SplitDecimal(text); ok {
		if damagedAsNumber(whole, fraction) {
			return text + "\t"
		}
		return text
	}
	if startsFormula(text) {
		text = "'" + text
	} else if isConverted(text) {
		text += "\t"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func startsFormula(text string) bool {
	for _, r := range strings.TrimLeft(text, " \t\r\n") {
		return strings.ContainsRune("=+-@＝＋－＠", r)
	}
	return false
}

// The parts of what spreadsheets read as a number, a date or a time, in English and Chinese.
const (
	numberShape = `(?:(?:\d{1,3}(?:,\d{3})+|\d+)\.?\d*|\.\d+)(?:e[+-]?\d+)?`
	amountShape = `(?:[$¥€£] *)?-?` + numberShape + ` *[-%$¥€£]?`
	monthShape  = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	gapShape    = `[-/., ]*`
	hanNumber   = `[\d〇一二三四五六七八九十]{1,4}`
	dateShape   = `(?:\d{1,4} *[-/] *\d{1,4}|\d{1,4} *[-/.] *\d\d? *[-/.] *\d{1,4}` +
		`|(?:\d{1,4}` + gapShape + `)?` + monthShape + gapShape + `\d{1,4}(?:` + gapShape + `\d{1,4})?|\d{1,4}` + gapShape + monthShape +
		`|` + hanNumber + `年` + hanNumber + `月|(?:` + hanNumber + `年)?` + hanNumber + `月` + hanNumber + `[日号])`
	timeShape = `(?:(?:[上下]午 *)?(?:\d{1,4}:\d{0,4}(?::\d{1,4})?(?:\.\d+)?|` + hanNumber + `[时時]` + hanNumber + `分(?:` + hanNumber + `秒)?)(?: *[ap]m?)?` +
		`|\d\d?(?: *[ap]m| +[ap]))`
)

// convertedShapes are texts that a spreadsheet shows as something else: 12E5 as 1,200,000,
// (12) as -12, 1 1/2 as 1.5, and 04-7315, SEPT2 or 1 PM as a date or a time.
var convertedShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + amountShape + `|\(` + amountShape + `\)|\d+ \d+/\d+|` +
		dateShape + `(?: +` + timeShape + `)?|` + timeShape + `)$`)
})

// convertedWords become a spreadsheet's booleans and errors.
var convertedWords = strings.Fields("true false #n/a #div/0! #name? #null! #num! #ref! #value!")

func isConverted(text string) bool {
	const longest = 48
	if len(text) > longest || text == "true" || text == "false" || !mayBeConverted(text) || isDateOrTime(text) {
		return false
	}
	text = strings.ToLower(strings.Trim(width.Fold.String(text), " "))
	return slices.Contains(convertedWords, text) || convertedShapes().MatchString(text)
}

// mayBeConverted rules out most texts by their first characters, which is faster than the regular
// expression.
func mayBeConverted(text string) bool {
	const starts = "jan feb mar apr may jun jul aug sep oct nov dec tru fal"
	text = strings.TrimLeft(text, " ")
	first, _ := utf8.DecodeRuneInString(text)
	if first < utf8.RuneSelf && unicode.IsLetter(first) {
		return len(text) > 3 && strings.Contains(starts, strings.ToLower(text[:3]))
	}
	return unicode.IsDigit(first) || strings.ContainsRune(".(#$¥€£（￥＄上下一二三四五六七八九十", first)
}

// isDateOrTime reports whether a text is in the form in which Sluice writes a source's dates and
// times. A spreadsheet reads those correctly.
func isDateOrTime(text string) bool {
	if len(text) >= len(time.DateOnly) && text[4] == '-' {
		_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
		return err == nil
	}
	if len(text) >= len(time.TimeOnly) && text[2] == ':' {
		_, err := time.Parse(time.TimeOnly, text)
		return err == nil
	}
	return false
}

// unguardField undoes guardField.
func unguardField(field string) cell {
	for _, text := range []string{strings.TrimSuffix(field, "\t"), strings.TrimPrefix(field, "'")} {
		if text != field && guardField(text) == field {
			return cell{text: text}
		}
	}
	_, err := strconv.Atoi(field)
	return cell{field, err == nil && numeric(field, Number, field)}
}
