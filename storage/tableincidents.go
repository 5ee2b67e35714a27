package storage

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

var bucketTableIncidents = []byte("table_incidents") // schema, 0, table → tableIncidentRecord

type tableIncidentRecord struct {
	Name           string               `json:"name,omitempty"`
	Number         int                  `json:"incident,omitempty"`
	Opened         instant              `json:"opened,omitempty"`
	Problems       []tableProblemRecord `json:"problems,omitempty"`
	Ended          instant              `json:"ended,omitempty"`
	Cause          causeRecord          `json:"cause,omitzero"`
	CauseRecovered instant              `json:"cause_mended,omitempty"`
	Unconfirmed    bool                 `json:"unconfirmed,omitempty"`
}

type tableProblemRecord struct {
	Cause string  `json:"cause"`
	Since instant `json:"since"`
}

type causeRecord struct {
	Name string `json:"name"`
	Job  bool   `json:"job,omitempty"`
}

func putTableIncident(tx *bolt.Tx, i jobs.TableIncident) error {
	return put(tx.Bucket(bucketTableIncidents), pairKey(i.Schema, i.Table), tableIncidentRecord{
		Name: i.Subject.Name(), Number: i.Number, Opened: instantOf(i.Opened), Ended: instantOf(i.Ended),
		Problems: each(i.Problems, func(p jobs.TableProblem) tableProblemRecord { return tableProblemRecord{p.Cause, instantOf(p.Since)} }),
		Cause:    causeRecord(i.Cause), CauseRecovered: instantOf(i.CauseRecovered), Unconfirmed: i.Unconfirmed,
	})
}

// TableIncidents returns the latest incident of each table of a schema that has had one.
func (s *Store) TableIncidents(schema string) (all []jobs.TableIncident, err error) {
	err = s.eachTable(bucketTableIncidents, schema, func(key jobs.TableKey, data []byte) error {
		r, err := decode[tableIncidentRecord](data)
		all = append(all, jobs.TableIncident{
			TableKey: key, Cause: jobs.RootCause(r.Cause), CauseRecovered: r.CauseRecovered.in(s.zone), Unconfirmed: r.Unconfirmed,
			Incident: jobs.Incident[jobs.TableProblem]{
				Subject: jobs.TableSubject{Schema: schema, Table: r.Name}, Number: r.Number, Opened: r.Opened.in(s.zone), Ended: r.Ended.in(s.zone),
				Problems: each(r.Problems, func(p tableProblemRecord) jobs.TableProblem {
					return jobs.TableProblem{Cause: p.Cause, Since: p.Since.in(s.zone)}
				}),
			},
		})
		return err
	})
	return all, err
}

// extractTableIncidents migrates format 1, which kept a table's incident in the first line of its
// state. Each anomaly was one string there: its cause followed by a Unix time, such as late1798851600.
func extractTableIncidents(tx *bolt.Tx) error {
	return tx.Bucket(bucketTables).ForEach(func(key, data []byte) error {
		var old struct {
			Incident struct {
				tableIncidentRecord
				Anomalies []string `json:"anomalies"`
			} `json:"told"`
		}
		head, _, _ := bytes.Cut(data, []byte("\n"))
		if err := json.Unmarshal(head, &old); err != nil || old.Incident.Number == 0 {
			return err
		}
		record := old.Incident.tableIncidentRecord
		for _, anomaly := range old.Incident.Anomalies {
			cause := strings.TrimRight(anomaly, "-0123456789")
			seconds, err := strconv.ParseInt(anomaly[len(cause):], 10, 64)
			if err != nil {
				return err
			}
			since := instantOf(time.Unix(seconds, 0))
			record.Problems = append(record.Problems, tableProblemRecord{cause, since})
			if record.Opened == 0 || since < record.Opened {
				record.Opened = since
			}
		}
		return put(tx.Bucket(bucketTableIncidents), key, record)
	})
}
