package mask

import (
	"slices"
	"strings"
)

// Some data keeps a field's name beside its value: a table of settings or attributes, a log of
// changes, the result of json_each, or an object such as {"key": "password", "value": …}.

var (
	fieldEndings = strings.Fields(`key fullkey k name nm field column col attr attribute param parameter prop property setting item
		label type code 字段 列 项 键 名 名称 类型`)
	valueEndings = strings.Fields("value val v atom old new before after 值")
)

func (p phrase) endsIn(words []string) bool {
	return len(p) > 0 && slices.Contains(words, p[len(p)-1].text)
}

// NamesField reports whether a column may hold the name of a field, as `config_key` does.
func NamesField(column string) bool { return meaningOfKey(column).namesField }

// HoldsFieldValue reports whether a column may hold the value of the field that another names.
func HoldsFieldValue(column string) bool { return meaningOfKey(column).isValue }

// ForField returns how a value is masked in a row that says it is the value of this field.
func (p Policy) ForField(c Classification, field string, value any) Classification {
	k := meaningOfKey(field)
	c.ofPerson = c.ofPerson || k.ofPerson
	kind := k.kindOf(plainText(value), false)
	if Listed(p.Mask, field) {
		kind = Hidden
	}
	if c.Kind == Exempt || kind == Ordinary || kind <= c.Kind {
		return c
	}
	return Classification{Kind: kind, Reason: ByName}
}

// describesPerson reports whether a key is one that only a person has, even though its own value is
// not masked.
func (p phrase) describesPerson() bool {
	return len(p) == 1 && slices.Contains([]string{"gender", "sex", "age", "性别", "年龄"}, p[0].text)
}
