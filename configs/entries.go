package configs

import (
	"bytes"
	"strings"
)

// extent is the size of a YAML text.
type extent struct {
	entries int // list items and mapping keys
	longest int // the entries of its longest list or mapping
}

func (e extent) tooLarge() bool { return e.entries > maxFileEntries || e.longest > maxLength }

// measure finds the extent of a YAML text, and stops once that is too large. The YAML library
// has no such limit and builds the whole document first, at several hundred bytes an entry.
// This scan follows just enough of the syntax to skip quotes, comments and block scalars, so
// that the commas of a long SQL script do not count.
func measure(data []byte) extent {
	s := entryScanner{data: data}
	for s.at < len(data) && !s.tooLarge() {
		s.step()
	}
	return s.extent
}

// block is a list or mapping that is written by indentation.
type block struct {
	level   int // twice its column, plus one for a list, which may share the column of its key
	entries int
}

type entryScanner struct {
	extent
	data []byte
	at   int

	brackets   []int   // the entries so far of each open [ and {
	blocks     []block // those that are open, outermost first
	lineStart  int
	tokenStart int // of the last scalar, which may turn out to be a key
	// parentColumn is that of the last key or list item outside brackets. A line that is indented
	// further continues a scalar under it.
	parentColumn int
}

// step moves past one token.
func (s *entryScanner) step() {
	start := s.at
	c := s.data[start]
	s.at++
	switch {
	case c == '\n' || c == '\r':
		s.lineStart = s.at
	case c == ' ' || c == '\t':
	case c == '#':
		s.skipUntil("\r\n")
	case c == '[' || c == '{':
		s.brackets = append(s.brackets, 0)
		s.countInBrackets()
	case c == ']' || c == '}':
		s.brackets = s.brackets[:max(len(s.brackets)-1, 0)]
	case c == ',' && len(s.brackets) > 0:
		s.countInBrackets()
	case c == '\'' || c == '"':
		s.tokenStart = start
		s.skipQuoted(c)
	case c == '&' || c == '!' || c == '*':
		s.skipUntil(" \t\r\n,]}")
	case c == ':' && len(s.brackets) > 0: // its comma or brace has counted this entry
	case c == ':' && s.isBlank(s.at):
		s.parentColumn = max(s.tokenStart-s.lineStart, 0)
		s.countInBlock(2 * s.parentColumn)
		s.skipBlockValue()
	case (c == '-' || c == '?') && s.isBlank(s.at):
		s.parentColumn = start - s.lineStart
		s.countInBlock(2*s.parentColumn + 1)
	case start == s.lineStart && bytes.HasPrefix(s.data[start:], []byte("---")):
		s.entries++
		s.at = start + len("---")
	case (c == '|' || c == '>') && len(s.brackets) == 0:
		s.skipIndentedLines()
	default:
		s.tokenStart = start
		s.skipPlain()
	}
}

func (s *entryScanner) countInBrackets() {
	innermost := len(s.brackets) - 1
	s.brackets[innermost]++
	s.entries++
	s.longest = max(s.longest, s.brackets[innermost])
}

func (s *entryScanner) countInBlock(level int) {
	for len(s.blocks) > 0 && s.blocks[len(s.blocks)-1].level > level {
		s.blocks = s.blocks[:len(s.blocks)-1]
	}
	if len(s.blocks) == 0 || s.blocks[len(s.blocks)-1].level < level {
		s.blocks = append(s.blocks, block{level: level})
	}
	innermost := &s.blocks[len(s.blocks)-1]
	innermost.entries++
	s.entries++
	s.longest = max(s.longest, innermost.entries)
}

func (s *entryScanner) isBlank(at int) bool {
	return at >= len(s.data) || strings.IndexByte(" \t\r\n", s.data[at]) >= 0
}

func (s *entryScanner) skipUntil(stops string) {
	for s.at < len(s.data) && strings.IndexByte(stops, s.data[s.at]) < 0 {
		s.at++
	}
}

func (s *entryScanner) skipQuoted(quote byte) {
	for s.at < len(s.data) {
		c := s.data[s.at]
		s.at++
		if c == quote {
			return
		}
		if c == '\\' && quote == '"' {
			s.at++
		}
	}
}

func (s *entryScanner) skipPlain() {
	for ; s.at < len(s.data); s.at++ {
		c := s.data[s.at]
		endsAnywhere := c == '\n' || c == '\r' || c == ':' && s.isBlank(s.at+1) || c == '#' && s.isBlank(s.at-1)
		if endsAnywhere || len(s.brackets) > 0 && strings.IndexByte(",[]{}", c) >= 0 {
			return
		}
	}
}

// skipBlockValue skips a plain value after a key. Its continuation lines may start with any
// character.
func (s *entryScanner) skipBlockValue() {
	rest := bytes.TrimLeft(s.data[s.at:], " \t")
	if len(rest) > 0 && strings.IndexByte("\r\n#[{'\"&!*", rest[0]) < 0 {
		s.skipIndentedLines()
	}
}

// skipIndentedLines skips the rest of the line, and the lines after it that belong to its scalar.
func (s *entryScanner) skipIndentedLines() {
	for {
		s.skipUntil("\r\n")
		if s.at >= len(s.data) {
			return
		}
		line := s.data[s.at+1:]
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if indent <= s.parentColumn && !s.isBlank(s.at+1+indent) {
			return
		}
		s.at++
	}
}
