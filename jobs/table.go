package jobs

import "github.com/sluicebot/sluice/jobs/locale"

// The events about watched schemas. An ack, mute or unmute may name a Table too.
const (
	// EventTable: Table's health changed; Text words a recovery. With By, because that person called it expected.
	EventTable EventKind = "table"
	// EventSchema: there is Text to say about the schema that Table names.
	EventSchema EventKind = "schema"
)

// TableNews is how a watched table stands.
type TableNews struct {
	Schema   string        // such as dw.ods
	Name     string        // such as dw.ods.orders
	Incident int           // rises with each new anomaly, which makes earlier buttons stale
	Findings []locale.Text // what was expected and what was seen; none once it is well
	Cause    Cause
	// Quiet news only brings the record up to date, as when the table is no longer watched.
	// If its event has a Text, one anomaly has ended while the Findings go on.
	Quiet bool
	// Adopted news ends an anomaly that has become the table's baseline.
	Adopted bool
}

// Cause is the furthest unhealthy table or stuck job above a table, or else the table itself.
type Cause struct {
	Name string
	Job  bool
}

// Switch is a person's turning a schema's watch on or off, which outranks the config.
type Switch struct {
	Source, Schema string
	On             bool
	By             Decision
	// These are set for a schema that the config does not name.
	Project string
	Owner   string
	Notify  string
}

// Lesson is a person's word that a table's anomalies are expected.
type Lesson struct {
	Schema, Table string
	Incident      int
	By            Decision
}
