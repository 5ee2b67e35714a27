package httpapi

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

func (a *API) backup(c *gin.Context) {
	// It takes as long as the store is large. A test's recorder has no deadline to lift.
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Time{})
	c.Header("Content-Type", "application/zip")
	if err := a.Backup(c.Writer); err != nil && c.Writer.Written() {
		a.Log.Error("a backup was cut short", "error", err)
	} else if err != nil {
		c.Header("Content-Type", "application/json")
		a.broken(c, err)
	}
}
