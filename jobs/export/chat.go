package export

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"golang.org/x/sync/singleflight"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Attachment is a file to send.
type Attachment struct {
	Name  string // what the recipient sees; the base of Path may differ
	Path  string
	Size  int64
	Rules []jobs.RuleResult // whose rows it holds, with FileRows as in this file
}

// Values for how many files may be sent separately. Any more are sent as one workbook.
const (
	OneFile  = 1
	FewFiles = 3
	AllFiles = math.MaxInt
)

// ForChat returns the files to send for an attempt's rules. Each rule's file is sent separately,
// unless there are more than maxApart, which become one workbook. A file over maxBytes is shortened
// and says so; 0 means no limit. New files are cached in dir, and files that have been deleted are
// left out. It is safe for concurrent use.
func ForChat(dir string, rules []jobs.RuleResult, maxBytes int64, maxApart int, l locale.Language) ([]Attachment, error) {
	files, err := existing(dir, rules)
	if err != nil {
		return nil, err
	}
	perAttachment := 1
	if len(files) > maxApart {
		perAttachment = len(files)
	}
	var attachments []Attachment
	for group := range slices.Chunk(files, perAttachment) {
		a := group[0]
		if len(group) > 1 || maxBytes > 0 && a.Size > maxBytes {
			if a, err = (bundle{group, maxBytes, l}).attachment(dir); err != nil {
				return nil, fmt.Errorf("prepare %s for sending: %w", group[0].Name, err)
			}
		}
		attachments = append(attachments, a)
	}
	return attachments, nil
}

func existing(dir string, rules []jobs.RuleResult) ([]Attachment, error) {
	var files []Attachment
	for _, rule := range rules {
		if rule.File == "" {
			continue
		}
		name := filepath.Base(rule.File)
		info, err := os.Stat(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("find the detail file: %w", err)
		}
		files = append(files, Attachment{name, filepath.Join(dir, name), info.Size(), []jobs.RuleResult{rule}})
	}
	return files, nil
}

// bundle is one or more detail files that are sent as one file of a limited size.
type bundle struct {
	files    []Attachment
	maxBytes int64
	lang     locale.Language
}

var making singleflight.Group

func (b bundle) attachment(dir string) (Attachment, error) {
	a := Attachment{Name: b.name()}
	var paths []string
	for _, f := range b.files {
		paths = append(paths, f.Path)
	}
	folder := filepath.Join(dir, fmt.Sprintf(".chat-%.8x", sha256.Sum256(fmt.Append(nil, b.maxBytes, b.lang, paths))))
	made, err, _ := making.Do(folder, func() (any, error) { return b.make(folder, filepath.Ext(a.Name)) })
	if err != nil {
		return a, err
	}
	info := made.(fs.FileInfo)
	a.Path = filepath.Join(folder, info.Name())
	a.Size = info.Size()
	rows, err := strconv.ParseInt(strings.TrimSuffix(info.Name(), filepath.Ext(a.Name)), 10, 64)
	for _, f := range b.files {
		rule := f.Rules[0]
		rule.FileRows = min(rule.FileRows, rows)
		a.Rules = append(a.Rules, rule)
	}
	return a, err
}

func (b bundle) name() string {
	first := b.files[0].Name
	if len(b.files) == 1 {
		return first
	}
	rules := b.lang.Say("file:name_of_several", "count", len(b.files))
	if words := strings.Split(strings.TrimSuffix(first, filepath.Ext(first)), nameSeparator); len(words) == 3 {
		date, _, _ := strings.Cut(words[2], "_")
		rules = strings.Join([]string{words[0], rules, date}, nameSeparator)
	}
	return rules + "." + string(XLSX)
}

// make returns the bundle's file in a folder, and writes it first if there is none that fits. The
// file's name is the limit on the rows of each sheet. Sheets with fewer rows stay whole.
func (b bundle) make(folder, extension string) (fs.FileInfo, error) {
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	entries, _ := os.ReadDir(folder) // what cannot be read is made again
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension && b.fits(info.Size()) {
			return info, nil
		}
	}
	parts, err := b.parts()
	if err != nil {
		return nil, err
	}
	rows := b.firstGuess(parts, formatOf(extension))
	for {
		for i := range parts {
			parts[i].rows = min(parts[i].rows, rows)
		}
		path := filepath.Join(folder, strconv.FormatInt(rows, 10)+extension)
		if err := rewrite(path, parts, b.lang); err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil || b.fits(info.Size()) {
			return info, err
		}
		os.Remove(path)
		if rows == 0 {
			return nil, fmt.Errorf("even without rows it is larger than %v", configs.Size(b.maxBytes))
		}
		rows = int64(float64(rows) * 0.9 * float64(b.maxBytes) / float64(info.Size()))
	}
}

func (b bundle) fits(size int64) bool { return b.maxBytes <= 0 || size <= b.maxBytes }

// firstGuess estimates how many rows each sheet may have, from the room that they take now.
func (b bundle) firstGuess(parts []part, format Format) int64 {
	var most int64
	for _, p := range parts {
		most = max(most, p.rows)
	}
	if format == XLSX {
		most = min(most, maxSheetRows)
	}
	return int64(sort.Search(int(most), func(n int) bool {
		size := 0.0
		for i, p := range parts {
			size += float64(b.files[i].Size) * min(float64(n+1)/float64(max(p.rows, 1)), 1)
		}
		return !b.fits(int64(size * 1.03))
	}))
}

// parts describes the uncut files. A monitor's file has no rule to give its number of rows, so
// those are counted.
func (b bundle) parts() ([]part, error) {
	parts := make([]part, len(b.files))
	for i, f := range b.files {
		rule := f.Rules[0]
		parts[i] = part{f.Path, sheet{rule: rule.Name.In(b.lang), rows: rule.FileRows, total: max(rule.Bad, rule.FileRows)}}
		if rule.FileRows == 0 {
			count, err := part{f.Path, sheet{rows: math.MaxInt64}}.copyTo(newXLSXEncoder(io.Discard))
			if err != nil {
				return nil, err
			}
			parts[i].rows = count
			parts[i].total = More
		}
	}
	return parts, nil
}
