package httpapi

import (
	"encoding/json"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
)

// Command is the body of POST /api/v1/commands.
type Command struct {
	Text string `json:"text"`
}

// Answer is the response to a command that was carried out.
type Answer struct {
	Text     string             `json:"text"`
	Buttons  []chat.ShownButton `json:"buttons"`
	Attempts []Attempt          `json:"attempts,omitempty"` // those that it started or joined
}

// Attempt names one attempt of a run.
type Attempt struct {
	ID      string `json:"id"`
	Attempt int    `json:"attempt"`
}

var refusals = map[chat.Result]int{
	chat.Invalid: http.StatusBadRequest, chat.Forbidden: http.StatusForbidden,
	chat.NotFound: http.StatusNotFound, chat.Conflict: http.StatusConflict, chat.TooFast: http.StatusTooManyRequests,
	chat.Failed: http.StatusInternalServerError,
}

func (a *API) command(c *gin.Context) {
	req, body, ok := readPost(c)
	if !ok {
		return
	}
	var command Command
	if json.Unmarshal(body, &command) != nil || command.Text == "" {
		fail(c, http.StatusBadRequest, `the body must be JSON with a command, such as {"text": "status"}`)
		return
	}
	req.Text = command.Text
	reply, err := a.Commands.Handle(c.Request.Context(), req)
	if err != nil {
		a.unavailable(c, err)
		return
	}
	if reply.Result.Refused() {
		c.JSON(refusals[reply.Result], Failure{Error: reply.Message.Plain(), Buttons: reply.Message.ShownButtons()})
		return
	}
	answer := Answer{Text: reply.Message.Plain(), Buttons: reply.Message.ShownButtons()}
	for _, ref := range reply.Runs {
		answer.Attempts = append(answer.Attempts, Attempt{ref.ID.String(), ref.Attempt})
	}
	c.JSON(http.StatusOK, answer)
}
