package e2e

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/e2e/harness"
)

// chatStep is a command, a text that its answer holds, and what must follow from it.
type chatStep struct {
	who        teammate
	text, want string
	then       func(*chatTeam, exchange)
}

func reaches(job string, attempt int, state string) func(*chatTeam, exchange) {
	return func(c *chatTeam, _ exchange) { c.AwaitAttempt(job, attempt, state) }
}

// everyCommand is one morning on call. A new command needs a step here.
var everyCommand = []chatStep{
	{theOwner, "help", "Sluice commands", nil},
	{theOwner, "whoami", "You are lin", nil},
	{theOwner, "run orders", "lin started orders", func(c *chatTeam, _ exchange) {
		c.heard("orders", "0 passed", "1 not passed", "1 of 2 rows")
		c.files(1)
	}},
	{theOwner, "status", "1 not passed", nil},
	{theOwner, "why mart", "It waits because of this", nil},
	{theOwner, "ack orders looking", "lin acknowledged orders", nil},
	{theOwner, "mute orders 2h", "lin muted orders", nil},
	{theOwner, "unmute", "lin unmuted orders", nil},
	{theOwner, "details orders", "bizdate 2027-01-01", func(c *chatTeam, e exchange) {
		if _, byAPI := c.way.(*apiWay); byAPI {
			e.answer("/api/v1/")
		} else if files := c.files(c.filesBefore + 1); !bytes.Equal(files[0].file, files[len(files)-1].file) {
			c.t.Error("the file came again changed")
		}
	}},
	{theOwner, "rerun orders", "attempt 2", reaches("orders", 2, "not_passed")},
	{theLead, "reject orders not yet", "wei rejected orders", nil},
	{theOwner, "pause mart", "lin paused mart", nil},
	{theOwner, "rerun orders", "attempt 3", reaches("orders", 3, "not_passed")},
	{theApprover, "approve orders known gap", "mei approved orders", func(c *chatTeam, _ exchange) { c.heard("Approved by mei", "known gap") }},
	{theOwner, "resume mart", "lin resumed mart", reaches("mart", 1, "passed")},
	{theOwner, "history orders --date today", "approved by mei", nil},
	{theOwner, "run mart --date yesterday", "lin started mart", reaches("mart 2027-01-01", 1, "waiting")},
	{theOwner, "cancel mart", "lin cancelled mart", reaches("mart 2027-01-01", 1, "interrupted")},
	{theLead, "backfill orders 2026-12-30 2026-12-31", "Nothing happens until you confirm", func(c *chatTeam, e exchange) {
		if c.Latest("orders 2026-12-30").ID != "" {
			c.t.Error("a preview started a run")
		}
		e.tap("Confirm").answer("wei started backfill")
		c.Await("orders 2026-12-30", "not_passed")
	}},
	{theOwner, "confirm", "no recent preview", nil},
	{theOwner, "digest", "Digest", nil},
	{theOwner, "run paged", "lin started paged", func(c *chatTeam, _ exchange) {
		harness.Eventually(c.t, "a dead letter", func() bool { return strings.Contains(c.MustDo("status").Text, "Not delivered to pager") })
	}},
	{theLead, "resend pager", "sending 1 dead letter again", func(c *chatTeam, _ exchange) {
		harness.Eventually(c.t, "the pager to be called again", func() bool { return c.pages.Load() == 2 })
	}},
	{theOwner, "lineage orders", "Lineage of orders", nil},
	{theLead, "watch on dw.main", "wei started watching dw.main", func(c *chatTeam, _ exchange) {
		harness.Eventually(c.t, "the schema to be read", func() bool { return strings.Contains(c.MustDo("health").Text, "sales") })
	}},
	{theLead, "health", "sales", nil},
	{theLead, "expected dw.main.sales", "has no anomaly now", nil},
	{theLead, "watch off dw.main", "Stop watching", func(_ *chatTeam, e exchange) { e.tap("Confirm").answer("wei stopped watching") }},
	{theOwner, "login", "link", func(c *chatTeam, e exchange) {
		wecom, _ := c.way.(*wecomWay)
		got, inGroup := e.answer("link"), wecom != nil && !wecom.app
		if given := strings.Contains(got.text+strings.Join(got.disguised, " "), c.URL+"/login"); given == inGroup {
			c.t.Errorf("a link must go only where nobody else reads it; got %+v", got)
		}
	}},
	{theLead, "audit orders", "approve orders known gap", nil},
}

