package e2e

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
)

func TestAnOwnerWhoAsksInTheOwnersChannelIsNotifiedOnce(t *testing.T) {
	t.Parallel()
	wecom := fakewecom.New(t, fakewecom.URLCallbacks)
	s := harness.New(t, wecom.Config()+`
channels: {direct: {wecom_app: [owners]}}
people: {lin: {wecom: LinWei}}
jobs:
  first:  {owners: [lin], shell: {run: "false"}}
  second: {owners: [lin], shell: {run: "false"}}`).Start()
	wecom.CallBack(s.URL)
	lin := wecom.App("LinWei")
	for _, job := range []string{"first", "second"} { // by the second's card, any copy of the first has come
		lin.Say("LinWei", "run "+job)
		lin.WaitCard("Rerun", job)
	}
	cards := 0
	for _, card := range lin.Messages(fakewecom.Card) {
		if button, _ := card.Button("Rerun"); strings.Contains(button.Key, "first") {
			cards++
		}
	}
	if cards != 1 {
		t.Errorf("got %d cards:\n%s", cards, wecom.Transcript())
	}
}
