package configs

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Redacted is printed in place of a secret.
const Redacted = "[secret]"

// minSecret is the shortest value that is searched for: blanking every "1" or
// "dw" would garble all text and hide nothing.
const minSecret = 4

// shortestKey is the shortest text that is redacted when it only looks like a secret.
const shortestKey = 12

// Secret is a password, token or key. Decoding registers it for Redact, whether it was written in
// the file or filled in, and it prints as Redacted. Convert it to a string only to send it to its
// service.
type Secret string

// UnmarshalConfig implements Unmarshaler.
func (s *Secret) UnmarshalConfig(n Node) {
	*s = Secret(n.Text())
	n.Conceal(string(*s))
}

func (Secret) String() string { return Redacted }

// GoString keeps the value out of %#v.
func (Secret) GoString() string { return Redacted }

// LogValue keeps the value out of structured logs.
func (Secret) LogValue() slog.Value { return slog.StringValue(Redacted) }

// Conceal registers a secret that is part of another value, such as a URL's password.
func (n Node) Conceal(secret string) { n.file.loader.secrets.Add(secret) }

// Redact replaces every secret that the config has named, now or in a later reload.
func (n Node) Redact(text string) string { return n.file.loader.secrets.Redact(text) }

var secretName = regexp.MustCompile(`(?i)(auth|authorization|token|secret|password|cookie|signature|^key|(api|access|secret)[-_]?key)$`)

// ConcealByName registers a value as a secret if the name that the user gave it, such as a header's
// or a variable's, suggests a credential.
func (n Node) ConcealByName(name, value string) {
	value = value[strings.LastIndex(value, " ")+1:] // without a scheme such as Bearer
	// A registered value is redacted everywhere, so a short value such as key=orders must not
	// count.
	if secretName.MatchString(name) && (len(value) >= shortestKey || strings.HasSuffix(strings.ToLower(name), "password")) {
		n.Conceal(value)
	}
}

// Secrets remembers every secret seen, also across reloads, so that text can be redacted before it
// leaves the process. The zero value is ready to use and is safe for concurrent use.
type Secrets struct {
	mu        sync.Mutex
	values    map[string]bool
	variables map[string]bool
	replacer  *strings.Replacer // nil when out of date
	starts    *pairSet          // the first two bytes of each secret that the replacer knows
}

// pairSet is a set of pairs of bytes. Every cell of a detail file is redacted, and this rules out
// nearly all of them without the copy that a strings.Replacer makes.
type pairSet [256][256]bool

func (set *pairSet) occursIn(text string) bool {
	before := text[0]
	for _, b := range []byte(text[1:]) {
		if set[before][b] {
			return true
		}
		before = b
	}
	return false
}

// Add registers a secret, also in the forms that it takes in URLs, JSON, base64 and quoted text.
func (s *Secrets) Add(secret string) {
	forms := []string{secret, strings.TrimSpace(secret)}
	if len(secret) >= shortestKey { // a short one in lower case is too often a word
		forms = append(forms, strings.ToLower(secret))
	}
	if u, err := url.Parse(secret); err == nil {
		password, _ := u.User.Password()
		forms = append(forms, password)
		if u.Scheme == "http" || u.Scheme == "https" {
			forms = append(forms, keysIn(u)...)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values == nil {
		s.values = map[string]bool{}
	}
	for _, form := range forms {
		for _, spelled := range spellings(form) {
			if len(form) >= minSecret && !s.values[spelled] {
				s.values[spelled] = true
				s.replacer = nil
			}
		}
	}
}

func spellings(secret string) []string {
	forms := append(inBase64(secret), secret, url.QueryEscape(secret), url.PathEscape(secret))
	for _, once := range append(inQuotes(secret), secret, escape.Replace(secret)) {
		// It is quoted twice when a server's JSON reply quotes our request.
		forms = append(append(forms, once), inQuotes(once)...)
	}
	return forms
}

// inQuotes returns a text as it is escaped in a Go string and in a JSON string.
func inQuotes(text string) []string {
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // a string cannot fail
	return []string{inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1])}
}

// inBase64 returns the base64 characters that depend only on the secret, for each of the three
// alignments that it can have in an encoded text, such as a mail server's login.
func inBase64(secret string) (forms []string) {
	const shortest = 7 // fewer could be a word
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", before) + secret))
		if from, to := (before*8+5)/6, (before+len(secret))*8/6; to-from >= shortest {
			forms = append(forms, encoded[from:to])
		}
	}
	return forms
}

// keysIn returns the parts of a webhook's address that may be its key, since a server
// that refuses a request quotes them without the host.
func keysIn(u *url.URL) []string {
	keys := []string{u.EscapedPath()}
	for _, values := range u.Query() {
		keys = append(keys, values...)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return len(key) < shortestKey })
}

var basicAuth = regexp.MustCompile(`Basic [A-Za-z0-9+/]+=*`)

func (s *Secrets) addVariable(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variables == nil {
		s.variables = map[string]bool{}
	}
	s.variables[name] = true
}

// IsVariable reports whether the config reads this environment variable.
func (s *Secrets) IsVariable(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.variables[name]
}

// Redact replaces every known secret in the text.
func (s *Secrets) Redact(text string) string {
	if s == nil || len(text) < minSecret {
		return text
	}
	s.mu.Lock()
	if s.replacer == nil {
		// Try the longest first. Otherwise, when one secret starts with another, the rest of it
		// would show.
		values := slices.SortedFunc(maps.Keys(s.values), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		pairs := make([]string, 0, 2*len(values))
		s.starts = &pairSet{}
		s.starts['B']['a'] = true // "Basic "
		for _, v := range values {
			s.starts[v[0]][v[1]] = true
			pairs = append(pairs, v, Redacted)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer, starts := s.replacer, s.starts
	s.mu.Unlock()
	if !starts.occursIn(text) {
		return text
	}
	if strings.Contains(text, "Basic ") {
		text = basicAuth.ReplaceAllStringFunc(text, func(header string) string {
			login, _ := base64.StdEncoding.DecodeString(header[len("Basic "):]) // on an error, check the part that was decoded
			if replacer.Replace(string(login)) != string(login) {
				return "Basic " + Redacted
			}
			return header
		})
	}
	return replacer.Replace(text)
}