func TestChatSuiteHasEveryCommand(t *testing.T) {
	for _, name := range command.Names() {
		if !slices.ContainsFunc(everyCommand, func(s chatStep) bool { return strings.Fields(s.text)[0] == name }) {
			t.Errorf("%s has no step in everyCommand", name)
		}
	}
}

func TestChatEveryCommand(t *testing.T) {
	t.Parallel()
	const paged = "  paged: {project: loans, owners: [lin], notify: [pager], check: {source: dw, rules: [{scalar: select 1}]}}\n"
	eachWayIn(t, paged, func(t *testing.T, c *chatTeam) {
		for _, step := range everyCommand {
			t.Log(step.text)
			e := c.say(step.who, step.text)
			if e.answer(step.want); step.then != nil {
				step.then(c, e)
			}
		}
		c.checkManners()
	})
}

func TestChatAsTypedOnAPhone(t *testing.T) {
	t.Parallel()
	eachWayIn(t, "", func(t *testing.T, c *chatTeam) {
		c.say(theOwner, "运行　orders　——date　今天").answer("lin started orders")
		c.Await("orders", "not_passed")
		c.say(theOwner, "/Status “MAR”。").answer("mart", "Waiting")
		c.say(theOwner, "stauts").answer("did you mean status")
		c.say(theOwner, "rerun ord").answer("did you mean orders")
		if run := c.Latest("orders"); run.Attempt != 1 {
			t.Errorf("a part of a name started attempt %d", run.Attempt)
		}
	})
}

func TestChatRightsAndVisibility(t *testing.T) {
	t.Parallel()
	eachWayIn(t, "", func(t *testing.T, c *chatTeam) {
		c.fail("orders", "1 not passed")
		status := c.say(theOwner, "status orders")
		status.tap("Approve").answer("You lack the approve right", "loans")
		c.say(theApprover, "rerun orders").answer("You lack the rerun right")
		c.say(theOwner, "audit").answer("You lack the audit right")
		if _, byAPI := c.way.(*apiWay); byAPI {
			c.say(theStranger, "approve orders").answer("token")
		} else {
			c.say(theStranger, "approve orders")
			c.say(theStranger, "whoami").answer("You are not in")
		}
		if run := c.Latest("orders"); run.Attempt != 1 || run.ApprovedBy != "" {
			t.Errorf("a refused command changed %+v", run)
		}
		mustHave(t, shown{text: c.MustDo("audit").Text}, []string{"lin (", "approve orders", "mei (", "refused"})

		var answers []shown
		for text, want := range map[string]string{
			"status": "mart", "status payroll": "o job", "status salaries": "o job", "why orders_payrol": "o job",
			"run orders_payrol": "o job", "details payroll": "o job", "rerun orders --downstream": "Not listed", "audit": "Audit log",
		} {
			answers = append(answers, c.say(theLead, text).answer(want))
		}
		for _, s := range slices.Concat(answers, c.way.transcript()) {
			if s.has("orders_payroll") {
				t.Errorf("another team's job was named in %q", s.text)
			}
		}
		// The refusal left the card as it was, and its other button works.
		status.tap("Rerun").answer("lin is rerunning orders")
		c.checkManners()
	})
}

func TestChatCommandTakesEffectOnce(t *testing.T) {
	t.Parallel()
	eachWayIn(t, "", func(t *testing.T, c *chatTeam) {
		c.fail("orders", "1 not passed")
		early := c.say(theLead, "status orders")
		early.answer("1 not passed")
		rerun := c.say(theOwner, "rerun orders")
		rerun.answer("attempt 2")
		c.AwaitAttempt("orders", 2, "not_passed")
		rerun.redeliver()
		early.tap("Approve").answer("That button is stale")
		// One person's commands keep their order, so this follows the second delivery.
		c.say(theOwner, "whoami").answer("You are lin")
		if run := c.Latest("orders"); run.Attempt != 2 || run.ApprovedBy != "" {
			t.Errorf("got %+v", run)
		}
	})
}

