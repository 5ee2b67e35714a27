package database

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// destination says where a URL leads, and as whom.
func destination(address string) (string, error) {
	scheme, rest, _ := strings.Cut(address, ":")
	s := settings{node: configs.NewLoader(&configs.Secrets{}).Parse("sluice.yaml", nil), scheme: scheme, rest: rest, zone: time.UTC}
	e, err := engines[scheme](s)
	if err != nil {
		return "", err
	}
	switch e := e.(type) {
	case *mysqlEngine:
		u, _ := s.url()
		c, _ := mysqlConfig(u, e.product)
		return fmt.Sprintln(c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig, c.MultiStatements || c.AllowAllFiles), nil
	case *trinoEngine:
		c, _ := trinoConfig(s)
		return fmt.Sprintln(c.ServerURI, c.Catalog, c.Schema), nil
	case *clickHouse:
		return fmt.Sprintln(e.user, e.endpoint.String(), e.settings.Encode()), nil
	case *sqlServer:
		c := e.config
		return fmt.Sprintln(c.User, c.Password, c.Host, c.Port, c.Instance, c.Database), nil
	default:
		return e.(*oracle).dsn, nil
	}
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://dq:p@ss#1@db/dw": "dq p@ss#1 db:3306 dw preferred false",
		"mysql://db:3307/dw?user=dq&password=pw&useSSL=false&serverTimezone=GMT%2B8&multiStatements=true&allowAllFiles=true": "dq pw db:3307 dw false false",
		"starrocks://dq@fe/dw?ssl-mode=VERIFY_IDENTITY":                                                                      "dq  fe:9030 dw true false",
		"trino://dq@coordinator/hive/ods":                                                                                    "http://dq@coordinator:8080 hive ods",
		"trino://coordinator:8443/hive?user=dq&password=pw&SSL=true":                                                         "https://dq:pw@coordinator:8443 hive",
		"trino://dq@coordinator?catalog=hive&schema=ods":                                                                     "http://dq@coordinator:8080 hive ods",
		"clickhouse://dq:pw@ch/ods?max_threads=4":                                                                            "dq:pw http://ch:8123/ database=ods&max_threads=4",
		"clickhouse:https://ch?user=dq":                                                                                      "dq https://ch:8443/",
		"sqlserver://dq:a;b=c@db:1433/dw":                                                                                    "dq a;b=c db 1433  dw",
		"sqlserver://dq@db/sales?database=dw":                                                                                "dq  db 0 sales dw",
		`sqlserver://db\sales:1500;databaseName=dw;user=dq;password=p@ss&1`:                                                  "dq p@ss&1 db 1500 sales dw",
		"oracle://dq:pw@db/orcl":                                                                                             "oracle://dq:pw@db:1521/orcl?PREFETCH_ROWS=500",
		"oracle:thin:dq/pw@//db:1522/orcl":                                                                                   "oracle://dq:pw@db:1522/orcl?PREFETCH_ROWS=500",
		"oracle:thin:@db:1521:XE?user=dq":                                                                                    "oracle://dq@db:1521?PREFETCH_ROWS=500&SID=XE",
	} {
		if got, err := destination(address); strings.TrimSpace(got) != want {
			t.Errorf("%s\n got %q, %v\nwant %q", address, got, err, want)
		}
	}
}

func TestBadURLsSayWhyAndKeepTheirPassword(t *testing.T) {
	for address, want := range map[string]string{
		"mysql://dq:hunter2@tcp(db:3306)/dw":             "mysql://user@host:port/database",
		"mysql://dq:hunter2@/dw":                         "name the server",
		"mysql://dq:hunter2@db/dw?tls=maybe":             "skip-verify",
		"clickhouse://dq:hunter2@ch:9000/dw":             "8123",
		"trino://dq:hunter2@coordinator/a/b/c":           "catalog",
		"sqlserver://dq:hunter2@db/dw?encrypt=sometimes": "encrypt",
		"oracle://dq:hunter2@db":                         "host:1521/service",
	} {
		if _, err := destination(address); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestOldServersRefuseRegexesRatherThanApproximate(t *testing.T) {
	re, _ := warehouse.ParseRegex("^.$")
	for _, d := range []warehouse.Dialect{mysqlDialect{product: mySQL, version: 50744}, sqlServerDialect{level: 160}} {
		if _, err := d.Match(warehouse.Column{SQL: "c"}, re); err == nil || !strings.Contains(err.Error(), "`expect`") {
			t.Errorf("%s: got %v", d.Name(), err)
		}
	}
}

// The ClickHouse that the conformance suite starts is too old for these answers.
func TestAnswersOfTodaysClickHouse(t *testing.T) {
	const lookalike = "Code: 60. DB::Exception: no table"
	body := "at\tnote\nDateTime64(3, \\'Asia/Tokyo\\')\tLowCardinality(Nullable(String))\n2027-01-02 09:00:00.500\t" + lookalike + "\n" +
		"\r\n__exception__\r\ntag\r\nCode: 241. DB::Exception: Memory limit exceeded\n48 tag\r\n__exception__\r\n"
	response := &http.Response{Header: http.Header{"X-Clickhouse-Exception-Tag": {"tag"}}, Body: io.NopCloser(strings.NewReader(body))}
	rows, err := newClickHouseRows(response, time.UTC, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	if !rows.Next() || rows.Values()[0].Raw() != "2027-01-02 00:00:00.5+00:00" || rows.Values()[1] != warehouse.NewValue(warehouse.Text, lookalike) {
		t.Errorf("got %v, %v", rows.Values(), rows.err)
	}
	if rows.Next() || rows.err == nil || rows.err.Error() != "Code: 241. DB::Exception: Memory limit exceeded" {
		t.Errorf("got %v", rows.err)
	}
}
