package httpapi

import (
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	// maxWait is how long a request with ?wait= is held before it gets the run's current state.
	maxWait = 20 * time.Second
)

// Runs is a page of GET /api/v1/runs.
type Runs struct {
	Runs []jobs.RunJSON `json:"runs"`
	Next string         `json:"next"`
}

func (a *API) listRuns(c *gin.Context) {
	v := a.Commands.View(request(c))
	q, limit, err := readQuery(c, v)
	if err != nil {
		fail(c, http.StatusBadRequest, err.Error())
		return
	}
	page, err := v.Runs.List(q, 0, limit)
	if err != nil {
		a.unavailable(c, err)
		return
	}
	answer := Runs{Runs: make([]jobs.RunJSON, len(page.Runs))}
	for i, run := range page.Runs {
		run.Log = nil // the log can be long, so only /runs/ID includes it
		answer.Runs[i] = runJSON(v, run)
	}
	if page.Next != nil {
		// The search may have stopped at a run that the caller may not see, so the cursor has no
		// job name.
		answer.Next = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", page.Next.Slot.Unix(), page.Next.Ref.ID))
	}
	c.JSON(http.StatusOK, answer)
}

func readQuery(c *gin.Context, v *view.View) (q jobs.Query, limit int, err error) {
	q.Job = c.Query("job")
	limit = defaultLimit
	if text := c.Query("limit"); text != "" {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return q, 0, fmt.Errorf("limit must be a whole number from 1; a page holds at most %d", maxLimit)
		}
	}
	for name, parse := range map[string]func(string, time.Time) (schedule.Date, error){"date": schedule.ParseDate, "bizdate": schedule.ParseBizDate} {
		if text := c.Query(name); text != "" {
			d, err := parse(text, v.Now)
			if err != nil || !q.To.IsZero() {
				return q, 0, errors.Join(err, errors.New("give one valid date or bizdate"))
			}
			q.From, q.To = d.Span()
		}
	}
	for name := range strings.FieldsFuncSeq(c.Query("state"), func(r rune) bool { return r == ',' }) {
		var state jobs.State
		if err := configs.OneOf(&state, []byte(name), jobs.States...); err != nil {
			return q, 0, fmt.Errorf("state: %w", err)
		}
		q.States = append(q.States, state)
	}
	if text := c.Query("cursor"); text != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(text)
		var unix int64
		var id jobs.RunID
		_, numberErr := fmt.Sscanf(string(decoded), "%d %d", &unix, &id)
		if err != nil || numberErr != nil {
			return q, 0, errors.New("cursor must be the `next` of an earlier page")
		}
		last, _ := v.Flow.Run(id) // if it is past its retention, the page starts at the next older slot
		q.After = &jobs.RunSummary{Job: last.Job, Slot: time.Unix(unix, 0)}
	}
	return q, min(limit, maxLimit), nil
}

func runJSON(v *view.View, run jobs.Run) jobs.RunJSON {
	return run.JSON(v.Routes.Language(v.Origin), func(file string) string { return view.FilePath(run.Ref(), file) })
}

// waits are the values of ?wait=.
var waits = map[string]func(jobs.Run) bool{
	"":         func(jobs.Run) bool { return true },
	"done":     func(run jobs.Run) bool { return run.State.Done() },
	"released": func(run jobs.Run) bool { return run.Released() || run.Rejected != nil },
}

func (a *API) getRun(c *gin.Context) {
	reached := waits[c.Query("wait")]
	if reached == nil {
		fail(c, http.StatusBadRequest, "wait must be done or released")
		return
	}
	giveUp := time.After(maxWait)
	for last := false; ; {
		changed := a.Engine.Changed() // subscribe before reading, or a commit between the two would be missed
		v, run, ok := a.findRun(c)
		if !ok {
			return
		}
		if last || reached(run) {
			c.JSON(http.StatusOK, runJSON(v, run))
			return
		}
		select {
		case <-changed:
		case <-giveUp:
			last = true
		case <-a.Stopping:
			last = true
		case <-c.Request.Context().Done():
			return
		}
	}
}

// findRun returns the attempt that the path and ?attempt= name. If it cannot, it sends an error
// response.
func (a *API) findRun(c *gin.Context) (*view.View, jobs.Run, bool) {
	v := a.Commands.View(request(c))
	id, _ := strconv.ParseUint(c.Param("id"), 10, 64)
	attempt, err := strconv.ParseUint(c.DefaultQuery("attempt", "0"), 10, 31)
	run, found := v.Runs.Get(jobs.Ref{ID: jobs.RunID(id), Attempt: int(attempt)})
	switch {
	case err != nil:
		fail(c, http.StatusBadRequest, "attempt must be a whole number")
	case v.Flow.Err() != nil:
		a.unavailable(c, v.Flow.Err())
	case !found:
		fail(c, http.StatusNotFound, "the run does not exist, or you may not see it")
	}
	return v, run, !c.IsAborted()
}

func (a *API) getFile(c *gin.Context) {
	_, run, ok := a.findRun(c)
	if !ok {
		return
	}
	name := c.Param("name")
	path, err := view.FileOf(run, a.DataDir, name)
	if err != nil {
		fail(c, http.StatusNotFound, "the attempt has no such file")
		return
	}
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		fail(c, http.StatusNotFound, "the file is past its retention; rerun the job to make it again")
		return
	} else if err != nil {
		a.unavailable(c, err)
		return
	}
	defer file.Close()
	c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	http.ServeContent(c.Writer, c.Request, name, run.Finished, file)
}
