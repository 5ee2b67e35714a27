package jobs

import "github.com/sluicebot/sluice/jobs/locale"

// Mention accompanies a text that names other jobs. A reader who lacks the right to see any of them
// is shown Without instead of that text.
type Mention struct {
	Jobs    []string
	Without locale.Text // says the same, and names none of Jobs
}
