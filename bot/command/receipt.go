package command

import (
	"encoding/json"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// receipt is the stored form of a reply. It answers a request that a platform delivers again.
type receipt struct {
	Result  chat.Result        `json:"result"`
	Title   string             `json:"title,omitempty"`
	Lines   []string           `json:"lines,omitempty"`
	Buttons []chat.ShownButton `json:"buttons,omitempty"`
	Runs    []jobs.Ref         `json:"runs,omitempty"`
	Link    string             `json:"link,omitempty"`
}

// receiptID returns the key of a request's receipt, or "" if the request has no id.
func receiptID(req chat.Request) string {
	if req.ID == "" {
		return ""
	}
	return req.Origin.Platform + " " + req.User + " " + req.ID
}

func encodeReceipt(r chat.Reply) []byte {
	m := r.Message
	// Marshal cannot fail on strings and numbers.
	data, _ := json.Marshal(receipt{r.Result, m.Title, m.Lines(), m.ShownButtons(), r.Runs, m.Link})
	return data
}

func decodeReceipt(data []byte) (chat.Reply, error) {
	var r receipt
	err := json.Unmarshal(data, &r)
	m := chat.Message{Title: r.Title, Items: r.Lines, Link: r.Link}
	for _, shown := range r.Buttons {
		m.Buttons = append(m.Buttons, shown.Button())
	}
	return chat.Reply{Message: m, Result: r.Result, Runs: r.Runs, Repeat: true}, err
}
