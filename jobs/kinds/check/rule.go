package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// kinds holds every kind of rule.
var kinds = map[string]kind{
	"not_null":   {parse: parseNotNull, each: true},
	"unique":     {parse: parseUnique},
	"accepted":   {parse: parseAccepted},
	"range":      {parse: parseRange},
	"length":     {parse: parseLength},
	"pattern":    {parse: parsePattern},
	"format":     {parse: parseFormat},
	"references": {parse: parseReferences},
	"expect":     {parse: parseExpect},
	"freshness":  {parse: parseFreshness},
	"metric":     {parse: parseMetric},
	"scalar":     {parse: parseScalar, tableless: true},
	"bad_rows":   {parse: parseBadRows, tableless: true},
	"reconcile":  {parse: parseReconcile},
	"columns":    {parse: parseColumns, wholeTable: true},
}

type kind struct {
	parse     func(*parser) test
	each      bool // a list of targets makes one rule of each
	tableless bool // it is a query of its own
	// wholeTable means that what stands in the target's place is what the rule demands.
	wholeTable bool
}

// test is what is particular to a rule's kind.
type test interface {
	// bind words the rule for the table as it is now. For a plan there is no session.
	bind(context.Context, *evaluation) (probe, error)
}

// rule is a valid rule of the config.
type rule struct {
	identity
	options         []configs.Setting // as the config has them, for the audit log
	change          *change           // set if it compares with earlier runs
	name            locale.Text
	label           string // the name in the config's language, without the rule's where
	named           bool
	kind, target    string
	where, sql      schedule.Template // sql is the target, if that is SQL
	weak, tableless bool
	allow           margin
	nullsBad        bool
	test            test
}

// parser reads one rule.
type parser struct {
	*rule
	node    configs.Node // the rule, without its kind's key
	subject configs.Node // that key's value
	env     jobs.Env
	source  warehouse.Source // nil if the check's is in error
	inTable bool
	// chosenIDs holds the position of each `id` that the job's rules have set so far.
	chosenIDs map[string]string
}

func parseRules(list configs.Node, env jobs.Env, source warehouse.Source, inTable bool, chosenIDs map[string]string) []*rule {
	var rules []*rule
	for _, n := range list.ItemsBy(maps.Keys(kinds)) {
		key, ok := kindKey(n)
		if !ok {
			continue
		}
		k := kinds[key.Name]
		if !inTable && !k.tableless {
			key.Key.Errorf("%s needs a table; move it under one of `tables`", key.Name)
			continue
		}
		subjects := []configs.Node{key.Value}
		if k.each {
			subjects = key.Value.Items()
		}
		if len(subjects) == 0 || slices.ContainsFunc(subjects, func(s configs.Node) bool { return !s.Exists() }) {
			key.Key.Errorf("%s needs what it is about, as in `not_null: customer_id`", key.Name)
			continue
		}
		options := n.Without(key.Name)
		settings := options.Settings()
		if k.wholeTable {
			settings = n.Settings()
		}
		for _, subject := range subjects {
			p := parser{&rule{kind: key.Name, tableless: k.tableless, options: settings}, options, subject, env, source, inTable, chosenIDs}
			p.test = k.parse(&p)
			if len(subjects) > 1 {
				p.readID("." + p.target)
			} else {
				p.readID("")
			}
			if len(subjects) > 1 && options.Has("name") {
				p.name = locale.Verbatim(p.name.String() + ": " + p.target)
			}
			p.label = p.name.In(env.Language)
			if where := p.shownWhere(env.Secrets); where != "" {
				p.name = locale.New("rulename:where", "name", p.name, "where", where)
			}
			rules = append(rules, p.rule)
		}
	}
	return rules
}

// kindKey finds the one key that names a kind.
func kindKey(n configs.Node) (configs.Pair, bool) {
	if !n.IsMap() {
		n.Errorf("a rule is a kind and its target, as in `not_null: customer_id`")
		return configs.Pair{}, false
	}
	pairs := n.Pairs()
	found := slices.DeleteFunc(slices.Clone(pairs), func(p configs.Pair) bool { return kinds[p.Name].parse == nil })
	switch len(found) {
	case 1:
		return found[0], true
	case 0:
		names := slices.Sorted(maps.Keys(kinds))
		for _, pair := range pairs {
			if _, near := configs.Nearest(pair.Name, names); near && !slices.Contains(configs.Keys[commonOptions](), pair.Name) {
				pair.Key.Unknown("rule kind", pair.Name, names)
				return configs.Pair{}, false
			}
		}
		n.Errorf("the rule has no kind; give it one of: %s", strings.Join(names, ", "))
	default:
		found[1].Key.Errorf("a rule has one kind, and this has both %s and %s; start the second with its own `-`", found[0].Name, found[1].Name)
	}
	return configs.Pair{}, false
}

