package httpapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// Exam is the body of POST /api/v1/doctor.
type Exam struct {
	Subject string `json:"subject"` // such as "channel dw"
	Send    bool   `json:"send,omitempty"`
}

// Findings is its answer.
type Findings struct {
	Findings []doctor.Finding `json:"findings"`
}

// doctor tries a platform or channel for `sluice doctor`, on the service's own connection.
func (a *API) doctor(c *gin.Context) {
	var body Exam
	if c.ShouldBindJSON(&body) != nil {
		fail(c, http.StatusBadRequest, `send {"subject": "channel NAME"} or {"subject": "platform NAME"}`)
		return
	}
	found, known := a.Examine(c.Request.Context(), body.Subject, body.Send)
	if !known {
		fail(c, http.StatusNotFound, "the running service has no such platform or channel; reload it with SIGHUP")
		return
	}
	c.JSON(http.StatusOK, Findings{found})
}
