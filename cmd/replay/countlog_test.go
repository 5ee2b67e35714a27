package replay

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"golang.org/x/text/encoding/unicode"
)

var shanghai = time.FixedZone("", 8*60*60)

const clean = "time,row_count\n2027-01-13T06:30:00+08:00,12000\n2027-01-13T19:00:00+08:00,1234567\n"

func describe(log Log) string {
	var parts []string
	for _, o := range log.Polls {
		parts = append(parts, fmt.Sprint(o.Time.In(shanghai).Format("2006-01-02 15:04:05="), o.Rows))
	}
	return strings.Join(parts, " ")
}

func TestExportsReadAlike(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":               clean,
		"Windows":             "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":             strings.ReplaceAll(clean, "\n", "\r"),
		"Unicode text":        utf16,
		"no header":           strings.TrimPrefix(clean, "time,row_count\n"),
		"fenced":              "```csv\n" + clean + "```\n",
		"titled and totalled": "Orders, by hour\nExported;2027-01-14\n\n" + clean + ",\nTotal,1246567\n",
		"newest first, twice": "Row Count,Note,TIME\n1234567,\"a, b\",2027-01-13T11:00:00Z\n12000,,2027-01-12T22:30:00Z\n12000,,2027-01-12T22:30:00Z",
		"psql":                "  time  | row_count\n----+----\n 2027-01-13 06:30:00.25+08 |  12000\n 2027-01-13 19:00:00+08 | 1234567\n(2 rows)\n",
		"US Excel":            "time,rows\n1/13/2027 6:30 AM,\"12,000\"\n1/13/2027 7:00 PM,\"1,234,567\"\n",
		"German Excel":        "sep=;\ntime;row_count\n13.01.2027 06:30;12.000\n13.01.2027 19:00;1.234.567,00\n",
		"French":              "time;row_count\n13/01/2027 06:30;12\u00a0000\n13/01/2027 19:00;1\u202f234\u202f567\n",
		"Chinese":             "时间,行数\n2027/1/13 6:30,１２０００\n2027年1月13日 19:00,1234567\n",
		"floats":              "time,row_count\n2027-01-13 06:30:00 +0800,12000.0\n2027-01-13 11:00:00 UTC,1.234567E+06\n",
		"three decimals":      "time,row_count\n2027-01-13 06:30,12000.000\n2027-01-13 19:00,1234567.000\n",
		"months by name":      "time,row_count\n13 Jan 2027 06:30:00,12000\n13-JAN-27 19:00,1234567\n",
		"Unix times":          "ts,count\n1799793000,12000\n1799838000000,1234567\n",
	} {
		t.Run(name, func(t *testing.T) {
			log, err := Read(strings.NewReader(text), shanghai)
			if got := describe(log); err != nil || got != "2027-01-13 06:30:00=12000 2027-01-13 19:00:00=1234567" {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                  "it is empty",
		"PK\x03\x04\x00":                       "save the table as CSV",
		"when,size\n2027-01-13,5\n":            `it begins with "when,size"`,
		"time,row_count\n":                     "no rows with a time",
		"time,row_count\n2027-01-13,\n":        "has no numbers",
		"time,row_count\n01/02/2027 06:30,5\n": `line 2: "01/02/2027 06:30" may have the day or the month first`,
		"time,row_count\n46400.25,5\n":         `line 2: "46400.25" is not a time`,
		clean + "2027-02-30 06:30,5\n":         `line 4: "2027-02-30 06:30" is not a time`,
		clean + "0001-01-01 00:00,5\n":         "line 4: \"0001-01-01 00:00\" is not between 1971 and 2100",
		clean + "soon,5\n2027-01-15,6\n":       `line 4: "soon" is not a time`,
		clean + "2027-01-14,-5\n":              `line 4: "-5" is not a count`,
		clean + "2027-01-14,12.5\n":            `line 4: "12.5" is not a count`,
		clean + "2027-01-14,1e30\n":            `line 4: "1e30" is not a count`,
		clean + "2027-01-14,1,234\n":           "line 4 has more cells",
		clean + "2027-01-13 19:00,7\n":         "lines 3 and 4 have the same time and different counts",
	} {
		if _, err := Read(strings.NewReader(text), shanghai); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAMissingCountIsAFailedPoll(t *testing.T) {
	log, err := Read(strings.NewReader(clean+"2027-01-14,NULL\n"), shanghai)
	if err != nil || log.Polls[2].Rows != -1 || len(log.Notes) != 1 || !strings.HasPrefix(log.Notes[0], "line 4 has no count") {
		t.Errorf("got %+v, %v", log, err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestSizeLimit(t *testing.T) {
	if _, err := Read(io.MultiReader(strings.NewReader(clean), endless{}), nil); err == nil || !strings.Contains(err.Error(), "limit of 64 MB") {
		t.Errorf("got %v", err)
	}
}

func TestTheZoneFollowsTheOffsets(t *testing.T) {
	zone, err := time.LoadLocation("Australia/Adelaide")
	if err != nil {
		t.Fatal(err)
	}
	text := "time,row_count\n"
	for day := range 365 {
		text += time.Date(2027, 1, 1+day, 12, 0, 0, 0, zone).Format(time.RFC3339) + ",1\n"
	}
	log, err := Read(strings.NewReader(text), nil)
	if err != nil || len(log.Polls) != 365 {
		t.Fatal(len(log.Polls), err)
	}
	for _, o := range log.Polls {
		if got := o.Time.In(log.Zone).Format("15:04"); got != "12:00" {
			t.Fatalf("%s is at %s", o.Time, got)
		}
	}
}

func TestDamagedFilesGiveAnErrorOrAnOrderedLog(t *testing.T) {
	const alphabet = "0123456789,;\t\n\" -:/.+eTZ\xff"
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := []byte(clean)
		for range 1 + random.IntN(3) {
			text[random.IntN(len(text))] = alphabet[random.IntN(len(alphabet))]
		}
		log, err := Read(strings.NewReader(string(text)), nil)
		if err == nil && (log.Zone == nil || len(log.Polls) == 0 || log.Polls[0].Time.After(log.Polls[len(log.Polls)-1].Time)) {
			t.Fatalf("%q gave %+v", text, log)
		}
	}
}
