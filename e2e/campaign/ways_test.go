//go:build linux

package campaign

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
)

// way is an interface through which a command is sent. Its platform is the name that the audit log
// uses.
type way struct {
	name, platform string
	prepare        func(w *world, c *command, text string) courier
}

var typedWays = []way{
	{"API", "api", byAPI},
	{"console", "console", byConsole},
	{"Slack, typed", "slack", func(w *world, c *command, text string) courier {
		user := w.slackUser(c)
		say := pick(w, []func(string) *fakeslack.Delivery{user.Command, user.Mention})
		return bySlack(func() *fakeslack.Delivery { return say(text) })
	}},
	{"WeCom bot, typed", "wecom_bot", func(w *world, c *command, text string) courier {
		return byBot(w.group(c.team()).Say(botID(c.who), text, fakewecom.Unsent))
	}},
	{"WeCom app, typed", "wecom", func(w *world, c *command, text string) courier {
		action := w.wecom.App(c.who).Say(c.who, text, fakewecom.Unsent)
		return courier{deliver: func() bool { return action.Redeliver().Status == http.StatusOK }}
	}},
}

// button is one that has arrived in a chat. It can be tapped however the message has changed since.
type button struct {
	intent
	way
}

// offer keeps the latest buttons that are about one attempt.
func (w *world) offer(command string, by way) {
	if i, ok := intentOf(command); ok && i.attempt > 0 {
		w.buttons = append(w.buttons[max(len(w.buttons)-8*teams(), 0):], button{i, by})
	}
}

func (w *world) offerSlack(m fakeslack.Message) {
	for _, b := range m.Buttons {
		w.offer(b.Value, way{"Slack, tapped", "slack", func(w *world, c *command, _ string) courier {
			user := w.slackUser(c)
			return bySlack(func() *fakeslack.Delivery { return user.Tap(m, b.Label) })
		}})
	}
}

func (w *world) offerWeCom(group *fakewecom.Chat, m fakewecom.Message) {
	for _, b := range m.Buttons {
		w.offer(b.Key, way{"WeCom bot, tapped", "wecom_bot", func(_ *world, c *command, _ string) courier {
			return byBot(group.Tap(botID(c.who), m, b.Label, fakewecom.Unsent))
		}})
	}
}

func (w *world) slackUser(c *command) fakeslack.User {
	return w.slack.User(w.URL, slackID(c.who), slackChannel(c.team()))
}

func bySlack(first func() *fakeslack.Delivery) courier {
	var d *fakeslack.Delivery
	return courier{deliver: func() bool {
		if d == nil {
			d = first()
		} else {
			d = d.Again()
		}
		return d.Acked()
	}}
}

var notStored = regexp.MustCompile(`Sluice could not (store|confirm)`)

// byBot uses the long connection. There, a command's answer is its only acknowledgement, unless the
// answer says to try again.
func byBot(action *fakewecom.Action) courier {
	return courier{
		deliver: func() bool { action.Redeliver(); return false },
		answered: func() bool {
			return action.Answered() && !slices.ContainsFunc(action.Since(), func(m fakewecom.Message) bool { return notStored.MatchString(m.Text) })
		},
	}
}

// client follows no redirect, and keeps no connection to a service that is about to be killed.
var client = &http.Client{
	Timeout: harness.Patience, Transport: &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post returns the status of the answer, or zero if there is none.
func post(address, body string, header http.Header) int {
	req, _ := http.NewRequest(http.MethodPost, address, strings.NewReader(body)) // the address is the harness's own
	req.Header = header
	res, err := client.Do(req)
	if err != nil {
		return 0
	}
	res.Body.Close()
	return res.StatusCode
}

func byAPI(w *world, c *command, text string) courier {
	w.serial++
	body, _ := json.Marshal(map[string]string{"text": text}) // strings cannot fail
	header := http.Header{"Authorization": {"Bearer " + tokenOf(c.who)}, "Idempotency-Key": {fmt.Sprint("command ", w.serial)}}
	return courier{deliver: func() bool {
		status := post(w.URL+"/api/v1/commands", string(body), header)
		return slices.Contains([]int{http.StatusOK, http.StatusForbidden, http.StatusNotFound, http.StatusConflict}, status)
	}}
}
