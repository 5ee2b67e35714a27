package webhook

import (
	"reflect"
	"text/template"
	"text/template/parse"

	"github.com/sluicebot/sluice/bot/render"
)

// body is a template that escapes every value for the place where it is written, as html/template
// does for pages. Data therefore cannot break a body, even if its author forgot to escape.
type body struct {
	template *template.Template
	format   format
}

// escaper is the function that is added to the end of each action.
const escaper = "_escape"

func parseBody(text, contentType string) (*body, error) {
	parsed, err := render.ParseTemplate("body", text, template.FuncMap{"json": asJSON, "urlquery": asQuery}, reflect.TypeFor[fields]())
	if err != nil {
		return nil, err
	}
	for _, defined := range parsed.Templates() {
		addEscaper(defined.Root)
	}
	b := &body{parsed, formatOf(contentType)}
	_, err = b.render(sample())
	return b, err
}

func (b *body) render(f fields) ([]byte, error) {
	out := &output{format: b.format}
	own, err := b.template.Clone()
	if err != nil {
		return nil, err
	}
	if err := own.Funcs(template.FuncMap{escaper: out.escape}).Execute(out, f); err != nil {
		return nil, err
	}
	return out.finish()
}

func addEscaper(lists ...*parse.ListNode) {
	for _, list := range lists {
		if list == nil {
			continue
		}
		for _, node := range list.Nodes {
			switch n := node.(type) {
			case *parse.ActionNode:
				if len(n.Pipe.Decl) == 0 {
					n.Pipe.Cmds = append(n.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(escaper)}})
				}
			case *parse.IfNode:
				addEscaper(n.List, n.ElseList)
			case *parse.RangeNode:
				addEscaper(n.List, n.ElseList)
			case *parse.WithNode:
				addEscaper(n.List, n.ElseList)
			}
		}
	}
}
