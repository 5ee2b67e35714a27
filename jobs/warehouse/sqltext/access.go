package sqltext

import (
	"slices"
	"strings"
)

// Access is what a script takes from other tables, and what it leaves changed. It omits the
// script's own scratch tables: temporary ones, and those that it drops or renames away again.
type Access struct {
	Reads, Writes []Name
	Fills         []Name // those of Writes that it adds rows to
}

// Access returns the tables of a script, in the order of their first use. It does not follow
// calls of procedures or dynamic SQL.
func (s Syntax) Access(script string) Access {
	log := &accessLog{syntax: s, tables: map[string]*tableUse{}}
	log.script(script)
	var access Access
	for _, use := range log.order {
		if use.read {
			access.Reads = append(access.Reads, use.name)
		}
		if use.written && !use.temporary {
			access.Writes = append(access.Writes, use.name)
			if use.filled {
				access.Fills = append(access.Fills, use.name)
			}
		}
	}
	return access
}

// tableUse is what a script has done with one table so far.
type tableUse struct {
	name          Name
	read, written bool
	filled        bool // the script adds rows to it, and does not only change or delete some
	temporary     bool
	replaced      bool // the script made or emptied it, so what it holds comes from the script
	setAside      bool // it was renamed to make room for another table
}

// accessLog follows a script from statement to statement.
type accessLog struct {
	syntax  Syntax
	schema  string // set by USE or search_path
	tables  map[string]*tableUse
	order   []*tableUse
	targets []*tableUse // of the current statement
}

func (l *accessLog) use(name Name) *tableUse {
	if len(name) == 0 {
		return &tableUse{} // the statement is incomplete
	}
	if len(name) == 1 && l.schema != "" {
		name = Name{l.schema, name[0]}
	}
	key := strings.ToLower(name.String())
	if l.tables[key] == nil {
		l.tables[key] = &tableUse{name: name, temporary: strings.HasPrefix(name[len(name)-1], "#")}
		l.order = append(l.order, l.tables[key])
	}
	return l.tables[key]
}

func (l *accessLog) read(name Name) {
	if use := l.use(name); !use.replaced && !use.temporary && !slices.Contains(l.targets, use) {
		use.read = true
	}
}

func (l *accessLog) write(name Name) *tableUse {
	use := l.use(name)
	use.written = true
	l.targets = append(l.targets, use)
	return use
}

func (l *accessLog) fill(name Name) *tableUse {
	use := l.write(name)
	use.filled = true
	return use
}

func (l *accessLog) rename(from, to Name) {
	l.targets = nil
	l.read(from)
	source, target := l.use(from), l.fill(to)
	if target.setAside {
		target.read = false // this completes a swap, which discards the old contents
	} else {
		source.setAside = true
	}
	source.written = false
	target.replaced = true
}

func (l *accessLog) script(script string) {
	statements, _ := l.syntax.Split(script) // the job reports a script that cannot be split
	for _, statement := range statements {
		tokens, _ := l.syntax.tokens(statement)
		c := cursor{tokens: tokens}
		switch {
		case c.peek().is("grant", "revoke", "explain", "comment") || definesRoutine(tokens):
		case c.take("do"):
			if tag := dollarTag.FindString(c.peek().text); tag != "" {
				l.script(strings.TrimSuffix(strings.TrimPrefix(c.peek().text, tag), tag))
			}
		default:
			l.block(tokens)
		}
	}
}

// definesRoutine reports whether a statement only stores code to be run later.
func definesRoutine(tokens []token) bool {
	return tokenAt(tokens, 0).is("create") && defined(tokens).is("function", "procedure", "trigger", "event", "package", "type", "rule", "policy")
}

// block reads one statement, or the several of a BEGIN … END.
func (l *accessLog) block(tokens []token) {
	for len(tokens) > 0 {
		end := indexOf(tokens, ";")
		if end < 0 {
			end = len(tokens)
		}
		l.targets = nil
		statement := statementReader{accessLog: l, cursor: cursor{tokens: slices.Clone(tokens[:end])}}
		statement.run()
		tokens = tokens[min(end+1, len(tokens)):]
	}
}

// cursor reads tokens one by one. Past the end it finds an empty mark.
type cursor struct {
	tokens []token
	at     int
}

// ahead returns the token at a distance from the next one. The previous token is at -1.
func (c *cursor) ahead(distance int) token { return tokenAt(c.tokens, c.at+distance) }

func (c *cursor) peek() token { return c.ahead(0) }

// take moves past the next token if it is one of these.
func (c *cursor) take(words ...string) bool {
	found := c.peek().is(words...)
	if found {
		c.at++
	}
	return found
}

// skip moves past any run of these words.
func (c *cursor) skip(words ...string) {
	for c.peek().is(words...) {
		c.at++
	}
}

// seek moves past the next of these words, if there is one.
func (c *cursor) seek(words ...string) bool {
	i := indexOf(c.tokens[c.at:], words...)
	if i >= 0 {
		c.at += i + 1
	}
	return i >= 0
}

// name reads a dotted name, or returns nil if none comes next.
func (c *cursor) name() Name {
	prefix := ""
	for c.take("#") { // a temporary table of SQL Server
		prefix += "#"
	}
	var name Name
	for c.peek().kind != markToken && !strings.HasSuffix(c.peek().text, "'") {
		name = append(name, prefix+Unquote(c.peek().text))
		c.at++
		if !c.take(".") {
			break
		}
	}
	return name
}

// names reads a list of names with commas between them.
func (c *cursor) names() []Name {
	var names []Name
	for more := true; more; more = c.take(",") {
		c.skip("only")
		names = append(names, c.name())
	}
	return names
}
