package graph

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// spec holds the keys that every job takes, apart from its kind.
type spec struct {
	Project     string           `yaml:"project"`
	Description string           `yaml:"description"`
	Schedule    configs.Node     `yaml:"schedule"`
	Calendar    configs.Node     `yaml:"calendar"`
	After       []dependency     `yaml:"after"`
	Owners      configs.Node     `yaml:"owners"`
	Severity    jobs.Severity    `yaml:"severity"`
	Notify      configs.Node     `yaml:"notify"`
	Template    configs.Node     `yaml:"template"`
	Due         *due             `yaml:"due"`
	Priority    priority         `yaml:"priority"`
	Timeout     time.Duration    `yaml:"timeout"`
	Retries     int              `yaml:"retries"`
	RetryDelay  time.Duration    `yaml:"retry_delay"`
	Rerun       jobs.RerunPolicy `yaml:"rerun"`
	Approval    bool             `yaml:"approval"`
	IfNotPassed []configs.Node   `yaml:"if_not_passed"`
	IfFailed    []configs.Node   `yaml:"if_failed"`
	Reads       []string         `yaml:"reads"`
	Writes      []string         `yaml:"writes"`
	Vars        configs.Node     `yaml:"vars"`
	ForEach     configs.Node     `yaml:"for_each"`
}

func defaultSpec() spec {
	return spec{Project: "default", Severity: jobs.Warning, RetryDelay: time.Minute, Rerun: jobs.RerunAlways}
}

// dependency is a job's name, or {job, offset}.
type dependency struct {
	Job    configs.Node `yaml:"job,required"`
	Offset offset       `yaml:"offset"`
}

func (d *dependency) UnmarshalConfig(n configs.Node) {
	if n.IsScalar() {
		d.Job = n
		return
	}
	type plain dependency
	n.Decode((*plain)(d))
}

type offset jobs.Offset

var offsetText = regexp.MustCompile(`^([-+]?\d{1,4}) *(s|m|min|h|d|w|mo|M|y)$`)

func (o *offset) UnmarshalText(text []byte) error {
	if string(text) == "0" {
		return nil
	}
	m := offsetText.FindStringSubmatch(strings.TrimSpace(string(text)))
	if m == nil {
		return fmt.Errorf("%q is not an offset; write -30m, -1h, -1d, -1w or -1mo", text)
	}
	n, _ := strconv.Atoi(m[1])
	switch m[2] {
	case "y":
		o.Months = 12 * n
	case "mo", "M":
		o.Months = n
	case "w":
		o.Days = 7 * n
	case "d":
		o.Days = n
	default:
		o.Time, _ = time.ParseDuration(m[1] + m[2][:1])
	}
	return nil
}

func direction(o jobs.Offset) int { return o.Months + o.Days + int(o.Time/time.Second) }

type due jobs.Due

func (d *due) UnmarshalText(text []byte) (err error) {
	if d.At.UnmarshalText(text) == nil {
		return nil
	}
	if d.After, err = configs.ParseDuration(strings.TrimPrefix(string(text), "+")); err != nil || d.After == 0 {
		return fmt.Errorf(`%q is neither a time of day, such as "07:00", nor a time after the slot, such as 30m`, text)
	}
	return nil
}

type priority int

// priorityWords are DolphinScheduler's.
var priorityWords = map[string]priority{"highest": 2, "high": 1, "medium": 0, "normal": 0, "low": -1, "lowest": -2}

func (p *priority) UnmarshalText(text []byte) error {
	if word, ok := priorityWords[strings.ToLower(string(text))]; ok {
		*p = word
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a priority; write a whole number (higher starts first), or high or low", text)
	}
	*p = priority(n)
	return nil
}
