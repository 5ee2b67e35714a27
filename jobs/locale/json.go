package locale

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A verbatim text is stored as a JSON string, and a number as a JSON number. Any other text is
// {"code": …, "args": {…}} or, for a list, {"code": …, "items": […]}. A run holds many nested
// texts, and encoding/json would scan each of them again at every level, so it is not used here.

// MarshalJSON implements json.Marshaler. It writes the facts, for storage, and no wording.
func (t Text) MarshalJSON() ([]byte, error) { return t.appendJSON(make([]byte, 0, 128)), nil }

func (t Text) appendJSON(data []byte) []byte {
	switch t.code {
	case "":
		return gjson.AppendJSONString(data, t.literal)
	case number:
		return append(data, t.literal...)
	}
	data = gjson.AppendJSONString(append(data, `{"code":`...), string(t.code))
	if len(t.args) == 0 {
		return append(data, '}')
	}
	before, end := `,"args":{`, "}}"
	if t.isList() {
		before, end = `,"items":[`, "]}"
	}
	for _, a := range t.args {
		data = append(data, before...)
		if !t.isList() {
			data = append(gjson.AppendJSONString(data, a.name), ':')
		}
		data = a.value.appendJSON(data)
		before = ","
	}
	return append(data, end...)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) (err error) {
	*t, err = readText(gjson.Parse(string(data)))
	return err
}

func readText(stored gjson.Result) (Text, error) {
	switch {
	case stored.IsObject():
		return readObject(stored)
	case stored.Type == gjson.String || stored.Type == gjson.Null:
		return Verbatim(stored.Str), nil
	}
	if _, err := strconv.ParseInt(stored.Raw, 10, 64); err != nil {
		return Text{}, fmt.Errorf("read a stored text: %w", err)
	}
	return Text{code: number, literal: stored.Raw}, nil
}

func readObject(stored gjson.Result) (t Text, err error) {
	var en, zh string // store format 1 kept the finished sentence in each language
	stored.ForEach(func(key, value gjson.Result) bool {
		switch strings.ToLower(key.Str) {
		case "code":
			t.code = Code(value.Str)
		case "args", "items":
			t.args, err = readArgs(value)
		case "en":
			en = value.Str
		case "zh":
			zh = value.Str
		}
		return err == nil
	})
	switch {
	case t.code == "" && zh == "":
		t = Verbatim(en)
	case t.code == "":
		t = New("text:format1", "en", en, "zh", zh)
	}
	return t, err
}

// readArgs reads named arguments, or the items of a list.
func readArgs(stored gjson.Result) (args []arg, err error) {
	stored.ForEach(func(name, value gjson.Result) bool {
		var text Text
		text, err = readText(value)
		args = append(args, arg{name.Str, text})
		return err == nil
	})
	if stored.IsObject() {
		sortByName(args)
	}
	return args, err
}
