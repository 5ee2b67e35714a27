package command

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

func isDate(text string) bool {
	_, err := schedule.ParseDate(text, time.Time{})
	return err == nil
}

func bareDate(text string) error {
	if !isDate(text) {
		return invalid("Is %q a date? Write it in full, after --date or --bizdate.", "%q 是日期吗？请在 --date 或 --bizdate 后写完整日期。", text)
	}
	return invalid("Is %[1]s the slot's day or the business date? Write --date %[1]s or --bizdate %[1]s.",
		"%[1]s 是调度日期还是业务日期？请写 --date %[1]s 或 --bizdate %[1]s。", text)
}

// date returns what --date, --bizdate or the thread names, or nil.
func (c *call) date() (*schedule.Date, error) {
	switch {
	case c.has(dateFlag) && c.has(bizDateFlag):
		return nil, invalid("Give --date or --bizdate, not both.", "--date 和 --bizdate 只能用一个。")
	case c.has(dateFlag):
		return c.parseDate(c.flags[dateFlag], false)
	case c.has(bizDateFlag):
		return c.parseDate(c.flags[bizDateFlag], true)
	case c.thread != nil:
		return &schedule.Date{Time: c.thread.Slot, Exact: true}, nil
	default:
		return nil, nil
	}
}

func (c *call) parseDate(text string, business bool) (*schedule.Date, error) {
	parse := schedule.ParseDate
	if business {
		parse = schedule.ParseBizDate
	}
	d, err := parse(chat.Clip(text, 40), c.Now)
	if err != nil {
		return nil, invalid("%[1]v.", "无法识别日期 %[2]q；请写 2027-01-02、20270102、今天 或 昨天，--date 还可带时间，如 2027-01-02T13:00。", err, chat.Clip(text, 40))
	}
	return &d, nil
}

// span returns the slots that the command is limited to. Both ends are zero without a date.
func (c *call) span(job *jobs.Job) (from, to time.Time, err error) {
	d, err := c.date()
	if d == nil {
		return from, to, err
	}
	from, to = d.Span()
	if job == nil || !job.Daily() {
		return from, to, nil
	}
	// Any time of the day means a daily job's run, unless it picks one of several from an earlier schedule.
	if _, found := c.Flow.Last(job.Name, from, to); !found {
		from, to = jobs.DayStart(d.Time, 0), jobs.DayStart(d.Time, 1)
	}
	return from, to, nil
}

var (
	dateLabel = regexp.MustCompile(`(?i)^(?:biz)?date|^(?:业务)?日期`)
	monthDay  = regexp.MustCompile(`^\d\d?[-/月]\d\d?[日号]?$`)
)

// leadingDate returns the date with which the words from the nth on begin, as people
// type one when they forget the dashes of --date, or "".
func (c *call) leadingDate(n int) string {
	text := c.arg(n)
	if label := dateLabel.FindString(text); label != "" {
		text = cmp.Or(strings.TrimLeft(text[len(label):], "=:"), c.arg(n+1))
	}
	if isDate(text) || monthDay.MatchString(text) {
		return text
	}
	return ""
}
