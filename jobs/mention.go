package jobs

import "github.com/sluicebot/sluice/jobs/locale"

// Mention goes with a text that names other jobs. A reader who may not look at all of
// them is shown Without in place of that text.
type Mention struct {
	Jobs    []string
	Without locale.Text // says the same, and names none of Jobs
}
