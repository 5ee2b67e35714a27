package mask

import (
	"hash/maphash"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxKeyBytes is how far back from a separator its key is looked for.
const maxKeyBytes = 80

// label is the key before a value, as the text spells it.
type label struct {
	text    string
	quoted  bool
	doubled bool // its quotation marks are doubled
	leads   bool // it starts a line or an item, and does not end a sentence
	inQuery bool // it is a parameter of a URL
	isTable bool // it follows the word "table"
}

// labelBefore reads the key that ends a text.
func labelBefore(text string) label {
	whole := len(text) <= maxKeyBytes
	text = strings.TrimRight(text[max(len(text)-maxKeyBytes, 0):], " \t])")
	if text == "" {
		return label{}
	}
	if mark := text[len(text)-1]; isQuoteMark(mark) {
		doubled := strings.HasSuffix(text, `""`)
		text = strings.TrimRight(text, `\"'`)
		return label{text: text[strings.LastIndexByte(text, mark)+1:], quoted: true, doubled: doubled}
	}
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' && r != '.' {
			break
		}
		start -= size
	}
	before := strings.TrimRight(text[:start], " \t")
	return label{
		text:    text[start:],
		leads:   before == "" && whole || before != "" && strings.IndexByte("\n,;{(|'\"", before[len(before)-1]) >= 0,
		inQuery: strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&"),
		isTable: before == "table" || strings.HasSuffix(before, " table"),
	}
}

// keyMeaning is what a key says about its value.
type keyMeaning struct {
	key         string
	text        Kind // of a value that is text
	number      Kind // of a value that is a number
	found       finding
	ofPerson    bool // an object under it describes a person
	describes   bool // type, status and the like
	isName      bool // a bare `name`
	namesField  bool // its value says what a neighbour `value` holds
	isValue     bool // it is such a neighbour
	showsPerson bool // only a person has it
	mayBeSecret bool // it is a secret if its value is long
}

// keyCache avoids reading the same keys again in every row. A new entry replaces the one in its
// slot, so the cache has a fixed size.
var (
	keyCache [1024]atomic.Pointer[keyMeaning]
	keySeed  = maphash.MakeSeed()
	noKey    = &keyMeaning{}
)

func meaningOfKey(key string) *keyMeaning {
	if len(key) > maxKeyBytes || !strings.ContainsFunc(key, unicode.IsLetter) {
		return noKey
	}
	slot := &keyCache[maphash.String(keySeed, key)%uint64(len(keyCache))]
	if cached := slot.Load(); cached != nil && cached.key == key {
		return cached
	}
	read := readKey(strings.Clone(key))
	slot.Store(read)
	return read
}

func readKey(key string) *keyMeaning {
	name := key
	if strings.Contains(key, `\u`) {
		// Whatever the depth of escaping, one backslash is left.
		parts := strings.FieldsFunc(" "+key, func(r rune) bool { return r == '\\' })
		if unescaped, err := strconv.Unquote(`"` + strings.Join(parts, `\`) + `"`); err == nil {
			name = unescaped
		}
	}
	p := readPhrase(name)
	found, head := p.find(), p.head()
	// As a column, session_id is a join key. In a payload or a log, it may give access to the
	// session.
	if len(p) > 1 && p[len(p)-2].text == "session" && p[len(p)-1].text == "id" {
		found = finding{attribute: secret, textual: true}
	}
	return &keyMeaning{
		key:         key,
		text:        found.kind(warehouse.Text),
		number:      found.kind(warehouse.Decimal),
		found:       found,
		ofPerson:    head.is(person|role|account) && !p.has(ledger) || head.text == "profile",
		describes:   head.is(about),
		isName:      p.isBareName(),
		namesField:  p.endsIn(fieldEndings),
		isValue:     p.endsIn(valueEndings),
		showsPerson: p.describesPerson(),
		mayBeSecret: hasWord("ak sk auth", strings.ToLower(key)),
	}
}

// minKeyLength tells an access key or signature from a word.
const minKeyLength = 16

// isQuerySecret reports whether a URL parameter is a secret, although a column of that name would
// not be.
func isQuerySecret(key, value string) bool {
	key = strings.ToLower(key)
	return len(value) >= minKeyLength && (hasWord("key sig sign code ticket auth sid session sessionid", key) || strings.HasSuffix(key, "signature"))
}
