package storage

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

var bucketMarks = []byte("marks") // job → markRecord

type markRecord struct {
	Job      string          `json:"job"`
	Schedule string          `json:"schedule,omitempty"`
	Since    instant         `json:"since,omitempty"`
	Next     instant         `json:"next,omitempty"`
	Paused   *decisionRecord `json:"paused,omitempty"`
	Doubtful instant         `json:"doubtful_until,omitempty"`
}

func (m markRecord) load(zone *time.Location) jobs.Mark {
	return jobs.Mark{Job: m.Job, Schedule: m.Schedule, Since: m.Since.in(zone), Next: m.Next.in(zone), Paused: m.Paused.load(zone), DoubtfulUntil: m.Doubtful.in(zone)}
}

func putMark(tx *bolt.Tx, m jobs.Mark) error {
	return put(tx.Bucket(bucketMarks), []byte(m.Job), markRecord{m.Job, m.Schedule, instantOf(m.Since), instantOf(m.Next), recordDecision(m.Paused), instantOf(m.DoubtfulUntil)})
}

func deleteMark(tx *bolt.Tx, job string) error { return tx.Bucket(bucketMarks).Delete([]byte(job)) }

// Mark returns what is remembered about a job.
func (s *Store) Mark(job string) (jobs.Mark, bool, error) {
	return lookup(s, bucketMarks, []byte(job), markRecord.load)
}

// Marks returns what is remembered about every job of the last config.
func (s *Store) Marks() ([]jobs.Mark, error) {
	return everything(s, bucketMarks, func(m markRecord) jobs.Mark { return m.load(s.zone) })
}
