package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/storage"
)

// post is an outbox on a real store. Each delivery is two parts, text and file, and an
// item is known by its attempt number.
type post struct {
	t     *testing.T
	store *storage.Store
	box   *outbox.Outbox
	clock jobs.Clock
	stop  func()

	textPostponed bool // so a file may come before its text

	mu      sync.Mutex
	send    func(ctx context.Context, c call) error
	arrived []call
}

type call struct {
	to, part, key string
	items         []outbox.Item
	at            time.Duration // since the start
	inDoubt       bool
}

func (c call) has(n int) bool {
	return slices.ContainsFunc(c.items, func(i outbox.Item) bool { return i.Event.Run().Attempt == n })
}

var start = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func withPost(t *testing.T, send func(context.Context, call) error, test func(*post)) {
	synctest.Test(t, func(t *testing.T) {
		store, err := storage.Open(t.TempDir(), time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		p := &post{t: t, store: store, clock: jobs.SystemClock{}, send: send}
		p.start()
		defer func() { p.stop() }()
		test(p)
	})
}

func (p *post) start() {
	var err error
	if p.box, err = outbox.Open(p.store, p, p.clock, slog.New(slog.DiscardHandler)); err != nil {
		p.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.box.Run(ctx) })
	p.stop = func() { cancel(); running.Wait() }
}

func (p *post) add(to, topic string, n int, policy outbox.Policy) {
	p.enqueue(outbox.Delivery{To: outbox.Address{Channel: to}, Items: []outbox.Item{{Topic: topic, Event: jobs.Event{Subject: jobs.JobSubject{Job: "load", Run: jobs.Ref{Attempt: n}}}}}, Policy: policy})
}

func (p *post) enqueue(deliveries ...outbox.Delivery) {
	if err := p.box.Enqueue(deliveries, p.store.SaveDeliveries); err != nil {
		p.t.Fatal(err)
	}
}

// log lists what has arrived after a wait, as item.part@second.
func (p *post) log(wait time.Duration) (all []string) {
	time.Sleep(wait)
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.arrived {
		all = append(all, fmt.Sprintf("%d.%s@%.0f", c.items[0].Event.Run().Attempt, c.part, c.at.Seconds()))
	}
	return all
}

func (p *post) expect(wait time.Duration, want ...string) {
	p.t.Helper()
	if got := p.log(wait); !slices.Equal(got, want) {
		p.t.Errorf("got %v, want %v", got, want)
	}
}

func (p *post) dead() []outbox.Delivery {
	dead, err := p.store.DeadLetters()
	if err != nil {
		p.t.Fatal(err)
	}
	return dead
}

func (p *post) DeadLetterNotices(outbox.Delivery) []outbox.Delivery { return nil }

func (p *post) Redact(text string) string {
	if text == "panic" {
		panic("a bug outside a message's own try")
	}
	return text
}

func (p *post) Compose(d outbox.Delivery) (outbox.Draft, error) {
	return outbox.Draft{Channel: channel{p, d}, Letters: []outbox.Letter{{}}}, nil
}

type channel struct {
	p *post
	d outbox.Delivery
}

func (channel) Abilities() chat.Abilities { return chat.Abilities{} }

func (c channel) Parts(post chat.Post) (parts []chat.Part) {
	for _, name := range []string{"text", "file"} {
		parts = append(parts, chat.Part{Name: name, Send: func(ctx context.Context, ref string) (string, error) {
			if name == "file" && ref != post.Key && !c.p.textPostponed {
				c.p.t.Errorf("the file was given the reference %q, not its text's", ref)
			}
			made := call{c.d.To.Channel, name, post.Key, c.d.Items, time.Since(start), post.InDoubt}
			if err := c.p.send(ctx, made); err != nil {
				return "", err
			}
			c.p.mu.Lock()
			defer c.p.mu.Unlock()
			c.p.arrived = append(c.p.arrived, made)
			return post.Key, nil
		}})
	}
	return parts
}

var errBusy = errors.New("busy")

