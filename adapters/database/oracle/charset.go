package oracle

import (
	"errors"
	"regexp"
	"strings"

	"github.com/sijms/go-ora/v2/converters"

	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

// charset is the character set in which the driver sends SQL. The zero value is Unicode.
type charset struct{ converter converters.IStringConverter }

func newCharset(id int) charset {
	const firstUTF, lastUTF = 870, 873
	if firstUTF <= id && id <= lastUTF {
		return charset{}
	}
	return charset{converters.NewStringConverter(id)}
}

// keep removes the characters that the set lacks. The driver would send one stray byte for each,
// and in GBK that byte swallows the next one, which may be a closing quote.
func (s charset) keep(text string) string {
	return strings.Map(func(r rune) rune {
		if s.converter != nil && s.converter.Decode(s.converter.Encode(string(r))) != string(r) {
			return -1
		}
		return r
	}, text)
}

var rangeBeyondASCII = regexp.MustCompile(`-[[:^ascii:]]`)

// translate refuses a range beyond ASCII, because Oracle orders a range by the bytes of the
// character set.
func (s charset) translate(re *regex.Regex) (string, error) {
	if s.converter == nil {
		return re.Translate(regexFlavor)
	}
	flavor := regexFlavor
	flavor.Engine = "Oracle, in a character set that is not Unicode,"
	flavor.Rune = func(r rune, inClass bool) string {
		if r == '-' && !inClass {
			return "[-]" // so that rangeBeyondASCII matches only real ranges
		}
		return s.keep(regexFlavor.Rune(r, inClass))
	}
	pattern, err := re.Translate(flavor)
	if err == nil && rangeBeyondASCII.MatchString(pattern) {
		err = errors.New("the database's character set sorts differently from Unicode, so a range beyond ASCII would match the wrong characters; use `expect` with Oracle's own SQL")
	}
	return pattern, err
}