type commonOptions struct {
	ID    string            `yaml:"id"` // see readID
	Name  string            `yaml:"name"`
	Where schedule.Template `yaml:"where"`
	Weak  bool              `yaml:"weak"`
}

// decode reads the options of every rule, and those given.
func (p *parser) decode(options ...any) bool {
	var common commonOptions
	ok := p.node.Decode(append(options, &common)...)
	p.name, p.where, p.weak = locale.Verbatim(p.plain(strings.TrimSpace(common.Name))), common.Where, common.Weak
	p.named = !p.name.IsZero()
	return ok
}

// decodeCounting is decode for a rule that counts bad rows.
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

// decodeRows is decodeCounting for a rule that skips NULL unless it is told not to.
func (p *parser) decodeRows(options ...any) bool {
	var rows struct {
		Nulls nullPolicy `yaml:"nulls"`
	}
	ok := p.decodeCounting(append(options, &rows)...)
	p.nullsBad = rows.Nulls == "bad"
	return ok
}

// plain keeps secrets out of a name, which is cut short and goes into files' and sheets' names.
func (p *parser) plain(text string) string {
	if p.env.Secrets == nil {
		return text
	}
	return p.env.Secrets.Redact(text)
}

// title names the rule, unless it has a name.
func (p *parser) title(name locale.Text) {
	if p.name.IsZero() {
		p.name = name
	}
}

func (p *parser) short() string { return abridged(p.plain(p.target)) }

func (r *rule) shownWhere(secrets *configs.Secrets) string {
	if r.named {
		return ""
	}
	return abridged(mask.NewExit(secrets.Redact).Text(strings.TrimSpace(r.where.String())))
}

// shownSQL is the rule's SQL for a message, or nothing if its name stands for it.
func (e *evaluation) shownSQL() string {
	if e.rule.named {
		return ""
	}
	return abridged(e.run.secrets.Redact(strings.TrimSpace(e.rule.target)))
}

// subject is what a sentence about the rule's value is about.
func (e *evaluation) subject() locale.Text {
	switch sql := strings.ToLower(strings.Join(strings.Fields(e.rule.target), "")); {
	case sql == "count(*)" || sql == "count(1)":
		return locale.New("rules:subject_row_count")
	case e.rule.named:
		return locale.New("rules:subject_result")
	case e.rule.tableless:
		return locale.New("rules:subject_query", "sql", e.shownSQL())
	}
	return locale.New("rules:subject_sql", "sql", e.shownSQL())
}

// rounded is shown for a sentence.
func (e *evaluation) rounded(v warehouse.Value, limits ...decimal.Decimal) string {
	if v.IsNull() {
		return "NULL"
	}
	text := e.shown(v)
	if n, ok := warehouse.NewValue(v.Class, text).Number(); ok && v.Class.IsNumber() {
		return locale.Rounded(n, limits...)
	}
	return text
}

// abridged makes one short line of a text.
func abridged(text string) string {
	const most = 80
	if len(text) <= most && !strings.ContainsAny(text, "\n\r\t") {
		return text
	}
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

// column reads a target that is one column.
func (p *parser) column() string {
	if p.subject.IsList() {
		p.subject.Errorf("%s takes one column; write a rule for each", p.kind)
		return ""
	}
	return p.columns()[0]
}

// columns reads a target that is a column or a list of them. It returns at least one.
func (p *parser) columns() []string {
	var names []string
	if p.subject.Decode(&names) && (len(names) == 0 || slices.Contains(names, "")) {
		p.subject.Errorf("%s needs a column's name", p.kind)
	}
	if len(names) == 0 {
		return []string{""}
	}
	p.target = strings.Join(names, ", ")
	return names
}

// code reads a target that is SQL. Its faults are the rule's alone, so they show when it runs.
func (p *parser) code() schedule.Template {
	ok := p.subject.Decode(&p.sql)
	if p.target = strings.TrimSpace(p.sql.String()); ok && p.target == "" {
		p.subject.Errorf("%s needs its SQL", p.kind)
	}
	return p.sql
}
