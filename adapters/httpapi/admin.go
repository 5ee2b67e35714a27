package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// DoctorRequest is the body of POST /api/v1/doctor.
type DoctorRequest struct {
	Subject string `json:"subject"` // such as "channel dw"
	Send    bool   `json:"send,omitempty"`
}

// Findings is the response to a DoctorRequest.
type Findings struct {
	Findings []doctor.Finding `json:"findings"`
}

// doctor tests a platform or channel for `sluice doctor`, over the service's own connection.
func (a *API) doctor(c *gin.Context) {
	var body DoctorRequest
	if c.ShouldBindJSON(&body) != nil {
		fail(c, http.StatusBadRequest, `send {"subject": "channel NAME"} or {"subject": "platform NAME"}`)
		return
	}
	found, known := a.Diagnose(c.Request.Context(), body.Subject, body.Send)
	if !known {
		fail(c, http.StatusNotFound, "the running service has no such platform or channel; reload it with SIGHUP")
		return
	}
	c.JSON(http.StatusOK, Findings{found})
}

func (a *API) backup(c *gin.Context) {
	// A large store takes long to send, so remove the deadline. This fails only for a test's
	// recorder.
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Time{})
	c.Header("Content-Type", "application/zip")
	if err := a.Backup(c.Writer); err != nil && c.Writer.Written() {
		a.Log.Error("a backup failed while it was being sent", "error", err)
	} else if err != nil {
		c.Header("Content-Type", "application/json")
		a.unavailable(c, err)
	}
}
