package sqltext

import (
	"slices"
	"strings"
)

// statementReader finds the tables that one statement writes. To find those that it reads, it
// rewrites the keywords of UPDATE, DELETE and MERGE so that Syntax.Reads takes them for a query.
type statementReader struct {
	*accessLog
	cursor
}

func (r *statementReader) run() {
	switch {
	case r.take("use"):
		r.setSchema(r.name())
	case r.peek().is("set") && r.seek("search_path"):
		r.take("to", "=")
		r.setSchema(r.name())
		if r.peek().is(",") {
			r.schema = "" // a short name may be in any of them
		}
	default:
		r.findWrites()
		r.findReads()
	}
}

func (r *statementReader) setSchema(name Name) {
	if len(name) > 0 {
		r.schema = name[len(name)-1]
	}
}

// findWrites looks for a verb wherever a statement can start: also in a WITH, or in a block.
func (r *statementReader) findWrites() {
	for r.at < len(r.tokens) {
		before, verb := r.ahead(-1), r.peek()
		r.at++
		if verb.kind != wordToken || before.is(".", ",", "select", "for", "on", "do", "key", "by", "as") {
			continue // a column, or a clause such as FOR UPDATE
		}
		switch strings.ToLower(verb.text) {
		case "insert", "replace", "upsert":
			r.insert()
		case "into":
			r.selectInto()
		case "update":
			r.update()
		case "delete":
			r.delete()
		case "merge":
			r.merge()
		case "create":
			r.create()
		case "drop":
			r.drop()
		case "truncate":
			r.truncate()
		case "copy":
			r.copy()
		case "alter":
			r.alter()
		case "rename":
			r.renameTables()
		case "exchange":
			r.exchange()
		case "refresh":
			r.refresh()
		}
	}
}

func (r *statementReader) findReads() {
	texts := make([]string, len(r.tokens))
	for i, t := range r.tokens {
		texts[i] = t.text
		if t.is("update", "returning") && tokenAt(r.tokens, i-1).text != "." {
			texts[i] = "where" // it ends a FROM clause, and the commas after it separate columns
		}
	}
	for _, name := range r.syntax.Reads(strings.Join(texts, " ")) {
		r.read(name)
	}
}

// rewritePrevious replaces the token that was just read, for findReads.
func (r *statementReader) rewritePrevious(text string) {
	r.tokens[r.at-1] = token{kind: markToken, text: text}
}

func (r *statementReader) insert() {
	r.skip("or", "replace", "ignore", "abort", "fail", "rollback", "low_priority", "high_priority", "delayed", "overwrite", "all", "first", "into", "table")
	if r.peek().is("values", "default", "when", "function") {
		return // a branch of a MERGE, or no table
	}
	r.fill(r.name())
	if r.take("table") {
		r.read(r.name())
	}
}

// selectInto also reads the INTO TABLE of LOAD DATA.
func (r *statementReader) selectInto() {
	if r.peek().is("outfile", "dumpfile", "strict") {
		return
	}
	temporary := r.take("temp", "temporary")
	r.skip("unlogged", "table")
	use := r.fill(r.name())
	use.temporary = use.temporary || temporary
}

func (r *statementReader) update() {
	if r.peek().is("set") {
		return // a branch of a MERGE
	}
	r.rewritePrevious("select from")
	r.skip("or", "replace", "ignore", "low_priority", "only")
	r.write(r.unaliased(r.name()))
	if r.seek("set") {
		r.rewritePrevious("select")
	}
}

func (r *statementReader) delete() {
	if r.peek().is("when", "where", "returning", "output") {
		return // a branch of a MERGE
	}
	r.rewritePrevious("select")
	r.skip("low_priority", "quick", "ignore", "from", "only")
	r.write(r.unaliased(r.name()))
	r.joinUsing()
}

