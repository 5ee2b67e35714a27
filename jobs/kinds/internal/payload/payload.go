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
type JSON struct{ tree any }

// scalar is a leaf of a tree. The branches are map[string]any and []any, and null is nil.
type scalar struct {
	template schedule.Template
	literal  bool
}

// filler turns a template into text.
type filler func(schedule.Template) string

// UnmarshalConfig implements configs.Unmarshaler.
func (j *JSON) UnmarshalConfig(n configs.Node) { j.tree = readTree(n) }

// Render returns the value for a slot.
func (j JSON) Render(slot time.Time) json.RawMessage {
	return j.encode(func(t schedule.Template) string { return t.Render(slot) })
}

// Shown is Render with secrets redacted. That happens before encoding, which could disguise them.
func (j JSON) Shown(slot time.Time, secrets *configs.Secrets) json.RawMessage {
	return j.encode(func(t schedule.Template) string { return secrets.Redact(t.Render(slot)) })
}

func (j JSON) encode(fill filler) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fillTree(j.tree, fill)) // it holds only texts and valid JSON
	return json.RawMessage(strings.TrimSpace(text.String()))
}

func readTree(n configs.Node) any {
	switch {
	case n.IsMap():
		fields := map[string]any{}
		for _, pair := range n.Pairs() {
			fields[pair.Name] = readTree(pair.Value)
		}
		return fields
	case n.IsList():
		var items []any
		for _, item := range n.Items() {
			items = append(items, readTree(item))
		}
		return items
	case n.IsScalar():
		leaf := scalar{literal: n.IsLiteral()}
		n.Decode(&leaf.template)
		return leaf
	}
	return nil
}

// fillTree returns a copy of a tree, with its texts filled in.
func fillTree(tree any, fill filler) any {
	switch tree := tree.(type) {
	case map[string]any:
		object := make(map[string]any, len(tree))
		for name, field := range tree {
			object[name] = fillTree(field, fill)
		}
		return object
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = fillTree(item, fill)
		}
		return list
	case scalar:
		text := fill(tree.template)
		if tree.literal && text == tree.template.String() && json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
		return text
	}
	return nil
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
