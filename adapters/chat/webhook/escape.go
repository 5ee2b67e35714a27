package webhook

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
)

const formType = "application/x-www-form-urlencoded"

// format is the syntax of a body, according to its Content-Type.
type format int

const (
	plainFormat format = iota
	jsonFormat
	formFormat
	xmlFormat
)

func formatOf(contentType string) format {
	switch contentType = strings.ToLower(contentType); {
	case strings.Contains(contentType, "json"):
		return jsonFormat
	case strings.Contains(contentType, formType):
		return formFormat
	case strings.Contains(contentType, "xml"), strings.Contains(contentType, "html"):
		return xmlFormat
	default:
		return plainFormat
	}
}

// jsonText and queryText are values that the template has encoded itself.
type (
	jsonText  string
	queryText string
)

func asJSON(value any) jsonText {
	if list, ok := value.([]string); ok && list == nil {
		return "[]"
	}
	text, _ := chat.Marshal(value) // a template has only text, lists and numbers
	return jsonText(text)
}

func asQuery(value any) queryText { return queryText(url.QueryEscape(asText(value))) }

func asText(value any) string {
	if list, ok := value.([]string); ok {
		return strings.Join(list, ",")
	}
	return fmt.Sprint(value)
}

// output is a body being written. It tracks whether it is inside quotes, to know how to escape a
// value.
type output struct {
	render.BoundedText
	format            format
	quoted, backslash bool
}

func (o *output) Write(p []byte) (int, error) {
	for _, c := range p {
		if c == '"' && !o.backslash {
			o.quoted = !o.quoted
		}
		o.backslash = c == '\\' && !o.backslash
	}
	return o.BoundedText.Write(p)
}

func (o *output) escape(value any) string {
	switch o.format {
	case jsonFormat:
		return o.escapeJSON(value)
	case formFormat:
		if done, ok := value.(queryText); ok {
			return string(done)
		}
		return string(asQuery(value))
	case xmlFormat:
		return html.EscapeString(asText(value))
	default:
		return asText(value)
	}
}

func (o *output) escapeJSON(value any) string {
	encoded, done := value.(jsonText)
	switch {
	case !o.quoted && done:
		return string(encoded)
	case !o.quoted:
		return string(asJSON(value))
	case !strings.HasPrefix(string(encoded), `"`):
		encoded = asJSON(asText(value))
	}
	return string(encoded[1 : len(encoded)-1]) // the template has the quotes already
}

func (o *output) finish() ([]byte, error) {
	if o.format == jsonFormat {
		if err := json.Unmarshal(o.Text.Bytes(), new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("it is not JSON once filled in (%w); correct it, or name another Content-Type under `headers`", err)
		}
	}
	return o.Text.Bytes(), nil
}