func TestAFileThatHangsHoldsBackOnlyItsOwnTopicAndNotForLong(t *testing.T) {
	withPost(t, func(ctx context.Context, c call) error {
		if c.has(1) && c.part == "file" && c.at < time.Minute {
			<-ctx.Done()
		}
		return ctx.Err()
	}, func(p *post) {
		p.add("a", "run1", 1, outbox.Policy{})
		p.add("a", "run1", 2, outbox.Policy{})
		p.add("a", "run2", 3, outbox.Policy{})
		p.expect(time.Hour, "1.text@0", "3.text@2", "3.file@2", "2.text@30", "2.file@30", "1.file@301")
	})
}

func TestRetryAfterPausesItsChannelAlone(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.to == "a" && c.at < time.Second {
			return &chat.RetryAfter{Wait: 90 * time.Second}
		}
		return nil
	}, func(p *post) {
		p.add("a", "", 1, outbox.Policy{})
		time.Sleep(10 * time.Second)
		p.add("a", "", 2, outbox.Policy{})
		p.add("b", "", 3, outbox.Policy{})
		p.expect(time.Hour, "3.text@10", "3.file@10", "1.text@90", "1.file@90", "2.text@90", "2.file@90")
	})
}

func TestADeadLetterKeepsWhatArrivedAndFreesItsTopic(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.has(1) && c.part == "file" && c.at == 0 {
			return chat.Permanent("no files here")
		}
		return nil
	}, func(p *post) {
		p.add("a", "run1", 1, outbox.Policy{})
		p.add("a", "run1", 2, outbox.Policy{})
		p.expect(time.Minute, "1.text@0", "2.text@0", "2.file@0")
		dead := p.dead()
		if len(dead) != 1 || dead[0].Error != "no files here" {
			t.Fatalf("dead letters: %+v", dead)
		}
		p.enqueue(dead...)
		p.expect(time.Minute, "1.text@0", "2.text@0", "2.file@0", "1.file@60")
		if len(p.dead()) > 0 {
			t.Error("it is still a dead letter")
		}
	})
}

func TestEachItemOfAMergedMessageGetsItsOwnDay(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.at < 25*time.Hour {
			return errBusy
		}
		return nil
	}, func(p *post) {
		p.add("a", "", 1, outbox.Policy{Group: "g"})
		time.Sleep(23 * time.Hour)
		p.add("a", "", 2, outbox.Policy{Group: "g"})
		p.log(3 * time.Hour)
		if dead := p.dead(); len(dead) != 1 || len(dead[0].Items) != 1 || dead[0].Items[0].Event.Run().Attempt != 1 {
			t.Errorf("dead letters: %+v", dead)
		}
		if len(p.arrived) != 2 || p.arrived[0].has(1) || !p.arrived[0].has(2) {
			t.Errorf("arrived: %+v", p.arrived)
		}
	})
}

func TestEverythingArrivesOnceAndInOrderThroughFaultsAndRestarts(t *testing.T) {
	const items = 120
	for seed := range uint64(4) {
		random, faults := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
		var mu sync.Mutex
		withPost(t, func(context.Context, call) error {
			mu.Lock()
			defer mu.Unlock()
			return []error{nil, nil, nil, errBusy, errBusy, &chat.RetryAfter{Wait: 7 * time.Second}}[faults.IntN(6)]
		}, func(p *post) {
			policies := []outbox.Policy{{}, {RateLimit: "x"}, {RateLimit: "x"}, {RateLimit: "y"}, {RateLimit: "x", Group: "g"}, {Group: "h"}}
			for n := range items {
				p.add(fmt.Sprint("to", n%2), fmt.Sprint("run", random.IntN(25)), n, policies[random.IntN(len(policies))])
				if random.IntN(8) == 0 {
					time.Sleep(time.Duration(random.IntN(20_000)) * time.Millisecond)
				}
				if random.IntN(30) == 0 {
					p.stop()
					p.start()
				}
			}
			p.log(3 * time.Hour)
			seen, last := map[string]int{}, map[string]int{}
			texts := map[string]time.Duration{}
			for _, c := range p.arrived {
				if c.part == "text" {
					texts[c.key] = c.at
				}
				mayTrail := c.at-texts[c.key] >= 30*time.Second
				for _, item := range c.items {
					n, topic := item.Event.Run().Attempt, c.to+item.Topic
					if seen[fmt.Sprint(n, c.part)]++; n < last[topic] && !mayTrail || seen[fmt.Sprint(n, c.part)] > 1 {
						t.Fatalf("seed %d: the %s of %d came again, or after %d", seed, c.part, n, last[topic])
					}
					last[topic] = max(last[topic], n)
				}
			}
			if waiting, _, _ := p.store.Deliveries(); len(seen) != 2*items || len(waiting) > 0 {
				t.Errorf("seed %d: %d of %d parts arrived, and %d deliveries wait", seed, len(seen), 2*items, len(waiting))
			}
		})
	}
}