func TestChatTwoPeopleTapAtOnce(t *testing.T) {
	t.Parallel()
	eachWayIn(t, "", func(t *testing.T, c *chatTeam) {
		c.fail("orders", "1 not passed")
		people := []teammate{theLead, theApprover}
		taps := make([]exchange, len(people))
		for i, who := range people {
			taps[i] = c.say(who, "status orders")
			taps[i].answer("1 not passed")
		}
		var tapping sync.WaitGroup
		for i := range taps {
			tapping.Go(func() { taps[i] = taps[i].tap("Approve") })
		}
		tapping.Wait()
		winner := c.AwaitRun("orders", "to be approved", func(run harness.Run) bool { return run.ApprovedBy != "" }).ApprovedBy
		for i, who := range people {
			if string(who) == winner {
				taps[i].answer(winner + " approved orders")
			} else {
				taps[i].answer("already", winner)
			}
		}
		c.Await("mart", "passed")
		var built int
		if err := c.db.QueryRow("select count(*) from built").Scan(&built); err != nil || built != 1 {
			t.Errorf("the job below ran %d times: %v", built, err)
		}
		c.checkManners()
	})
}

// breakingJobs are the checks whose messages break other bots.
func breakingJobs() string {
	const job = "  %s: {project: loans, owners: [lin], check: {source: dw, tables: [{table: sales, rules: [%s]}]}}\n"
	var rules []string
	for i := range 200 {
		rules = append(rules, fmt.Sprintf("{not_null: customer, name: %s%03d}", strings.Repeat("规", 17), i))
	}
	return fmt.Sprintf(job, "many", strings.Join(rules, ", ")) +
		fmt.Sprintf(job, "clean", "{not_null: id}") +
		fmt.Sprintf(job, "wordy", "{name: long, scalar: select "+strings.Repeat("x", 5000)+"}") +
		fmt.Sprintf(job, "hostile", fmt.Sprintf("{accepted: note, values: [fine], name: %q}, {name: bad, scalar: %q}", hostileText, "select `"+hostileText+"` from sales"))
}

var leftOut = regexp.MustCompile(`and (\d+) more not shown`)

func TestChatCasesThatBreakOtherBots(t *testing.T) {
	t.Parallel()
	eachWayIn(t, breakingJobs(), func(t *testing.T, c *chatTeam) {
		summary := c.fail("many", "200 not passed")
		// The app says so in the last of the several messages that a summary takes.
		listed, left := 0, 0
		c.files(1)
		for _, s := range c.way.transcript() {
			listed += strings.Count(s.text, "sales · ")
			if count := leftOut.FindStringSubmatch(s.text); count != nil {
				left, _ = strconv.Atoi(count[1])
			}
		}
		if listed == 0 || listed+left != 200 {
			t.Errorf("%d rules listed and %d left out of:\n%s", listed, left, summary.text)
		}
		c.say(theOwner, "status many").answer("200 not passed")

		c.pass(time.Minute)
		c.fail("clean", "1 passed", "0 not passed")
		c.say(theOwner, "status clean").answer("1 passed")

		c.fail("wordy", "could not", "xxxxxxxxxx")
		c.say(theOwner, "status wordy").answer("could not", "xxxxxxxxxx")

		c.pass(time.Minute)
		c.fail("hostile", "!channel", "e.example")
		c.say(theOwner, "status hostile").answer("!channel")
		c.say(theApprover, "approve hostile because "+hostileText).answer("mei approved hostile")
		c.heard("Approved by mei", "!channel")
		c.say(theLead, "audit hostile").answer("!channel")
		c.say(theLead, "status <!channel>").answer("!channel")
		c.checkManners()
	})
}
