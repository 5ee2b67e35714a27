package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

// robot describes a chat platform's group robot. The zero value is an ordinary webhook.
type robot struct {
	body      string
	limits    []chat.Limit
	tooFast   map[int64]time.Duration // how long to wait after each of these codes
	temporary []int64                 // the codes of temporary server errors
	censored  []int64                 // the codes for a text that was refused for its words or links
	usesCode  bool                    // a `code` other than 0 is an error; other receivers often return 200 there
	sign      func(secret string, now time.Time, address url.URL, body []byte) (url.URL, []byte)
}

// maxRobotText is in bytes, once escaped. Both robots refuse a body over 20,000.
const maxRobotText = 18_000

func (r robot) exists() bool { return r.body != "" }

// wait returns how long an answer says to slow down for, or zero.
func (r robot) wait(code int64, answer []byte) time.Duration {
	// Feishu uses one code for a malformed body and for its limit per second.
	if r.usesCode && code == 9499 && bytes.Contains(bytes.ToLower(answer), []byte("too many request")) {
		return 5 * time.Second
	}
	return r.tooFast[code]
}

type robotName string

const (
	dingTalk robotName = "dingtalk"
	feishu   robotName = "feishu"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *robotName) UnmarshalText(text []byte) error { return configs.OneOf(r, text, dingTalk, feishu) }

var robots = map[robotName]robot{
	dingTalk: {
		body: `{"msgtype": "text", "msgUuid": {{.ID}}, "text": {"content": {{.Text}}}, "at": {"atMobiles": {{.Phones}}}}`,
		// A 21st call in a minute blocks the robot for ten minutes. The extra seconds allow for
		// clock differences.
		limits:    []chat.Limit{{Count: 20, Per: 65 * time.Second}},
		tooFast:   map[int64]time.Duration{130101: 10 * time.Minute, 410100: 10 * time.Minute},
		temporary: []int64{-1},
		censored:  []int64{430101, 430102, 430104},
		sign:      signDingTalk,
	},
	feishu: {
		body:      `{"msg_type": "text", "content": {"text": {{.Text}}}}`,
		limits:    []chat.Limit{{Count: 5, Per: time.Second}, {Count: 100, Per: time.Minute}},
		tooFast:   map[int64]time.Duration{11232: time.Minute, 99991400: time.Minute},
		temporary: []int64{-1, 2200},
		usesCode:  true,
		sign:      signFeishu,
	},
}

// guessRobot uses the path and not the host, because a company's own relay keeps the path.
func guessRobot(address *url.URL, body string) robotName {
	switch {
	case strings.HasSuffix(address.Path, "/robot/send"):
		return dingTalk
	case strings.Contains(address.Path, "/open-apis/bot/"), strings.Contains(body, `"msg_type"`):
		return feishu
	default:
		return ""
	}
}

// Neither robot has an escape character. A space is inserted into anything that would be a tag,
// such as <at user_id="all">, or a link with a label.
var markup = regexp.MustCompile(`(<)([/@!a-zA-Z])|(\])(\()`)

func (r robot) neutralize(text string) string {
	if !r.exists() {
		return text
	}
	return markup.ReplaceAllString(text, "$1$3 $2$4")
}

func signDingTalk(secret string, now time.Time, address url.URL, body []byte) (url.URL, []byte) {
	timestamp, query := strconv.FormatInt(now.UnixMilli(), 10), address.Query()
	query.Set("timestamp", timestamp)
	query.Set("sign", digest(secret, timestamp+"\n"+secret))
	address.RawQuery = query.Encode()
	return address, body
}

// signFeishu signs an empty text. Its key is the text that DingTalk signs.
func signFeishu(secret string, now time.Time, address url.URL, body []byte) (url.URL, []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	return address, bytes.Replace(body, []byte("{"), fmt.Appendf(nil, `{"timestamp": %q, "sign": %q, `, timestamp, digest(timestamp+"\n"+secret, "")), 1)
}

func digest(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