func (r *statementReader) merge() {
	if !r.peek().is("into") && !r.ahead(1).is("using", "as", ".") {
		return
	}
	r.rewritePrevious("select from")
	if r.take("into") {
		r.rewritePrevious("")
	}
	r.fill(r.name())
	r.joinUsing()
	if r.seek("when") {
		r.rewritePrevious("where")
	}
}

// joinUsing rewrites a USING that follows the target and its alias.
func (r *statementReader) joinUsing() {
	r.take("as")
	if r.ahead(1).is("using") {
		r.at++
	}
	if r.take("using") {
		r.rewritePrevious("join")
	}
}

// unaliased returns the table behind a target that is an alias, as in UPDATE x SET … FROM t x.
func (r *statementReader) unaliased(target Name) Name {
	if len(target) != 1 {
		return target
	}
	for rest := r.cursor; rest.seek("from", "join"); {
		table := rest.name()
		rest.take("as")
		if table != nil && strings.EqualFold(Unquote(rest.peek().text), target[0]) {
			r.targets = append(r.targets, r.use(target)) // or the alias would count as a table that is read
			return table
		}
	}
	return target
}

func (r *statementReader) create() {
	r.skip("or", "replace", "alter", "global", "local")
	temporary := r.take("temp", "temporary", "volatile")
	r.skip("unlogged", "external", "materialized")
	if !r.take("table", "view") {
		return
	}
	mayExist := r.peek().is("if")
	r.skip("if", "not", "exists")
	use := r.fill(r.name())
	use.temporary = use.temporary || temporary
	use.replaced = use.replaced || !mayExist
	if r.take("as") && r.take("table") {
		r.read(r.name())
	}
}

func (r *statementReader) drop() {
	r.skip("temporary", "materialized")
	if !r.take("table", "view") {
		return
	}
	r.skip("if", "exists")
	for _, name := range r.names() {
		r.use(name).written = false
	}
}

func (r *statementReader) truncate() {
	r.skip("table", "if", "exists")
	for _, name := range r.names() {
		r.write(name).replaced = true
	}
}

func (r *statementReader) copy() {
	r.take("into")
	name := r.name()
	if name == nil || !r.seek("from", "to") {
		return
	}
	if r.ahead(-1).is("from") {
		r.fill(name)
	} else {
		r.read(name)
	}
}

func (r *statementReader) alter() {
	if !r.take("table") {
		return
	}
	r.skip("if", "exists", "only")
	table := r.name()
	if r.peek().is("on") { // ClickHouse's ON CLUSTER name
		r.at = min(r.at+3, len(r.tokens))
	}
	switch {
	case table == nil:
	case r.take("rename"):
		r.renameTo(table)
	case r.peek().is("exchange", "replace", "attach") && r.ahead(1).is("partition"):
		r.fill(table)
		if r.seek("table", "from") {
			r.read(r.name())
		}
	case r.ahead(1).is("partition") || r.peek().is("delete", "update"):
		r.write(table)
	}
	r.at = len(r.tokens) // the rest names columns and partitions
}

// renameTo reads the end of ALTER TABLE … RENAME TO, which keeps the table in its schema.
func (r *statementReader) renameTo(table Name) {
	if !r.take("to", "as") {
		return
	}
	to := r.name()
	if len(to) == 1 {
		to = slices.Concat(table[:len(table)-1], to)
	}
	r.rename(table, to)
}

func (r *statementReader) renameTables() {
	for more := r.take("table", "tables"); more; more = r.take(",") {
		from := r.name()
		if r.take("to") {
			r.rename(from, r.name())
		}
	}
}

func (r *statementReader) exchange() {
	if !r.take("tables") {
		return
	}
	first := r.name()
	r.take("and")
	second := r.name()
	r.read(first)
	r.read(second)
	r.write(first)
	r.write(second)
}

func (r *statementReader) refresh() {
	if r.take("materialized") {
		r.skip("view", "concurrently")
		r.fill(r.name())
	}
}
