package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// stem is at both ends of each marker, so that half a marker is found too. No escaping changes it.
const stem = "PLANTED"

// plainMarker is for the secrets that must be a word.
func plainMarker(name string) string { return stem + name + stem }

// oddMarker changes its form in a URL, in JSON, in HTML and in a quoted string.
func oddMarker(name string) string { return stem + name + `&"/+<é` + stem }

// disguises returns the forms in which a text can stand inside a longer one that was encoded.
func disguises(text string) []string {
	forms := []string{text, url.QueryEscape(text), hex.EncodeToString([]byte(text))}
	for before := range 3 {
		// Only the characters that depend on the text alone.
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", before) + text))
		core := encoded[(before*8+5)/6 : (before+len(text))*8/6]
		forms = append(forms, core, strings.NewReplacer("+", "-", "/", "_").Replace(core), url.QueryEscape(core))
	}
	return forms
}

// haystack is all that Sluice has shown or kept, by where.
type haystack map[string]string

// add looks inside backups and workbooks too.
func (h haystack) add(where string, data []byte) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		h[where] += string(data) + "\n"
		return
	}
	for _, file := range archive.File {
		if in, err := file.Open(); err == nil {
			inner, _ := io.ReadAll(in) // as far as it goes
			h.add(where, inner)
		}
	}
}

// search returns the text around each of the first few leaks in each place.
func (h haystack) search(secrets ...string) (leaks []string) {
	for where, text := range h {
		for _, secret := range secrets {
			for _, form := range disguises(secret) {
				seen, rest := map[string]bool{}, text
				for at := strings.Index(rest, form); at >= 0 && len(seen) < 8; at = strings.Index(rest, form) {
					if which := markerName.FindString(rest[at:min(at+30, len(rest))]); !seen[which] {
						seen[which], leaks = true, append(leaks, where+" shows "+rest[max(at-100, 0):min(at+60, len(rest))])
					}
					rest = rest[at+len(form):]
				}
			}
		}
	}
	return leaks
}

var markerName = regexp.MustCompile(`^\w+`)

func TestTheSearchForSecretsSeesThroughEncodings(t *testing.T) {
	secret := oddMarker("x")
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, _ := archive.Create("a")
	if _, err := io.WriteString(file, strings.Repeat(secret, 50)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	texts := []string{packed.String(), url.QueryEscape(secret), secret[len(stem)+2:], hex.EncodeToString([]byte(secret))}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(user+secret)), base64.URLEncoding.EncodeToString([]byte(user+secret)))
	}
	for _, text := range texts {
		h := haystack{}
		if h.add("here", []byte(text)); len(h.search(stem)) == 0 {
			t.Errorf("nothing was found in %q", text)
		}
	}
}
