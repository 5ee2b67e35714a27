package mask

import "strings"

// quote is how the strings of a text are delimited. JSON inside a JSON string has \" for a
// quotation mark, and JSON inside the text of a row has "".
type quote struct {
	mark        byte // 0 if there is none
	backslashes int
	doubled     bool
}

func isQuoteMark(b byte) bool { return b == '"' || b == '\'' }

// quoteAt reads an opening quote, and returns where the string's content starts.
func quoteAt(text string, i int) (quote, int) {
	const maxBackslashes = 15 // four levels of escaping
	at := i
	if at+1 < len(text) && (text[at] == 'u' || text[at] == 'b') && isQuoteMark(text[at+1]) { // Python's prefixes
		return quote{mark: text[at+1]}, at + 2
	}
	for at < len(text) && at-i < maxBackslashes && text[at] == '\\' {
		at++
	}
	if at == len(text) || !isQuoteMark(text[at]) {
		return quote{}, i
	}
	return quote{mark: text[at], backslashes: at - i}, at + 1
}

// close returns where a string's content ends, and where to continue. A string that was cut off
// runs to the end of the text.
func (q quote) close(text string, start int) (end, next int) {
	width := 1
	if q.doubled {
		width = 2
	}
	for at := start; ; {
		length := strings.IndexByte(text[at:], q.mark)
		if length < 0 {
			return len(text), len(text)
		}
		mark := at + length
		backslashes := length - len(strings.TrimRight(text[at:mark], `\`))
		at = mark + 1
		// Each level of escaping doubles the backslashes of the content.
		if backslashes > q.backslashes && (backslashes-q.backslashes)%(2*q.backslashes+2) != 0 {
			at = min(mark+width, len(text))
			continue
		}
		if q.mark == '\'' && strings.HasPrefix(text[at:], "'") { // SQL's escape
			at++
			continue
		}
		return mark - min(backslashes, q.backslashes), min(mark+width, len(text))
	}
}
