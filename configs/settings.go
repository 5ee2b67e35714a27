package configs

import (
	"slices"
	"strings"
)

// Setting is one entry of a flattened mapping, such as change.max: [20%]. A single
// value is a list of one, as it is everywhere in the config.
type Setting struct {
	Key    string
	Values []string
}

// Settings flattens a mapping, with its variables and secrets filled in. The result
// is sorted by key, so two mappings that mean the same give the same settings.
func (n Node) Settings() []Setting {
	if !n.IsMap() || n.shape() != nil {
		return nil
	}
	settings := n.appendSettings(nil, "")
	slices.SortFunc(settings, func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
	return settings
}

func (n Node) appendSettings(settings []Setting, prefix string) []Setting {
	for _, pair := range n.Pairs() {
		if pair.Value.IsMap() {
			settings = pair.Value.appendSettings(settings, prefix+pair.Name+".")
			continue
		}
		setting := Setting{Key: prefix + pair.Name}
		for _, item := range pair.Value.Items() {
			setting.Values = append(setting.Values, item.inline())
		}
		settings = append(settings, setting)
	}
	return settings
}

// inline writes a value on one line, much as YAML's flow style does.
func (n Node) inline() string {
	var parts []string
	switch {
	case n.IsMap():
		for _, setting := range n.Settings() {
			parts = append(parts, setting.Key+": "+strings.Join(setting.Values, ", "))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.IsList():
		for _, item := range n.Items() {
			parts = append(parts, item.inline())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return n.Source()
}
