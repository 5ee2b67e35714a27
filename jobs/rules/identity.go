package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// validID starts with a letter, because in a command a number means a rule's place in the summary.
var validID = regexp.MustCompile(`^\pL[\pL\pN_.\-]*$`)

const maxIDBytes = 64

// readID reads the rule's `id`. If one entry makes several rules, their targets tell them apart.
func (p *parser) readID(oneOfSeveral bool) {
	n := p.node.Key("id")
	if !n.IsScalar() {
		return
	}
	id := strings.TrimSpace(n.Text())
	p.ID = id
	if oneOfSeveral {
		p.ID += "." + p.Target
	}
	switch {
	case n.HoldsSecret():
		n.Errorf("an id is shown and stored, so it cannot come from a secret; write it out")
	case len(id) > maxIDBytes || !validID.MatchString(id):
		n.Errorf("%q cannot be a rule's id; use up to %d bytes of letters, digits, _ . and -, starting with a letter, such as daily_rows", id, maxIDBytes)
	case p.set.chosenIDs[p.ID] != "":
		n.Errorf("the rule at %s already has the id %q; give each rule of a job its own", p.set.chosenIDs[p.ID], p.ID)
	}
	p.chosenID = true
	p.set.chosenIDs[p.ID] = n.Position()
}

// measuredOptions are the options that say what a rule looks at, as opposed to its limits. The
// value is true for an option that holds SQL.
var measuredOptions = map[string]bool{
	"where": true, "by": false,
	"to.source": false, "to.table": false, "to.columns": false, "to.where": true,
	"with.source": false, "with.table": false, "with.metric": true, "with.where": true,
}

// fingerprint returns what the rule measures, such as metric-3fa2c1d97e.
// Dates stay as written, so that it is the same every day.
func (r *Rule) fingerprint(syntax sqltext.Syntax) string {
	target := r.Target
	switch {
	case kinds[r.Kind].wholeTable:
		target = ""
	case !r.SQL.IsZero():
		target = syntax.Canonical(target)
	}
	parts := []string{strings.TrimSpace(r.group.Table.String()), syntax.Canonical(r.group.Where.String()), target}
	for _, option := range r.options {
		isSQL, measured := measuredOptions[option.Key]
		value := strings.TrimSpace(strings.Join(option.Values, "\x01"))
		if !measured || value == "" {
			continue
		}
		if isSQL {
			value = syntax.Canonical(value)
		}
		parts = append(parts, option.Key, value)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return r.Kind + "-" + hex.EncodeToString(sum[:5])
}

// identify gives an id to every rule that has none in the config.
func (s *Set) identify(syntax sqltext.Syntax) {
	all := slices.Concat(s.rules, s.implicit)
	for _, r := range all {
		r.measures = r.fingerprint(syntax)
	}
	// Rules that measure the same thing are numbered, in an order that their places in the config do not affect.
	slices.SortStableFunc(all, func(a, b *Rule) int {
		if order := strings.Compare(a.measures, b.measures); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.demands(), b.demands()), strings.Compare(a.label, b.label))
	})
	uses := make(map[string]int, len(all))
	for _, r := range all {
		for !r.chosenID && (r.ID == "" || s.chosenIDs[r.ID] != "") {
			uses[r.measures]++
			r.ID = r.measures
			if n := uses[r.measures]; n > 1 {
				r.ID += "-" + strconv.Itoa(n)
			}
		}
	}
}

// demands is a text that sorts strong rules first, and then rules by their limits.
func (r *Rule) demands() string {
	limits := slices.DeleteFunc(slices.Clone(r.options), func(o configs.Setting) bool { return o.Key == "name" || o.Key == "weak" })
	return fmt.Sprint(r.Weak, limits)
}
