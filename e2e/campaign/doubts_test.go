//go:build linux

package campaign

import (
	"slices"
	"sync"
	"time"
)

// doubt is a period of real time in which a message could arrive without Sluice knowing that it
// did.
type doubt struct {
	from, at, to time.Time // at is the moment of its cause
	cause        string
}

func (d doubt) String() string {
	return d.from.Format(time.StampMilli) + " to " + d.to.Format(time.StampMilli) + ": " + d.cause
}

const (
	afterKill     = "a kill between the send and its record"
	afterLostAck  = "a lost acknowledgement"
	afterFullDisk = "a full disk and then a kill"
)

type doubts struct {
	ofAll    []doubt
	mailAcks struct {
		sync.Mutex
		lost []time.Time
	}
}

// recording is how long Sluice may take to record a send. That is usually brief, but a busy machine
// delays it as much as it delays a command, which writes to the same store.
func (w *world) recording() time.Duration { return 500*time.Millisecond + 2*w.slowest }

// doubtsOf adds the periods in which a platform lost acknowledgements. When WeCom's connection
// drops, those of the sends just before are lost too.
func (w *world) doubtsOf(platform string) []doubt {
	w.mailAcks.Lock()
	lost := map[string][]time.Time{inSlack: w.slack.LostAcks(), inWeCom: w.wecom.LostAcks(), inMail: slices.Clone(w.mailAcks.lost)}[platform]
	w.mailAcks.Unlock()
	all := slices.Clone(w.ofAll)
	for _, at := range lost {
		all = append(all, doubt{at.Add(-500 * time.Millisecond), at, at, afterLostAck})
	}
	return all
}

// allow fails unless each extra copy of a message follows one that arrived during a doubt.
func (w *world) allow(in *inbox, what string, copies []time.Time, owed int) {
	extra := len(copies) - owed
	if extra <= 0 {
		return
	}
	slices.SortFunc(copies, time.Time.Compare)
	doubts, last := w.doubtsOf(in.platform), copies[len(copies)-1]
	var excused []repeat
	for _, at := range copies {
		best := repeat{gap: time.Hour}
		for _, d := range doubts {
			if gap := max(d.at.Sub(at), 0); !at.Before(d.from) && !at.After(d.to) && last.After(at) && last.After(d.at) && gap < best.gap {
				best = repeat{in.platform, d.cause, gap}
			}
		}
		if best.cause != "" {
			excused = append(excused, best)
		}
	}
	if len(excused) < extra {
		w.fail("%s was notified of %s at %v, which is %d too often; the last doubts are %v", in.name, what, copies, extra-len(excused), doubts[max(len(doubts)-8, 0):])
	}
	slices.SortFunc(excused, func(a, b repeat) int { return int(a.gap - b.gap) })
	w.figures.repeats[in.name+" "+what] = excused[:extra]
}
