package rules

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type accepted struct {
	Values []schedule.Template `yaml:"values,required"`
}

func parseAccepted(p *parser) (binder, locale.Text) {
	r := &accepted{}
	p.column()
	if p.decodeRows(r) && len(r.Values) == 0 {
		p.node.Key("values").Errorf("values is empty; list what the column may hold")
	}
	return r.bind, locale.New("rulename:accepted", "target", p.short())
}

func (r *accepted) bind(_ context.Context, t *table) (Plan, error) {
	c, err := t.column(t.rule.Target, warehouse.Text)
	if err != nil {
		return Plan{}, err
	}
	bad, err := t.notListed(c, mapped(r.Values, func(value schedule.Template) string { return value.Render(t.slot) }))
	p := t.onColumn(c, bad, locale.New("rules:not_listed", "target", t.rule.Target))
	p.HoldsCodes = true
	return p, err
}

// notListed is the condition that a column's value is none of these texts from the config.
func (v View) notListed(plain warehouse.Column, texts []string) (bad string, err error) {
	if writer, ok := v.Dialect.(warehouse.BytesWriter); ok && plain.Class == warehouse.Binary {
		return notListedUUID(plain, texts, writer)
	}
	c := plain
	if c.Class.IsTime() {
		if c, err = v.as(c, warehouse.Timestamp); err != nil {
			return "", err
		}
		bad = v.Dialect.NaN(c)
	}
	var values []warehouse.Value
	for _, text := range texts {
		listed, ok := v.valueFor(bitsAsNumber(text, plain), c)
		if !ok {
			return "", cannotBeListed(c, text)
		}
		values = append(values, listed)
		if n, ok := parseNumber(text); ok && c.Class == warehouse.Null { // a column without a type may hold either
			values = append(values, decimalValue(n))
		}
	}
	return Or(not(v.in(c, values)), bad), nil
}

// notListedUUID is for a column of bytes, which holds a UUID either as its 16 bytes or as its text.
func notListedUUID(c warehouse.Column, texts []string, writer warehouse.BytesWriter) (string, error) {
	var literals []string
	for _, text := range texts {
		id, err := uuid.Parse(text)
		if err != nil {
			return "", cannotBeListed(c, text)
		}
		literals = append(literals, writer.BytesLiteral(id[:]), writer.BytesLiteral([]byte(text)))
	}
	return not(c.SQL + " IN (" + list(literals) + ")"), nil
}

func cannotBeListed(c warehouse.Column, text string) error {
	return fmt.Errorf("the column %s is %s, which cannot be compared with the listed value %q", c.Name, c.Type, text)
}
