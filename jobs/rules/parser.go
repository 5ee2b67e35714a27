package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// parser reads one rule.
type parser struct {
	*Rule
	set     *Set
	node    configs.Node // the rule, without its kind's key
	subject configs.Node // the value of that key
	name    string       // from the config
}

// parse fills in the rule. It is one of several if its entry lists several targets.
func (p *parser) parse(entry configs.Node, oneOfSeveral bool) {
	k := kinds[p.Kind]
	p.Tableless = k.tableless
	p.node = entry.Without(p.Kind)
	p.options = p.node.Settings()
	if k.wholeTable {
		p.options = entry.Settings()
	}
	p.bind, p.Name = k.parse(p)
	p.readID(oneOfSeveral)
	p.Named = p.name != ""
	switch {
	case p.Named && oneOfSeveral:
		p.Name = locale.Verbatim(p.name + ": " + p.Target)
	case p.Named:
		p.Name = locale.Verbatim(p.name)
	default:
		p.ShownSQL = p.short()
		p.ShownWhere = Abridged(mask.NewExit(p.redact).Text(strings.TrimSpace(p.Where.String())))
	}
	p.label = p.Name.In(p.set.env.Language)
	if p.ShownWhere != "" {
		p.Name = locale.New("rulename:where", "name", p.Name, "where", p.ShownWhere)
	}
}

type commonOptions struct {
	ID    string            `yaml:"id"` // see readID
	Name  string            `yaml:"name"`
	Where schedule.Template `yaml:"where"`
	Weak  bool              `yaml:"weak"`
}

// decode reads the options that every rule has, and the given ones.
func (p *parser) decode(options ...any) bool {
	var common commonOptions
	ok := p.node.Decode(append(options, &common)...)
	p.name = p.redact(strings.TrimSpace(common.Name))
	p.Where = common.Where
	p.Weak = common.Weak
	return ok
}

// decodeCounting is decode for a rule that counts bad rows, and so has `allow`.
func (p *parser) decodeCounting(options ...any) bool {
	var counting struct {
		Allow margin `yaml:"allow"`
	}
	ok := p.decode(append(options, &counting)...)
	p.allow = counting.Allow
	switch {
	case p.allow.percent && p.allow.amount.GreaterThan(hundred):
		p.node.Key("allow").Errorf("allow cannot be over 100%%")
	case !p.allow.percent && !p.allow.amount.IsInteger():
		p.node.Key("allow").Errorf("allow is a number of rows or a share; write it as 5 or 0.1%%")
	}
	return ok
}

type nullPolicy string

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *nullPolicy) UnmarshalText(text []byte) error { return configs.OneOf(n, text, "skip", "bad") }

// decodeRows is decodeCounting for a rule that also has `nulls`.
func (p *parser) decodeRows(options ...any) bool {
	var rows struct {
		Nulls nullPolicy `yaml:"nulls"`
	}
	ok := p.decodeCounting(append(options, &rows)...)
	p.nullsBad = rows.Nulls == "bad"
	return ok
}

// redact removes secrets from a part of a name. That cannot wait until the name is shown, because
// it is cut short and goes into the names of files and sheets.
func (p *parser) redact(text string) string { return p.set.env.Secrets.Redact(text) }

// short returns the target for the rule's default name.
func (p *parser) short() string { return Abridged(p.redact(p.Target)) }

// column reads a target that is one column into the rule's Target.
func (p *parser) column() {
	if p.subject.IsList() {
		p.subject.Errorf("%s takes one column; write a rule for each", p.Kind)
		return
	}
	p.columns()
}

// columns reads a target that is a column or a list of them.
func (p *parser) columns() []string {
	var names []string
	if p.subject.Decode(&names) && (len(names) == 0 || slices.Contains(names, "")) {
		p.subject.Errorf("%s needs a column's name", p.Kind)
	}
	p.Target = list(names)
	return names
}

// code reads a target that is SQL. A mistake in it is reported only when the rule runs, so that it
// fails that rule and not the whole config.
func (p *parser) code() {
	ok := p.subject.Decode(&p.SQL)
	p.Target = strings.TrimSpace(p.SQL.String())
	if ok && p.Target == "" {
		p.subject.Errorf("%s needs its SQL", p.Kind)
	}
}

// sampleSlot fills in dates while a config is checked.
var sampleSlot = time.Date(2027, time.January, 15, 12, 0, 0, 0, time.UTC)

// CheckTableName reports a mistake in the `table` key of a node.
func CheckTableName(owner configs.Node, table schedule.Template) {
	if _, err := warehouse.ParseName(table.Render(sampleSlot)); err != nil {
		owner.Key("table").Errorf("table: %v", err)
	}
}
