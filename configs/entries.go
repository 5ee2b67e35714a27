package configs

import (
	"bytes"
	"strings"
)

// countEntries counts the list items and mapping keys of a YAML text, and stops once it is past
// the limit. The YAML library has no such limit and builds the whole document first, at several
// hundred bytes an entry. This scan allocates nothing. It follows just enough of the syntax to
// skip quotes, comments and block scalars, so that the commas of a long SQL script do not count.
func countEntries(data []byte, limit int) int {
	s := entryScanner{data: data}
	for s.at < len(data) && s.entries <= limit {
		s.step()
	}
	return s.entries
}

type entryScanner struct {
	data    []byte
	at      int
	entries int

	depth      int // of [ and {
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
		s.depth++
		s.entries++
	case c == ']' || c == '}':
		s.depth = max(s.depth-1, 0)
	case c == ',':
		s.entries++
	case c == '\'' || c == '"':
		s.tokenStart = start
		s.skipQuoted(c)
	case c == '&' || c == '!' || c == '*':
		s.skipUntil(" \t\r\n,]}")
	case c == ':' && s.depth > 0: // its comma or brace has counted this entry
	case c == ':' && s.isBlank(s.at):
		s.entries++
		s.parentColumn = max(s.tokenStart-s.lineStart, 0)
		s.skipBlockValue()
	case (c == '-' || c == '?') && s.isBlank(s.at):
		s.entries++
		s.parentColumn = start - s.lineStart
	case start == s.lineStart && bytes.HasPrefix(s.data[start:], []byte("---")):
		s.entries++
		s.at = start + len("---")
	case (c == '|' || c == '>') && s.depth == 0:
		s.skipIndentedLines()
	default:
		s.tokenStart = start
		s.skipPlain()
	}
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
		if endsAnywhere || s.depth > 0 && strings.IndexByte(",[]{}", c) >= 0 {
			return
		}
	}
}

// skipBlockValue skips a plain value after a key, whose further lines may start with any mark.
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
