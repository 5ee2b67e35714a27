package storage

import (
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// migrations[i] holds the steps that turn format i+1 into format i+2. A new bucket, or
// a new field whose zero value is right for old records, needs no step.
var migrations = [][]func(*bolt.Tx) error{
	// Format 2 has fields that earlier releases would drop when they rewrote a record, so those
	// releases must refuse the store.
	{
		indexApprovedWaits,
		findWithdrawn,
		extractTableIncidents,
	},
}

// format is the version that this release writes.
func format() int { return len(migrations) + 1 }

// migrate brings a store from an earlier format to the current one.
func migrate(tx *bolt.Tx, from int) error {
	for version := from; version < format(); version++ {
		for _, step := range migrations[version-1] {
			if err := step(tx); err != nil {
				return fmt.Errorf("migrate from format %d: %w", version, err)
			}
		}
	}
	return nil
}
