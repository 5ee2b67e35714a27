package e2e

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakewecom"
)

func (s *story) crash(down time.Duration) {
	s.Kill()
	s.pass(down)
}

func TestStorySurvivesBeingKilled(t *testing.T) {
	t.Parallel()
	s := newStory(t, storyEnglish).beginAtNight()
	s.crash(5 * time.Minute)
	s.Start()

	// Neither platform takes anything, which holds the story between the verdict and its message.
	s.slack.SetDead(true)
	s.wecom.Inject(fakewecom.Fault{Always: true, Code: fakewecom.Busy})
	s.verdict()
	s.until("a try at the message", func() bool { return len(s.wecom.Refusals()) > 0 })
	s.crash(time.Minute)
	if len(s.slack.All())+len(s.group.Messages()) > 0 {
		t.Fatal("a message arrived before the kill")
	}
	s.slack.SetDead(false)
	s.wecom.Disconnect() // a frame of the dead process must not be read after the mending
	s.wecom.ClearFaults()
	s.Start()
	_, card := s.alerted()

	s.fixData()
	s.group.Tap(theOwner.wecomBot(), card, "Rerun").Answer()
	s.ended(2, "passed", "")
	s.crash(time.Minute)
	s.Start()
	s.bothHear("orders_quality", s.words.passed)
	s.ended(2, "passed", "")
}

func TestStoryKilledBetweenAMessagesPartsRepeatsNone(t *testing.T) {
	t.Parallel()
	s := newStory(t, storyEnglish).beginAtNight()
	// The card arrives, and the service dies before it hears so.
	s.wecom.Inject(fakewecom.Fault{Kind: fakewecom.Card, Hold: make(chan struct{})})
	s.slack.SetDead(true)
	s.verdict()
	s.until("the card", func() bool { return len(s.group.Messages(fakewecom.Card)) > 0 })
	s.crash(time.Minute)
	s.slack.SetDead(false)
	s.Start()
	_, card := s.alerted()
	if cards := s.group.Messages(fakewecom.Card); len(cards) != 1 {
		t.Errorf("%d cards arrived", len(cards))
	}
	s.group.Tap(theApprover.wecomBot(), card, "Approve").Answer()
	s.ended(1, "not_passed", theApprover)
}