func TestAFileThatCannotGoStopsHoldingItsTopic(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.has(1) && c.part == "file" && c.at < 10*time.Minute {
			return errBusy
		}
		return nil
	}, func(p *post) {
		p.add("a", "run1", 1, outbox.Policy{})
		p.add("a", "run1", 2, outbox.Policy{})
		p.expect(time.Hour, "1.text@0", "2.text@30", "2.file@30", "1.file@602")
	})
}

func TestEditsDelayNoNewMessage(t *testing.T) {
	for name, fault := range map[string]error{"limited": &chat.RetryAfter{Wait: time.Minute}, "failing": errBusy} {
		t.Run(name, func(t *testing.T) {
			withPost(t, func(_ context.Context, c call) error {
				if c.has(1) && c.at < time.Minute {
					return fault
				}
				return nil
			}, func(p *post) {
				p.add("a", "run1", 1, outbox.Policy{Class: outbox.Edit})
				time.Sleep(10 * time.Second)
				p.add("a", "run1", 2, outbox.Policy{})
				p.expect(30*time.Second, "2.text@10", "2.file@10")
				if got := p.log(time.Hour); len(got) != 4 {
					t.Errorf("the edit is lost: %v", got)
				}
			})
		})
	}
}

func TestOnePostponedRecipientDoesNotDelayTheOthers(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.has(1) && c.part == "text" && c.at < 10*time.Minute {
			return fmt.Errorf("mailbox full: %w", chat.ErrRecipient)
		}
		return nil
	}, func(p *post) {
		p.textPostponed = true
		p.add("a", "run1", 1, outbox.Policy{})
		p.add("a", "run1", 2, outbox.Policy{})
		p.expect(time.Hour, "1.file@0", "2.text@30", "2.file@30", "1.text@602")
	})
}

func TestATryThatMayHaveArrivedKeepsItsKey(t *testing.T) {
	for _, restart := range []bool{false, true} {
		var first string
		withPost(t, func(_ context.Context, c call) error {
			if first == "" {
				first = c.key
				return errors.New("no answer")
			}
			return nil
		}, func(p *post) {
			p.add("a", "", 1, outbox.Policy{RateLimit: "x"})
			p.log(500 * time.Millisecond)
			if restart {
				p.stop()
				p.start()
			}
			for n := range 20 {
				p.add("a", "", 2+n, outbox.Policy{RateLimit: "x"})
			}
			p.log(time.Hour)
			i := slices.IndexFunc(p.arrived, func(c call) bool { return c.has(1) })
			if got := p.arrived[i]; got.key != first || len(got.items) != 1 || !got.inDoubt || len(p.arrived) != 4 || p.arrived[3].inDoubt && !restart {
				t.Errorf("restart %t: %+v", restart, p.arrived)
			}
		})
	}
}

func TestTheBacklogOfAChannelThatWasDownMerges(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.at < time.Hour {
			return errBusy
		}
		return nil
	}, func(p *post) {
		for n := range 40 {
			p.add("a", "", n, outbox.Policy{RateLimit: "x"})
			time.Sleep(time.Minute)
		}
		if p.log(time.Hour); len(p.arrived) != 2 || len(p.arrived[0].items) != 40 {
			t.Errorf("arrived: %v", p.log(0))
		}
	})
}

