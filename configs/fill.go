package configs

import (
	"os"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretFile = 1 << 20

// secret fills in env:NAME and file:PATH, and reports whether the name is one of those.
func (n Node) secret(name string) (string, bool) {
	l := n.file.loader
	if variable, ok := strings.CutPrefix(name, "env:"); ok {
		value, set := os.LookupEnv(variable)
		if !set {
			n.Errorf("the environment variable %s is not set; export it, or use ${file:PATH}", variable)
		}
		l.secrets.addVariable(variable)
		l.secrets.Add(value)
		return value, true
	}
	path, ok := strings.CutPrefix(name, "file:")
	if !ok {
		return "", false
	}
	path = n.Path(path)
	if value, read := l.secretFiles[path]; read { // many jobs may name one file
		return value, true
	}
	data, err := readLimited(path, maxSecretFile)
	if err == nil {
		data, _, err = transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		n.Errorf("cannot read the secret in %s: %v", path, err)
		return "", true
	}
	value := withoutLastLines(string(data))
	if value == "" {
		n.Warnf("the secret in %s is empty", path)
	} else if value != strings.TrimSpace(value) {
		n.Warnf("the secret in %s starts or ends with a space or an empty line, which counts as part of it", path)
	}
	l.secrets.Add(value)
	l.secretFiles[path] = value
	return value, true
}

// withoutLastLines drops the line break that editors add, and the blank lines after it.
// A space on the last line stays, since a password may end in one.
func withoutLastLines(text string) string {
	end := len(strings.TrimRightFunc(text, unicode.IsSpace))
	if i := strings.IndexAny(text[end:], "\r\n"); i >= 0 {
		return text[:end+i]
	}
	return text
}
