package mask

import (
	"encoding/hex"
	"strings"
)

// maxDecodings allows for a URL inside a URL's parameter, and one more inside that.
const maxDecodings = 3

var parameterEnds = setOf(" \t\r\n\"'&<>")

// maskPercentEncoded decodes each parameter or word that has escapes such as %40. One that
// hides something is replaced by its decoded and masked form. The others stay as they are.
func maskPercentEncoded(text string, decodings int) string {
	var spans []span
	for start := 0; start < len(text); {
		end := parameterEnds.next(text, start)
		if decoded := decodePercent(text[start:end]); len(decoded) < end-start {
			masked := maskText(decoded, false, decodings-1)
			if masked != decoded {
				spans = append(spans, span{start, end, strings.ToValidUTF8(masked, "\uFFFD")})
			}
		}
		start = end + 1
	}
	return replace(text, spans)
}

// decodePercent leaves a malformed escape as it is, where url.PathUnescape would refuse the
// whole text. A text that was cut often ends in one.
func decodePercent(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if longer, err := hex.AppendDecode(decoded, []byte(text[i+1:i+3])); err == nil {
				decoded = longer
				i += 2
				continue
			}
		}
		decoded = append(decoded, text[i])
	}
	return string(decoded)
}
