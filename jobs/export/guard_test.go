package export

import (
	"strings"
	"testing"
)

func TestCSVGuardsWhatASpreadsheetWouldConvert(t *testing.T) {
	const converted = "04-7315|1-2|1/2|2027-01|1-2-3|2027-1-2|2027/01/02|01.02.2027|1 - 2|1/2 3:04|1 1/2|" +
		"MAR 5|SEPT2|Mar-05|march1|DEC1|5 Mar|5-MAR-27|1MAR2027|Jan 2, 2027|Oct. 4|Jan 2 2027 3:04 PM|" +
		"3月5日|2027年3月|2027年3月5日|三月五日|3时5分|下午3:05|1 PM|9am|1 p|1:2|12:30|25:61:00|12:30.5|" +
		"5%|5 %|(12)|(1,200.50)|$5|¥1,200|￥5|5€|($5)|5-|12E5|1e-3|1,000|.5|5.| 1|1 |１２３|TRUE|False|#N/A|#DIV/0!"
	for text := range strings.SplitSeq(converted, "|") {
		if got := guardField(text); got != text+"\t" || unguardField(got).text != text {
			t.Errorf("%q is written as %q", text, got)
		}
	}
	const unchanged = "2027-01-02|2027-01-02 15:04:05|2027-01-02 15:04:05.123+08:00|2027-01-02T15:04:05Z|15:04:05|15:04:05.123|" +
		"0|-5|12.50|true|false|May|Mark 5|MARS-5|K-204|10.0.0.1|138-****-8000|0571-8888-1234|5 apples|3号楼|A1|e5|.|%|()|一"
	for text := range strings.SplitSeq(unchanged, "|") {
		if got := guardField(text); got != text {
			t.Errorf("%q is written as %q", text, got)
		}
	}
}