func TestManyFilesThatHangDelayNoNewMessage(t *testing.T) {
	const hanging, news = 40, 1000
	withPost(t, func(ctx context.Context, c call) error {
		if c.part == "file" && !c.has(news) {
			<-ctx.Done()
		}
		return ctx.Err()
	}, func(p *post) {
		for n := range hanging {
			p.add("a", "", n, outbox.Policy{RateLimit: "x"})
			time.Sleep(30 * time.Second)
		}
		time.Sleep(10 * time.Minute)
		asked := time.Since(start)
		p.add("a", "", news, outbox.Policy{RateLimit: "x"})
		p.log(10 * time.Second)
		if !slices.ContainsFunc(p.arrived, func(c call) bool { return c.has(news) }) {
			t.Errorf("the news of second %.0f is not among %v", asked.Seconds(), p.log(0))
		}
	})
}

func TestASendersPanicReachesTheCallerOfRun(t *testing.T) {
	withPost(t, func(context.Context, call) error { return errors.New("panic") }, func(p *post) {
		p.stop()
		p.add("a", "", 1, outbox.Policy{})
		ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
		defer cancel()
		if caught := panics.Try(func() { p.box.Run(ctx) }); caught == nil || !strings.Contains(caught.String(), "a bug outside") {
			t.Errorf("Run ended with %v", caught)
		}
	})
}

func TestACriticalAlertPassesAFullRateLimitOnce(t *testing.T) {
	withPost(t, func(context.Context, call) error { return nil }, func(p *post) {
		for n := range 8 {
			item := outbox.Item{Event: jobs.Event{Subject: jobs.JobSubject{Job: "load", Run: jobs.Ref{Attempt: n}}}}
			if n >= 6 {
				item.Severity = jobs.Critical
			}
			p.enqueue(outbox.Delivery{To: outbox.Address{Channel: "a"}, Items: []outbox.Item{item}, Policy: outbox.Policy{RateLimit: "x"}})
			time.Sleep(3 * time.Second)
		}
		texts := slices.DeleteFunc(p.log(time.Minute), func(part string) bool { return strings.Contains(part, "file") })
		want := []string{"0.text@0", "1.text@5", "2.text@8", "3.text@11", "4.text@14", "5.text@17", "6.text@18", "7.text@47"}
		if !slices.Equal(texts, want) {
			t.Errorf("got %v, want %v", texts, want)
		}
	})
}

func TestAClockThatStandsStillOrIsSetBackDelaysNoRetry(t *testing.T) {
	withPost(t, func(_ context.Context, c call) error {
		if c.at < 5*time.Second {
			return errBusy
		}
		return nil
	}, func(p *post) {
		p.stop()
		clock := testclock.New(start)
		p.clock = clock
		p.start()
		p.add("a", "", 1, outbox.Policy{})
		time.Sleep(2 * time.Second)
		clock.Advance(-time.Hour)
		p.expect(time.Minute, "1.text@7", "1.file@7")
	})
}

func TestANewGroupDoesNotWaitForTheIntervalOfAnEarlierOne(t *testing.T) {
	withPost(t, func(context.Context, call) error { return nil }, func(p *post) {
		first := outbox.Policy{RateLimit: "x", Group: "g"}
		followUp := outbox.Policy{RateLimit: "x", Group: "g", Class: outbox.FollowUp}
		p.add("a", "", 1, first)
		p.add("a", "", 2, followUp)
		time.Sleep(5 * time.Minute)
		// The new group's first message is merged with others.
		p.add("a", "", 3, first)
		for n := range 10 {
			p.add("a", "", 100+n, outbox.Policy{RateLimit: "x"})
		}
		time.Sleep(5 * time.Minute)
		p.add("a", "", 4, followUp)
		p.expect(time.Minute, "1.text@2", "1.file@2", "3.text@302", "3.file@302", "4.text@602", "4.file@602")
	})
}
