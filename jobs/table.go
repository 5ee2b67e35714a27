package jobs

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
