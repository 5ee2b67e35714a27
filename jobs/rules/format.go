package rules

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

// form is a value of a format rule's `is`.
type form struct {
	regex    func() *regex.Regex
	name     locale.Code
	personal bool
	// checksum is the condition that a text of the right shape has the right check digit.
	checksum func(warehouse.Dialect, warehouse.Column) string
}

const (
	octet    = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	mailAtom = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
	label    = `[A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*`
)

var forms = map[string]form{
	"email": {name: "rulename:email", personal: true,
		regex: whole(mailAtom + `(?:\.` + mailAtom + `)*@(?:` + label + `\.)+(?:[A-Za-z]{2,}|xn--` + label + `)`)},
	"cn_mobile": {name: "rulename:cn_mobile", personal: true, regex: whole(`1[3-9]\d{9}`)},
	"cn_id_card": {name: "rulename:cn_id_card", personal: true, checksum: idCardChecksum,
		regex: whole(`[1-9]\d{5}` + calendarDay(`(?:1[89]|20)`, `2000`, "") + `\d{3}[\dXx]`)},
	"uuid":   {name: "rulename:uuid", regex: whole(`[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}`)},
	"ipv4":   {name: "rulename:ipv4", regex: whole(octet + `(?:\.` + octet + `){3}`)},
	"date":   {name: "rulename:date", regex: whole(calendarDay(`\d\d`, `(?:[02468][048]|[13579][26])00`, "-"))},
	"number": {name: "rulename:number", regex: whole(`[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`)},
}

// whole is the regex that matches all of a text. It is parsed when a rule first needs it.
func whole(body string) func() *regex.Regex {
	return sync.OnceValue(func() *regex.Regex {
		re, err := regex.Parse("^" + body + "$")
		if err != nil {
			panic(err)
		}
		return re
	})
}

// calendarDay matches the days that exist: 29 February only in a leap year.
func calendarDay(century, leapCentury, dash string) string {
	days := `(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`
	days = strings.ReplaceAll(days, ")-", ")"+dash)
	leapYear := `(?:` + century + `(?:0[48]|[2468][048]|[13579][26])|` + leapCentury + `)`
	return `(?:` + century + `\d\d` + dash + days + `|` + leapYear + dash + `02` + dash + `29)`
}

// idCardChecksum follows GB 11643: the weighted sum of the digits, with X as 10, leaves 1 when
// divided by 11.
func idCardChecksum(d warehouse.Dialect, c warehouse.Column) string {
	var terms []string
	for i, weight := range []int{7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2} {
		terms = append(terms, fmt.Sprintf("(%s - 48) * %d", d.CodeAt(c, i+1), weight))
	}
	last := d.CodeAt(c, 18)
	terms = append(terms, fmt.Sprintf("CASE WHEN %s > 57 THEN 10 ELSE %[1]s - 48 END", last))
	return d.Mod(strings.Join(terms, " + "), "11") + " = 1"
}

func parseFormat(p *parser) (binder, locale.Text) {
	var options struct {
		Is configs.Node `yaml:"is,required"`
	}
	p.column()
	p.decodeRows(&options)
	name := strings.ToLower(strings.TrimSpace(options.Is.Text()))
	f, known := forms[name]
	if known {
		pattern{f.regex()}.checkEngine(p, options.Is)
	} else if options.Is.Exists() {
		options.Is.Unknown("format", name, slices.Collect(maps.Keys(forms)))
	}
	return f.bind, locale.New("rulename:format", "target", p.short(), "format", locale.New(f.name))
}

func (f form) bind(ctx context.Context, t *table) (Plan, error) {
	p, err := pattern{f.regex()}.bind(ctx, t)
	if err == nil && f.checksum != nil {
		plain, text, _ := t.textColumn(t.rule.Target)
		p.Bad = Or(p.Bad, t.orNull(plain, not(f.checksum(t.Dialect, text))))
		p.Lines = nil
	}
	p.Personal = f.personal
	p.Problem = locale.New("rules:not_valid", "target", t.rule.Target, "format", locale.New(f.name))
	return p, err
}

// Forms returns a regex for each value of a format rule's `is`. The regexes do not test check
// digits.
var Forms = sync.OnceValue(func() map[string]*regexp.Regexp {
	shapes := map[string]*regexp.Regexp{}
	for name, f := range forms {
		shapes[name] = regexp.MustCompile(f.regex().String())
	}
	return shapes
})
