package locale

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// record is how a Text with a code is stored. A verbatim text is stored as a JSON string,
// and a number as a JSON number.
type record struct {
	Code  Code            `json:"code,omitempty"`
	Args  map[string]Text `json:"args,omitempty"`
	Items []Text          `json:"items,omitempty"`

	// Store format 1 kept the finished sentence in each language.
	En string `json:"en,omitempty"`
	Zh string `json:"zh,omitempty"`
}

// MarshalJSON implements json.Marshaler. It writes the facts, for storage, and no wording.
func (t Text) MarshalJSON() ([]byte, error) {
	switch t.code {
	case "":
		return json.Marshal(t.literal)
	case number:
		return []byte(t.literal), nil
	}
	r := record{Code: t.code, Args: map[string]Text{}}
	for _, a := range t.args {
		if t.isList() {
			r.Items = append(r.Items, a.value)
		} else {
			r.Args[a.name] = a.value
		}
	}
	return json.Marshal(r)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	*t = Text{}
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, &t.literal)
	case '{':
		var r record
		err := json.Unmarshal(data, &r)
		*t = r.text()
		return err
	}
	if _, err := strconv.ParseInt(string(data), 10, 64); err != nil {
		return fmt.Errorf("read a stored text: %w", err)
	}
	*t = Text{code: number, literal: string(data)}
	return nil
}

func (r record) text() Text {
	switch {
	case r.Code == "" && r.Zh == "":
		return Verbatim(r.En)
	case r.Code == "":
		return New("text:format1", "en", r.En, "zh", r.Zh)
	case len(r.Items) > 0:
		return Join(r.Code, r.Items...)
	}
	t := Text{code: r.Code, args: make([]arg, 0, len(r.Args))}
	for name, value := range r.Args {
		t.args = append(t.args, arg{name, value})
	}
	sortByName(t.args)
	return t
}
