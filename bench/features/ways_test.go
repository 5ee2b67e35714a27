//go:build bench

package features

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/bench/large"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
)

// way is one way to give a command. say returns once the answer is there to read.
type way struct {
	name string
	say  func(text string) answer
}

type answer struct {
	text string
	tap  func(label string) string
}

var wayNames = []string{"API", "CLI", "Slack", "WeCom", "Console"}

func (t *team) ways() (all []way) {
	for i, say := range []func(string) answer{t.sayToAPI, t.sayToCLI, t.sayInSlack, t.sayInWeCom, t.sayInConsole()} {
		all = append(all, way{wayNames[i], say})
	}
	return all
}

func (t *team) nextPerson() int {
	t.turns++
	return t.turns % people
}

// typing taps a button by sending its command.
func typing(say func(string) answer, a harness.Answer) answer {
	return answer{a.Text + a.Error, func(label string) string { return say(a.Button(label)).text }}
}

func (t *team) sayToAPI(text string) answer {
	return typing(t.sayToAPI, t.DoAs(token(t.nextPerson()), text))
}

func (t *team) sayToCLI(text string) answer {
	var a harness.Answer
	result := t.CLI(append([]string{"do", "--json"}, strings.Fields(text)...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &a); err != nil {
		t.b.Fatalf("sluice do %s: %v: %s", text, err, result.Stderr)
	}
	return typing(t.sayToCLI, a)
}

func (t *team) sayInSlack(text string) answer {
	person := t.slack.User("", slackID(t.nextPerson()), fakeslack.Channel)
	message := person.Command(text).Answer()
	return answer{message.Text, func(label string) string { return person.Tap(message, label).Answer().Text }}
}

func (t *team) sayInWeCom(text string) answer {
	person := wecomID(t.nextPerson())
	chat := t.wecom.Direct(person)
	said := chat.Say(person, text)
	return answer{said.Answer().Text, func(label string) string {
		card := said.WaitCard(label)
		chat.Tap(person, card, label)
		return chat.Wait("the card to change", func(m fakewecom.Message) bool { return m.Kind == fakewecom.Update && m.TaskID == card.TaskID }).Text
	}}
}

// browser is a person who is signed in to the console.
type browser struct {
	*team
	client *http.Client
	csrf   string
}

const privateChat = "/chat?private=1"

var (
	csrfField  = regexp.MustCompile(`name="csrf" value="([^"]+)"`)
	answerCard = regexp.MustCompile(`(?s)<aside id="answer".*?</aside>`)
)

// sayInConsole has people take turns, because one person's second `run` within seconds counts as a double tap.
func (t *team) sayInConsole() func(string) answer {
	browsers := make([]browser, changeSamples)
	for person := range browsers {
		browsers[person] = t.browser(person)
	}
	runs := 0
	return func(text string) answer {
		if strings.HasPrefix(text, "run ") {
			runs++
		}
		return browsers[runs%len(browsers)].say(text)
	}
}

func (t *team) browser(person int) browser {
	b := browser{team: t, client: large.SignIn(t.b, t.Sluice, token(person))}
	b.csrf = b.find(csrfField, b.get(privateChat))
	return b
}

func (b browser) get(path string) string { return b.page(b.client.Get(b.URL + path)) }

func (b browser) page(res *http.Response, err error) string {
	b.must(err)
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != http.StatusOK {
		b.b.Fatalf("%s: %s, %v", res.Request.URL, res.Status, err)
	}
	return string(body)
}

// find returns a pattern's last group, as text.
func (b browser) find(pattern *regexp.Regexp, page string) string {
	match := pattern.FindStringSubmatch(page)
	if match == nil {
		b.b.Fatalf("no %s in:\n%.3000s", pattern, page)
	}
	return html.UnescapeString(match[len(match)-1])
}

// say sends the form, and reads the page that it leads to.
func (b browser) say(text string) answer {
	card := b.find(answerCard, b.page(b.client.PostForm(b.URL+"/do", url.Values{"command": {text}, "csrf": {b.csrf}, "back": {"." + privateChat}})))
	return answer{card, func(label string) string {
		return b.say(b.find(regexp.MustCompile(`name="command" value="([^"]+)"[^>]*>`+label+"<"), card)).text
	}}
}
