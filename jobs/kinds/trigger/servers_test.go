package trigger_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	fake "github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/jobs"
)

var dolphins = []string{"3.1", "3.2", "3.3"}

func TestDolphinInEveryMixOfZones(t *testing.T) {
	for _, zones := range []fake.Zones{
		{Answers: time.UTC, Machine: time.UTC},
		{Answers: time.UTC, Machine: fake.Shanghai},
		{Answers: fake.Shanghai, Machine: fake.Shanghai},
		{Answers: time.UTC, Machine: time.UTC, User: fake.Shanghai},
		{Answers: time.UTC, Machine: fake.Shanghai, User: fake.Shanghai},
	} {
		for _, version := range dolphins {
			for _, key := range []string{"", ", timezone: UTC", ", timezone: Asia/Shanghai"} {
				t.Run(fmt.Sprint(version, zones, key), func(t *testing.T) {
					s := fake.DolphinIn(t, version, zones)
					source := strings.TrimSuffix(s.Source, "}") + key + "}"
					d := drive(t, source, s.Workflow)
					d.step()
					d.crash()
					d.running()
					run := only(t, s, 1)
					if day := run.Date.In(zones.Machine); day.Day() != slot.Day() && zones.User == nil {
						t.Errorf("the workflow runs for %s", day)
					}
					s.Delete(run.ID)

					var ids []string
					for day := -1; day <= 1; day++ {
						ids = append(ids, s.Add(fake.Run{Date: slot.AddDate(0, 0, day), Scheduled: true}))
					}
					drive(t, source, s.Workflow+", follow: true").until(jobs.Waiting, "(run "+ids[1]+") is running")
				})
			}
		}
	}
}

func TestDolphinInstanceThatWaitsItsTurnIsFound(t *testing.T) {
	for _, version := range dolphins {
		s := fake.Dolphin(t, version)
		s.Serial()
		d := drive(t, s.Source, s.Workflow)
		d.until(jobs.Waiting, "is SERIAL_WAIT")
		d.attempt.Now = d.attempt.Now.Add(3 * time.Hour)
		s.Finish(only(t, s, 1).ID)
		d.until(jobs.Passed, "ended")
	}
}

func TestDolphinInstanceWithoutOurParamsIsNotOurs(t *testing.T) {
	for _, version := range dolphins {
		s := fake.Dolphin(t, version)
		d := drive(t, s.Source, s.Workflow+", params: {region: north}")
		d.step()
		s.Add(fake.Run{Date: slot, State: fake.Succeeded})
		d.attempt.Resumed = true
		d.until(jobs.Interrupted, "may have been lost")
	}
}

func TestFollowTakesNoEarlierRunBeforeItsOwnIsDue(t *testing.T) {
	onEvery(t, "follow: true", func(t *testing.T, s *fake.Server, d *driver) {
		d.attempt.NextSlot = slot.AddDate(0, 0, 1)
		s.Add(fake.Run{Date: slot.Add(-30 * time.Minute), State: fake.Succeeded})
		d.until(jobs.Waiting, "has not started")
		alone := *d
		alone.until(jobs.Passed, "ended")
		s.Add(fake.Run{Date: slot, Scheduled: true})
		d.running()
	})
}

func TestAGatewaysNotFoundIsNoDeletedRun(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		d.running()
		s.Misroute(true)
		d.until(jobs.Waiting, "could not check")
		s.Misroute(false)
		s.Finish(only(t, s, 1).ID)
		d.until(jobs.Passed, "ended")
	})
}

func TestRestartDuringAnOutageDoesNotDenyTheStart(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		d.step()
		d.crash()
		s.Misroute(true)
		d.until(jobs.Waiting, "could not check")
		s.Misroute(false)
		d.running()
		only(t, s, 1)
	})
}

func TestCancelMayBeRepeated(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		d.running()
		s.Hold(true)
		d.cancel()
		d.cancel()
		s.Delete(only(t, s, 1).ID)
		d.cancel()
	})
}

func TestStopWhoseAnswerIsLost(t *testing.T) {
	onEvery(t, "", func(t *testing.T, s *fake.Server, d *driver) {
		t.Parallel() // Cancel pauses before it looks again
		d.running()
		s.Intercept(func(deliver func()) { deliver() })
		if d.cancel(); only(t, s, 1).State != fake.Stopped {
			t.Errorf("got %+v", s.Runs())
		}
	})
}

func TestAirflow2BehindAGatewayThatWantsTheLogin(t *testing.T) {
	s := fake.Airflow(t, 2)
	address := regexp.MustCompile(`http://[^"]+`).FindString(s.Source)
	target, _ := url.Parse(address)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != fake.Secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer gateway.Close()
	drive(t, strings.Replace(s.Source, address, gateway.URL, 1), s.Workflow).running()
}

func TestPlanHidesASecretThatJSONWouldEscape(t *testing.T) {
	t.Setenv("KEY", `QZ&"<\ZQ`)
	d := drive(t, `{url: "airflow+https://h"}`, `workflow: w, params: {key: "${env:KEY}", all: ["x${env:KEY}"], n: 5}`)
	if plan, err := d.kind.Plan(d.attempt); err != nil || plan[1].Text != `{"all":["x[secret]"],"key":"[secret]","n":5}` {
		t.Errorf("got %v, %v", plan, err)
	}
}

func TestAirflowRunFromATrialByHandIsNoVerdict(t *testing.T) {
	s := fake.Airflow(t, 3)
	byHand := drive(t, s.Source, s.Workflow)
	byHand.attempt.Run = 0
	byHand.running()
	s.Finish(only(t, s, 1).ID)

	d := drive(t, s.Source, s.Workflow)
	d.until(jobs.Interrupted, "did not start it")
	d.rerun()
	d.running()
	only(t, s, 2)
}
