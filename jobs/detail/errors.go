package detail

import (
	"github.com/sluicebot/sluice/jobs/mask"
)

// MaskText masks a text by its shape.
func MaskText(text string) string {
	return mask.NewExit(func(text string) string { return text }).Text(text)
}
