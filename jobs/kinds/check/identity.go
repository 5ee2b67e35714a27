package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// identity ties a rule to its history.
type identity struct {
	id       string // unique in the job
	chosenID bool   // the config set the id
	// measures comes from the rule's kind, table, target and filters. It is the default id.
	// Rules that differ only in their limits share it, and with it their earlier values.
	measures string
}

// validID starts with a letter, because in a command a number means a rule's place in the summary.
var validID = regexp.MustCompile(`^\pL[\pL\pN_.\-]*$`)

const maxIDBytes = 64

// readID reads the rule's `id`. The suffix tells apart the rules that one entry makes.
func (p *parser) readID(suffix string) {
	n := p.node.Key("id")
	if !n.IsScalar() {
		return
	}
	id := strings.TrimSpace(n.Text())
	switch {
	case n.HoldsSecret():
		n.Errorf("an id is shown and stored, so it cannot come from a secret; write it out")
	case len(id) > maxIDBytes || !validID.MatchString(id):
		n.Errorf("%q cannot be a rule's id; use up to %d bytes of letters, digits, _ . and -, starting with a letter, such as daily_rows", id, maxIDBytes)
	case p.chosenIDs[id+suffix] != "":
		n.Errorf("the rule at %s already has the id %q; give each rule of a job its own", p.chosenIDs[id+suffix], id+suffix)
	}
	p.id = id + suffix
	p.chosenID = true
	p.chosenIDs[p.id] = n.Position()
}

// measuredOptions are the options that say what a rule looks at, rather than what it
// demands. Those that are true hold SQL.
var measuredOptions = map[string]bool{
	"where": true, "by": false,
	"to.source": false, "to.table": false, "to.columns": false, "to.where": true,
	"with.source": false, "with.table": false, "with.metric": true, "with.where": true,
}

// fingerprint returns what a rule of this group measures, such as metric-3fa2c1d97e.
// Dates stay as written, so that it is the same every day.
func (g *group) fingerprint(r *rule, syntax sqltext.Syntax) string {
	parts := []string{strings.TrimSpace(g.table.String()), syntax.Canonical(g.where.String()), r.measuredTarget(syntax)}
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
	return r.kind + "-" + hex.EncodeToString(sum[:5])
}

func (r *rule) measuredTarget(syntax sqltext.Syntax) string {
	switch {
	case kinds[r.kind].wholeTable:
		return ""
	case r.sql.IsZero():
		return r.target
	}
	return syntax.Canonical(r.target)
}

// identify gives an id to every rule that the config gave none.
func (c *check) identify(chosenIDs map[string]string) {
	if c.source == nil {
		return // the config is in error
	}
	syntax := c.source.Dialect().Syntax()
	var unnamed []*identity
	var rules []*rule
	for _, g := range c.groups {
		for _, r := range g.rules {
			r.measures = g.fingerprint(r, syntax)
			if !r.chosenID {
				rules = append(rules, r)
			}
		}
	}
	// Rules that measure the same are numbered, in an order that their places in the config do not affect.
	slices.SortStableFunc(rules, func(a, b *rule) int {
		if order := strings.Compare(a.measures, b.measures); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.demands(), b.demands()), strings.Compare(a.label, b.label))
	})
	for _, r := range rules {
		unnamed = append(unnamed, &r.identity)
	}
	for _, g := range c.groups {
		if g.mustHaveRows() {
			g.hasRowsID.measures = g.fingerprint(&rule{kind: hasRowsKind}, syntax)
			unnamed = append(unnamed, &g.hasRowsID)
		}
	}
	uses := make(map[string]int, len(unnamed))
	for _, each := range unnamed {
		for each.id == "" || chosenIDs[each.id] != "" {
			uses[each.measures]++
			each.id = numbered(each.measures, uses[each.measures])
		}
	}
}

func numbered(id string, n int) string {
	if n == 1 {
		return id
	}
	return fmt.Sprintf("%s-%d", id, n)
}

// demands is a text that sorts strong rules first, and then rules by their limits.
func (r *rule) demands() string {
	limits := slices.DeleteFunc(slices.Clone(r.options), func(o configs.Setting) bool { return o.Key == "name" || o.Key == "weak" })
	return fmt.Sprint(r.weak, limits)
}
