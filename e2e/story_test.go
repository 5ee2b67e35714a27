package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakewecom"
)

func TestStoryEndsByRerun(t *testing.T) {
	t.Parallel()
	s := newStory(t, storyEnglish).beginAtNight()
	s.pass(10 * time.Minute) // yesterday's marker is there all along, and is not tonight's
	s.verdict()
	summary, _ := s.alerted()

	s.fixData()
	s.slackUser(theOwner).Tap(summary, s.words.rerun).Answer()
	s.ended(2, "passed", "")
	s.bothHear("orders_quality", s.words.passed)
	if refused := s.wecom.Refusals(); len(refused) > 0 {
		t.Errorf("WeCom refused %+v", refused)
	}
}

func TestStoryEndsByApprove(t *testing.T) {
	t.Parallel()
	s := newStory(t, storyChinese).beginByHand()
	s.verdict()
	_, card := s.alerted()

	s.group.Tap(theApprover.wecomBot(), card, s.words.approve).Answer()
	s.ended(1, "not_passed", theApprover)
	s.bothHear("orders_quality", s.words.approved)
	if _, open := s.group.Seen(theOwner.wecomBot(), card).Button(s.words.approve); open {
		t.Error("the card still offers to approve")
	}
}

func TestStoryRefusesWhatMustChangeNothing(t *testing.T) {
	t.Parallel()
	for _, platform := range []string{"slack", "wecom"} {
		t.Run(platform, func(t *testing.T) {
			t.Parallel()
			s := newStory(t, storyEnglish).beginAtNight()
			s.verdict()
			summary, card := s.alerted()
			tap := s.taps(summary, card)[platform]

			told := tap(theOwner, "Approve")
			if holds(t, told, "approve", "loans", "mei"); platform == "wecom" {
				holds(t, told, "To lin") // the whole group reads it
			}
			holds(t, tap(theStranger, "Rerun"), "whoami")
			s.held(1)
			if len(s.slack.Current(summary).Buttons) < 2 || len(s.group.Messages(fakewecom.Update)) > 0 {
				t.Error("a refusal took the buttons away")
			}

			// Nothing was mended, so the rerun fails too, and the first buttons are now stale.
			tap(theOwner, "Rerun")
			s.AwaitAttempt("orders_quality", 2, "not_passed")
			s.until("the second attempt's files", func() bool { return len(s.group.Messages(fakewecom.File)) == 2 })
			s.bothHear("Attempt 2", s.words.totals)
			holds(t, tap(theOwner, "Rerun"), "stale", "attempt 2")
			holds(t, tap(theApprover, "Approve"), "stale", "attempt 2")
			s.held(2)

			fresh := s.inSlack("Attempt 2", s.words.totals)
			tap = s.taps(fresh[len(fresh)-1], s.group.WaitCard("Approve", "--attempt 2"))[platform]
			tap(theApprover, "Approve")
			s.bothHear(s.words.approved)
			holds(t, tap(theApprover, "Approve"), "already", "mei")
			s.ended(2, "not_passed", theApprover)
		})
	}
}

func TestStoryRefusesForgedAndOldRequests(t *testing.T) {
	t.Parallel()
	s := newStory(t, storyEnglish).beginAtNight()
	s.verdict()
	summary, _ := s.alerted()
	const approve = "approve orders_quality"

	forger, replayer := s.slackUser(theApprover), s.slackUser(theApprover)
	forger.Secret, replayer.Age = "another-signing-secret", 6*time.Minute
	statuses := []int{
		forger.Tap(summary, "Approve").Status, forger.Command(approve).Status, forger.Mention(approve).Status,
		replayer.Tap(summary, "Approve").Status, replayer.Command(approve).Status, replayer.Mention(approve).Status,
	}
	app := s.wecom.App(theApprover.wecom())
	statuses = append(statuses, app.Say(app.ID, approve, fakewecom.Forged).Status, app.Say(app.ID, approve, fakewecom.Stale).Status)
	for i, status := range statuses {
		if status != http.StatusUnauthorized {
			t.Errorf("request %d got %d", i, status)
		}
	}
	s.held(1)

	// The same words, truly signed, do release the data.
	app.Say(app.ID, approve).Answer()
	s.ended(1, "not_passed", theApprover)
}
