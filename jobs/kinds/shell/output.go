package shell

import (
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

const (
	maxOutput = 64 << 10
	maxLines  = 500
	// margin is the number of bytes that are kept beyond maxOutput until secrets are redacted.
	// Without it, the limit could cut a secret in two and leave a part that is not recognised.
	margin = 8 << 10

	alertLines     = 10
	alertLineBytes = 200
)

// output keeps the end of what a script prints.
type output struct {
	tail  []byte
	total int64
}

func (o *output) Write(p []byte) (int, error) {
	const kept = maxOutput + margin
	o.total += int64(len(p))
	o.tail = append(o.tail, p...)
	if len(o.tail) > 2*kept {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-kept:]...)
	}
	return len(p), nil
}

var colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// lines returns the output for the run's log, without secrets or personal data.
func (o *output) lines(redact func(string) string) []locale.Text {
	text := mask.NewExit(redact).Text(colour.ReplaceAllString(string(o.tail), ""))
	cut := o.total > int64(len(o.tail))
	if cut {
		text = text[min(margin, len(text)):]
	}
	if len(text) > maxOutput {
		text = text[len(text)-maxOutput:]
		cut = true
	}
	lines := strings.FieldsFunc(strings.ToValidUTF8(text, "\ufffd"), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) > maxLines {
		lines = lines[len(lines)-maxLines:]
		cut = true
	}
	var log []locale.Text
	if cut {
		log = append(log, locale.New("action:script_output_cut", "size", configs.Size(o.total)))
	}
	for _, line := range lines {
		log = append(log, locale.Verbatim(line))
	}
	return log
}

// lastLines returns as much of the output as an alert can show.
func lastLines(lines []locale.Text) string {
	var last []string
	for _, line := range lines[max(0, len(lines)-alertLines):] {
		last = append(last, clip(line.String(), alertLineBytes))
	}
	return strings.Join(last, "\n")
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
