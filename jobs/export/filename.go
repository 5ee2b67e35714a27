package export

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/sluicebot/sluice/jobs"
)

// nameSeparator separates the job, rule and date in a file's name. None of them contains it.
const nameSeparator = "__"

// baseName returns at most 210 bytes, which leaves room within the 255 that file systems and WeCom
// allow.
func baseName(a jobs.Attempt, rule string) string {
	date := jobs.BizDate(a.Slot).Format(time.DateOnly)
	if !a.NextSlot.IsZero() && a.NextSlot.Sub(a.Slot) < 23*time.Hour {
		date = a.Slot.Format("2006-01-02T1504") // the job runs several times a day
	}
	return strings.Join([]string{safeName(a.Job), safeName(rule), date}, nameSeparator)
}

// safeName keeps letters and digits, and single hyphens, dots and underscores between them.
func safeName(text string) string {
	const maxBytes = 90
	var name strings.Builder
	gap := ""
	for _, r := range text {
		switch {
		case !isWordRune(r) && gap == "" && (r == '-' || r == '.'):
			gap = string(r)
		case !isWordRune(r):
			gap = "_"
		case name.Len() >= maxBytes:
			return name.String()
		case name.Len() > 0:
			name.WriteString(gap)
			fallthrough
		default:
			name.WriteRune(r)
			gap = ""
		}
	}
	return cmp.Or(name.String(), "rows")
}

func createUnique(dir, base string, format Format) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	name := base
	for n := 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name+"."+string(format)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		name = fmt.Sprintf("%s_%d", base, n)
	}
}

// syncDir makes a new file's name survive a power cut, on systems that support it.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // Windows and some network file systems cannot
		d.Close()
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
