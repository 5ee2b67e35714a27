package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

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
