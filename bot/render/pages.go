package render

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs"
)

// Pages is the address of the console. Its methods return the addresses of its pages. They return
// an empty string if `public_url` is not set.
type Pages string

// At returns the address of a path, with pairs of query names and values. Empty values are left out.
func (p Pages) At(path string, pairs ...string) string {
	if p == "" {
		return ""
	}
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(strings.TrimRight(string(p), "/")+"/"+path+"?"+query.Encode(), "?")
}

// Run is the page of a run as it now stands.
func (p Pages) Run(id jobs.RunID) string { return p.At("runs/" + id.String()) }

// Attempt is the page of one attempt, which stays the same after a rerun.
func (p Pages) Attempt(ref jobs.Ref) string {
	return p.At("runs/"+ref.ID.String(), "attempt", strconv.Itoa(ref.Attempt))
}

// Job is the page of a job's history.
func (p Pages) Job(name string) string { return p.At("job", "name", name) }

// Table is the page of a watched table.
func (p Pages) Table(name string) string { return p.At("table", "name", name) }
