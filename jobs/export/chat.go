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

// How many files go apart; more go as one workbook.
const (
	OneFile  = 1
	FewFiles = 3
	AllFiles = math.MaxInt
)

// ForChat returns the files to send for an attempt's rules: one for each rule that
// has one, but more than maxApart of them as one workbook. A file over maxBytes
// is cut down, and says so; 0 means no limit. What it makes is kept in dir and used
// again. Files that are no longer there are left out. It is safe for concurrent use.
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

// bundle is detail files that go as one, within a size.
type bundle struct {
	files    []Attachment
	maxBytes int64
	lang     locale.Language
}

var making singleflight.Group

func (b bundle) attachment(dir string) (Attachment, error) {
	a := Attachment{Name: b.name()}
	folder := filepath.Join(dir, fmt.Sprintf(".chat-%.8x", sha256.Sum256(fmt.Append(nil, b.maxBytes, b.lang, b.paths()))))
	made, err, _ := making.Do(folder, func() (any, error) { return b.make(folder, filepath.Ext(a.Name)) })
	if err != nil {
		return a, err
	}
	info := made.(fs.FileInfo)
	a.Path, a.Size = filepath.Join(folder, info.Name()), info.Size()
	rows, err := strconv.ParseInt(strings.TrimSuffix(info.Name(), filepath.Ext(a.Name)), 10, 64)
	for _, f := range b.files {
		rule := f.Rules[0]
		rule.FileRows = min(rule.FileRows, rows)
		a.Rules = append(a.Rules, rule)
	}
	return a, err
}

func (b bundle) paths() (paths []string) {
	for _, f := range b.files {
		paths = append(paths, f.Path)
	}
	return paths
}

func (b bundle) name() string {
	first := b.files[0].Name
	if len(b.files) == 1 {
		return first
	}
	rules := b.lang.Sprintf("%d_rules", "%d条规则", len(b.files))
	if words := strings.Split(strings.TrimSuffix(first, filepath.Ext(first)), nameSeparator); len(words) == 3 {
		date, _, _ := strings.Cut(words[2], "_")
		rules = strings.Join([]string{words[0], rules, date}, nameSeparator)
	}
	return rules + "." + string(XLSX)
}

// make returns the file in a folder, which it writes if there is none that fits. The
// file is named for the most rows that a sheet has, so small sheets stay whole.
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
	whole, err := b.parts()
	if err != nil {
		return nil, err
	}
	rows := b.firstGuess(whole, formatOf(extension))
	for {
		path := filepath.Join(folder, strconv.FormatInt(rows, 10)+extension)
		if err := rewrite(path, firstRows(whole, rows), b.lang); err != nil {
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

// firstGuess returns the most rows a sheet may have, if rows take as much room as they do now.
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

// parts describes the files whole. One that belongs to no rule, as a monitor's does, is counted.
func (b bundle) parts() ([]part, error) {
	parts := make([]part, len(b.files))
	for i, f := range b.files {
		rule := f.Rules[0]
		parts[i] = part{f.Path, sheet{rule: rule.Name, rows: rule.FileRows, total: max(rule.Bad, rule.FileRows)}}
		if rule.FileRows == 0 {
			var count rowCounter
			if err := (part{f.Path, sheet{rows: math.MaxInt64}}).copyTo(&count); !errors.Is(err, io.EOF) {
				return nil, err
			}
			parts[i].rows, parts[i].total = int64(count), More
		}
	}
	return parts, nil
}

// rowCounter is an encoder that only counts.
type rowCounter int64

func (*rowCounter) begin([]Column) error                  { return nil }
func (*rowCounter) finish([]sheet, locale.Language) error { return nil }

func (c *rowCounter) row([]cell) error {
	*c++
	return nil
}

func firstRows(parts []part, rows int64) []part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].rows = min(parts[i].rows, rows)
	}
	return parts
}
