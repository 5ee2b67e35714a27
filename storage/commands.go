package storage

import (
	"bytes"
	"errors"
	"time"

	"github.com/tidwall/gjson"
	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var (
	bucketReceipts   = []byte("receipts")    // a command's id → its answer
	bucketReceiptAge = []byte("receipt_age") // time, id → nothing
	bucketAudit      = []byte("audit")       // seq → auditRecord
)

type auditRecord struct {
	At       instant        `json:"at"`
	Who      string         `json:"who"`
	Platform string         `json:"platform"`
	Command  string         `json:"command"`
	Job      string         `json:"job,omitempty"`
	Project  string         `json:"project,omitempty"`
	Refused  bool           `json:"refused,omitempty"`
	Result   locale.Text    `json:"result,omitzero"`
	Count    int            `json:"count,omitempty"`
	Mention  *mentionRecord `json:"mention,omitempty"`
}

type mentionRecord struct {
	Jobs    []string    `json:"jobs"`
	Without locale.Text `json:"without"`
}

func putReceipt(tx *bolt.Tx, r jobs.Receipt) error {
	return errors.Join(
		tx.Bucket(bucketReceipts).Put([]byte(r.ID), r.Answer),
		tx.Bucket(bucketReceiptAge).Put(append(appendSlot(nil, r.At.Unix()), r.ID...), nil),
	)
}

// Receipt returns the answer that a command got, or nil if it is new.
func (s *Store) Receipt(id string) ([]byte, error) {
	return view(s, func(tx *bolt.Tx) ([]byte, error) { return bytes.Clone(tx.Bucket(bucketReceipts).Get([]byte(id))), nil })
}

func putAudit(tx *bolt.Tx, a jobs.AuditEntry) error {
	return add(tx.Bucket(bucketAudit), auditRecord{
		At: instantOf(a.At), Who: a.Who, Platform: a.Platform, Command: a.Command,
		Job: a.Job, Project: a.Project, Refused: a.Refused, Result: a.Result,
		Count: a.Count, Mention: (*mentionRecord)(a.Mention),
	})
}

// Audit visits the entries of the audit log that keep picks, newest first, until visit
// returns false. Both run inside the transaction: they must be quick and not use the store.
func (s *Store) Audit(keep func(job, project string) bool, visit func(jobs.AuditEntry) bool) error {
	return s.db.View(func(tx *bolt.Tx) error {
		c := tx.Bucket(bucketAudit).Cursor()
		for k, data := c.Last(); k != nil; k, data = c.Prev() {
			// Most entries are skipped, and decoding each one would cost many times as much.
			if !keep(gjson.GetBytes(data, "job").Str, gjson.GetBytes(data, "project").Str) {
				continue
			}
			a, err := decode[auditRecord](data)
			if err != nil || !visit(jobs.AuditEntry{
				At: a.At.in(s.zone), Who: a.Who, Platform: a.Platform, Command: a.Command,
				Job: a.Job, Project: a.Project, Refused: a.Refused, Result: a.Result,
				Count: a.Count, Mention: (*jobs.Mention)(a.Mention),
			}) {
				return err
			}
		}
		return nil
	})
}

// PruneCommands deletes the receipts from before one time, and the audit entries and backfills from
// before another, up to limit of each. It reports whether there may be more.
func (s *Store) PruneCommands(receipts, records time.Time, limit int) (more bool, err error) {
	err = s.db.Update(func(tx *bolt.Tx) error {
		cutoff := appendSlot(nil, receipts.Unix())
		aged, err := deleteFirst(tx.Bucket(bucketReceiptAge), limit, func(k, _ []byte) bool { return bytes.Compare(k, cutoff) < 0 })
		for _, key := range aged {
			err = errors.Join(err, tx.Bucket(bucketReceipts).Delete(key[len(cutoff):]))
		}
		entries, _, auditErr := deleteBefore(tx.Bucket(bucketAudit), records, limit, func(r auditRecord) instant { return r.At })
		backfills, _, backfillErr := deleteBefore(tx.Bucket(bucketBackfills), records, limit, func(r backfillRecord) instant { return r.Asked.At })
		more = max(len(aged), len(entries), len(backfills)) == limit
		return errors.Join(err, auditErr, backfillErr)
	})
	return more, err
}
