package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Run is the API's RUN. The tests keep their own copy of its names, so that a change
// to the public surface fails them.
type Run struct {
	ID         string `json:"id"`
	Job        string `json:"job"`
	Slot       string `json:"slot"`
	BizDate    string `json:"bizdate"`
	Attempt    int    `json:"attempt"`
	State      string `json:"state"`
	Reason     string `json:"reason"`
	ApprovedBy string `json:"approved_by"`
	Started    string `json:"started"`
	Finished   string `json:"finished"`
	Rules      []Rule `json:"rules"`
	Log        []struct {
		Text string `json:"text"`
	} `json:"log"`
}

// Rule is one of a Run's results.
type Rule struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Table   string `json:"table"`
	Target  string `json:"target"`
	State   string `json:"state"`
	Checked int64  `json:"checked"`
	Bad     int64  `json:"bad"`
	Value   string `json:"value"`
	Error   string `json:"error"`
	File    string `json:"file"`
}

// Answer is what the API said to a command. Text is the error of a refusal.
type Answer struct {
	Status  int    `json:"-"`
	Text    string `json:"text"`
	Error   string `json:"error"`
	Buttons []struct {
		Label   string `json:"label"`
		Command string `json:"command"`
	} `json:"buttons"`
}

// Button returns the command of the button with this label, or "".
func (a Answer) Button(label string) string {
	for _, b := range a.Buttons {
		if b.Label == label {
			return b.Command
		}
	}
	return ""
}

// client keeps no connection, since the service is killed under it.
var client = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// Token returns the service's own token.
func (s *Sluice) Token() string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Dir, "data", "admin.token"))
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.TrimSpace(string(data))
}

// Request calls the service with a token, which may be empty, and returns its answer.
func (s *Sluice) Request(token, method, path, body string) (status int, answer []byte) {
	s.t.Helper()
	req, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	res, err := client.Do(req)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	if answer, err = io.ReadAll(res.Body); err != nil {
		s.t.Fatal(err)
	}
	return res.StatusCode, answer
}

func (s *Sluice) decode(data []byte, into any) {
	s.t.Helper()
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(into); err != nil {
		s.t.Fatalf("%v in %s", err, data)
	}
}

// Do sends a command with every right.
func (s *Sluice) Do(text string) Answer {
	s.t.Helper()
	return s.DoAs(s.Token(), text)
}

// MustDo is Do for a command that must be carried out.
func (s *Sluice) MustDo(text string) Answer {
	s.t.Helper()
	answer := s.Do(text)
	if answer.Status != http.StatusOK {
		s.t.Fatalf("%q got %d: %s", text, answer.Status, answer.Text)
	}
	return answer
}

// DoAs sends a command with a person's token.
func (s *Sluice) DoAs(token, text string) Answer {
	s.t.Helper()
	body, _ := json.Marshal(map[string]string{"text": text})
	status, data := s.Request(token, http.MethodPost, "/api/v1/commands", string(body))
	answer := Answer{Status: status}
	s.decode(data, &answer)
	answer.Text += answer.Error
	return answer
}

// Get reads a path of the API with every right.
func (s *Sluice) Get(path string, into any) {
	s.t.Helper()
	status, data := s.Request(s.Token(), http.MethodGet, path, "")
	if status != http.StatusOK {
		s.t.Fatalf("GET %s got %d: %s", path, status, data)
	}
	s.decode(data, into)
}

// Runs returns every run that a query such as "job=a&state=passed" picks, newest slot first.
func (s *Sluice) Runs(query string) []Run {
	s.t.Helper()
	var runs []Run
	for cursor := ""; ; {
		var page struct {
			Runs []Run  `json:"runs"`
			Next string `json:"next"`
		}
		s.Get("/api/v1/runs?limit=1000&cursor="+cursor+"&"+query, &page)
		if runs, cursor = append(runs, page.Runs...), page.Next; cursor == "" {
			return runs
		}
	}
}

// Latest returns a job's newest run. Its ID is empty if there is none. The job's name
// may be followed by a space and a date.
func (s *Sluice) Latest(job string) Run {
	s.t.Helper()
	name, date, _ := strings.Cut(job, " ")
	var page struct {
		Runs []Run `json:"runs"`
	}
	if s.Get("/api/v1/runs?limit=1&job="+url.QueryEscape(name)+"&date="+url.QueryEscape(date), &page); len(page.Runs) == 0 {
		return Run{}
	}
	return page.Runs[0]
}

// Await waits until Latest is in a state, and returns it.
func (s *Sluice) Await(job, state string) Run {
	s.t.Helper()
	return s.AwaitRun(job, "to be "+state, func(run Run) bool { return run.State == state })
}

// AwaitAttempt is Await for one attempt.
func (s *Sluice) AwaitAttempt(job string, attempt int, state string) Run {
	s.t.Helper()
	return s.AwaitRun(job, "to be "+state+" anew", func(run Run) bool { return run.State == state && run.Attempt == attempt })
}

// AwaitRun waits until a condition holds for Latest, and returns it.
func (s *Sluice) AwaitRun(job, what string, holds func(Run) bool) (run Run) {
	s.t.Helper()
	if !within(Patience, func() bool { run = s.Latest(job); return holds(run) }) {
		s.t.Fatalf("gave up waiting for %s %s; it is %+v", job, what, run)
	}
	return run
}

// Time reads one of a Run's times.
func Time(stamp string) time.Time {
	t, _ := time.Parse(time.RFC3339, stamp) // an empty one is the zero time
	return t
}
