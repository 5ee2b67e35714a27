// Package engines is the conformance suite: the same rules and guards, tried on every
// database engine that can be started here, and golden SQL for all.
//
// Trino and MySQL proper join with the build tags trino and mysql.
package engines
