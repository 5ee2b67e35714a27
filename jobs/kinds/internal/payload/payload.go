// Package payload builds the data that jobs hand to other programs, and sends it once.
package payload

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// JSON is a YAML value that is sent as JSON, with date parameters in its texts. A
// number or boolean without quotes stays one; a date or variable is always text.
type JSON struct{ build builder }

// filler turns a template into text.
type filler func(schedule.Template) string

// builder makes a value, with its texts filled in.
type builder func(fill filler) any

// UnmarshalConfig implements configs.Unmarshaler.
func (j *JSON) UnmarshalConfig(n configs.Node) { j.build = compile(n) }

// Render returns the value for a slot.
func (j JSON) Render(slot time.Time) json.RawMessage {
	return j.encode(func(t schedule.Template) string { return t.Render(slot) })
}

// Shown is Render with secrets redacted. That happens before encoding, which could disguise them.
func (j JSON) Shown(slot time.Time, secrets *configs.Secrets) json.RawMessage {
	return j.encode(func(t schedule.Template) string { return secrets.Redact(t.Render(slot)) })
}

func (j JSON) encode(fill filler) json.RawMessage {
	if j.build == nil {
		return json.RawMessage("null")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(j.build(fill)) // it holds only texts and valid JSON
	return json.RawMessage(strings.TrimSpace(text.String()))
}

func compile(n configs.Node) builder {
	switch {
	case n.IsMap():
		return compileMap(n)
	case n.IsList():
		return compileList(n)
	case n.IsScalar():
		return compileScalar(n)
	}
	return func(filler) any { return nil }
}

func compileMap(n configs.Node) builder {
	fields := map[string]builder{}
	for _, pair := range n.Pairs() {
		fields[pair.Name] = compile(pair.Value)
	}
	return func(fill filler) any {
		object := make(map[string]any, len(fields))
		for name, field := range fields {
			object[name] = field(fill)
		}
		return object
	}
}

func compileList(n configs.Node) builder {
	var items []builder
	for _, item := range n.Items() {
		items = append(items, compile(item))
	}
	return func(fill filler) any {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = item(fill)
		}
		return list
	}
}

func compileScalar(n configs.Node) builder {
	var template schedule.Template
	n.Decode(&template)
	literal := n.IsLiteral()
	return func(fill filler) any {
		text := fill(template)
		if literal && text == template.String() && json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
		return text
	}
}

// Cause returns the run that started an attempt through if_not_passed or if_failed, in
// the API's JSON, or nil if none did.
func Cause(a jobs.Attempt, l locale.Language) []byte {
	if a.Cause == nil {
		return nil
	}
	cause := *a.Cause
	cause.Slot = cause.Slot.In(a.Slot.Location())
	data, _ := json.Marshal(cause.JSON(l, func(file string) string { return file })) // plain fields cannot fail
	return data
}

// Fact is one thing that a script or request is given about its run.
type Fact struct{ Name, Value string }

// Facts describes an attempt and its cause. Names are in capitals, with _ between words.
func Facts(a jobs.Attempt) []Fact {
	facts := []Fact{
		{"JOB", a.Job}, {"RUN_ID", a.Run.String()}, {"ATTEMPT", strconv.Itoa(a.Number)}, {"SLOT", a.Slot.Format(time.RFC3339)},
		{"DATE", a.Slot.Format(time.DateOnly)}, {"BIZDATE", jobs.BizDate(a.Slot).Format(time.DateOnly)},
	}
	if c := a.Cause; c != nil {
		facts = append(facts, Fact{"CAUSE_JOB", c.Job}, Fact{"CAUSE_RUN_ID", c.ID.String()}, Fact{"CAUSE_STATE", string(c.State)})
	}
	return facts
}
