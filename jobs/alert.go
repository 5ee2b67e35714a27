package jobs

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// ID is the same for every report of one trouble.
func (a *Alert) ID() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(a.Project+"\x00"+a.Key)))
}

// Name is what people type to acknowledge or mute the alert, whose Key may be long and hold spaces.
func (a *Alert) Name() string { return "A" + strings.ToUpper(a.ID()[:8]) }
