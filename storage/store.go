// Package storage keeps Sluice's state in one bbolt file. Each method is one transaction. The
// stored records are this package's own types, so that the domain types can change without changing
// what users have stored.
package storage

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
)

var (
	bucketMeta = []byte("meta")
	keyFormat  = []byte("format")
)

var buckets = [][]byte{
	bucketMeta,
	bucketRuns, bucketByJob, bucketByState, bucketOpen, bucketWithdrawn,
	bucketOverrides, bucketFeedback, bucketSchemas, bucketTables, bucketTableIncidents,
	bucketRooms, bucketSessions,
	bucketDefinitions, bucketDefinitionDigests,
	bucketJobStates, bucketBackfills, bucketEvents,
	bucketReceipts, bucketReceiptAge, bucketAudit,
	bucketIncidents, bucketDeliveries, bucketDead, bucketPosted, bucketPostedByTopic, bucketPostedByPlace,
	bucketBundles, bucketBundlesByTopic,
}

// Store is the open file. It is safe for concurrent use.
type Store struct {
	db   file
	zone *time.Location
}

// Open opens or creates the store in a data folder. Times are returned in the given zone.
func Open(dir string, zone *time.Location) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	db, err := openFile(dir)
	if err != nil {
		return nil, err
	}
	if err := db.Update(prepare); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", db.Path(), err), db.Close())
	}
	return &Store{db: db, zone: zone}, nil
}

func prepare(tx *bolt.Tx) error {
	found := format()
	if meta := tx.Bucket(bucketMeta); meta != nil {
		var err error
		if found, err = strconv.Atoi(string(meta.Get(keyFormat))); err != nil || found < 1 {
			return errors.New("it is not a Sluice store: it has no format version")
		}
	} else if first, _ := tx.Cursor().First(); first != nil {
		return errors.New("it is not a Sluice store: it holds another program's data")
	}
	if found > format() {
		return fmt.Errorf("a newer Sluice wrote it (format %d; this release reads up to %d); upgrade Sluice", found, format())
	}
	for _, name := range buckets {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	if err := migrate(tx, found); err != nil {
		return err
	}
	return tx.Bucket(bucketMeta).Put(keyFormat, []byte(strconv.Itoa(format())))
}

// Close waits for transactions under way and closes the file.
func (s *Store) Close() error { return s.db.Close() }

// view runs a read that returns one value.
func view[T any](s *Store, read func(*bolt.Tx) (T, error)) (value T, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		value, err = read(tx)
		return err
	})
	return value, err
}

// lookup reads one record by its key, and turns it into its domain type.
func lookup[R, T any](s *Store, bucket, key []byte, load func(R, *time.Location) T) (value T, found bool, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		data := tx.Bucket(bucket).Get(key)
		if data == nil {
			return nil
		}
		found = true
		record, err := decode[R](data)
		value = load(record, s.zone)
		return err
	})
	return value, found, err
}

func put(b *bolt.Bucket, key []byte, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.Put(key, data)
}

// add stores a record under the bucket's next number.
func add(b *bolt.Bucket, record any) error {
	seq, err := b.NextSequence()
	if err != nil {
		return err
	}
	b.FillPercent = 1 // keys are only appended, so pages can be filled completely
	return put(b, number(seq), record)
}

func decode[R any](data []byte) (record R, err error) {
	if err = json.Unmarshal(data, &record); err != nil {
		err = fmt.Errorf("the store holds a damaged record: %w", err)
	}
	return record, err
}

// deleteFirst removes up to limit keys from the start of a bucket while they are old, and returns
// them. It collects the keys first, because a bbolt cursor skips keys after a delete.
func deleteFirst(b *bolt.Bucket, limit int, old func(key, value []byte) bool) ([][]byte, error) {
	var keys [][]byte
	c := b.Cursor()
	for k, v := c.First(); k != nil && len(keys) < limit && old(k, v); k, v = c.Next() {
		keys = append(keys, bytes.Clone(k))
	}
	for _, k := range keys {
		if err := b.Delete(k); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// deleteBefore is deleteFirst for the records from before a time. It returns the keys and the
// records that it deleted, and stops at a damaged record.
func deleteBefore[R any](b *bolt.Bucket, before time.Time, limit int, timeOf func(R) instant) (keys [][]byte, records []R, err error) {
	keys, err = deleteFirst(b, limit, func(_, data []byte) bool {
		record, err := decode[R](data)
		if err != nil || timeOf(record) >= instantOf(before) {
			return false
		}
		records = append(records, record)
		return true
	})
	return keys, records, err
}

// withPrefix yields, in order, the entries whose key starts with prefix. The keys come without it.
func withPrefix(b *bolt.Bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := b.Cursor()
		for k, v := c.Seek(prefix); k != nil && bytes.HasPrefix(k, prefix); k, v = c.Next() {
			if !yield(k[len(prefix):], v) {
				return
			}
		}
	}
}

// number is a key that sorts as the number does.
func number[N ~uint64](n N) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// instant is a stored time, in nanoseconds since 1970. Zero is the zero time.
type instant int64

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return 0
	}
	return instant(t.UnixNano())
}

func (i instant) in(zone *time.Location) time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).In(zone)
}

// each converts every item of a slice. It returns nil for an empty slice.
func each[A, B any](from []A, convert func(A) B) []B {
	if len(from) == 0 {
		return nil
	}
	to := make([]B, len(from))
	for i, a := range from {
		to[i] = convert(a)
	}
	return to
}

// everything reads all the records of a small bucket, and turns them into their domain type.
func everything[R, T any](s *Store, bucket []byte, load func(R, *time.Location) T) ([]T, error) {
	return view(s, func(tx *bolt.Tx) (all []T, err error) {
		for _, data := range withPrefix(tx.Bucket(bucket), nil) {
			record, err := decode[R](data)
			if err != nil {
				return all, err
			}
			all = append(all, load(record, s.zone))
		}
		return all, nil
	})
}
