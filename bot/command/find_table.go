package command

import (
	"cmp"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// table returns the watched table with a name, or nil. If several match, it asks which one.
func (f *finder) table(name string) (*watch.Table, error) {
	table, err := onlyMatch(f, name, f.view.Tables.Named(name), func(t *watch.Table) string { return t.Name })
	if table != nil {
		f.page = f.view.Pages.Table(table.Name)
	}
	return table, err
}

// node returns the job or table in the first argument, or nil. It prefers a job to a table
// with the same name, since the table can also be named with its schema.
func (f *finder) node() (*lineage.Node, error) {
	found := f.view.Lineage.Named(f.line.Target())
	if len(found) > 0 && found[0].Job != nil {
		return found[0], nil
	}
	return onlyMatch(f, f.line.Target(), found, func(n *lineage.Node) string { return n.Name })
}

// onlyMatch returns the one table that was found, or nil if there is none. If there are several, it asks which one.
func onlyMatch[T any](f *finder, typed string, found []*T, nameOf func(*T) string) (*T, error) {
	if len(found) <= 1 {
		return cmp.Or(found...), nil
	}
	var names []string
	for i, table := range found {
		name := nameOf(table)
		names = append(names, name)
		if i < maxChoices {
			f.reply.offerFollowUp(locale.Verbatim(name), strings.Replace(f.reply.command(), " "+typed, " "+chat.EscapeName(name), 1))
		}
	}
	return nil, invalid("cmd_target:several_tables", "typed", typed, "count", len(names), "tables", render.FirstNames(names))
}

// requireTable returns the watched table in the first argument. The refusal is the same
// whether the table is hidden or does not exist.
func (f *finder) requireTable() (*watch.Table, error) {
	typed := f.line.Target()
	if typed == "" {
		return nil, f.line.Misuse("cmd_target:which_table")
	}
	if table, err := f.table(typed); table != nil || err != nil {
		return table, err
	}
	var known []string // each with as many parts as the typed name has
	for _, t := range f.view.Tables.Health(f.view.Tables.Schemas()).Tables {
		parts := strings.Split(t.Name, ".")
		known = append(known, strings.Join(parts[max(len(parts)-1-strings.Count(typed, "."), 0):], "."))
	}
	if near, ok := configs.Nearest(typed, known); ok {
		return nil, notFound("cmd_target:no_table_near", "typed", typed, "near", near)
	}
	return nil, notFound("cmd_target:no_table", "typed", typed)
}
