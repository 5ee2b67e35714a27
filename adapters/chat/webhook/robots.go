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

// robot is what sets a chat's group robot apart from any other webhook, which is its zero value.
type robot struct {
	body     string
	limits   []chat.Limit
	tooFast  map[int64]time.Duration // how long to wait after each of these codes
	passing  []int64                 // the codes of the service's own trouble
	censored []int64                 // the codes by which it refuses a text for its words or links
	usesCode bool                    // a `code` other than 0 is an error; elsewhere it is often 200
	sign     func(secret string, now time.Time, address url.URL, body []byte) (url.URL, []byte)
}

// maxRobotText is in bytes, once escaped. Both robots refuse a body over 20,000.
const maxRobotText = 18_000

func (r robot) exists() bool { return r.body != "" }

// wait returns how long an answer says to slow down for, or zero.
func (r robot) wait(code int64, answer []byte) time.Duration {
	// Feishu has one code for a malformed body and for its limit of a second.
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
		// A 21st call in DingTalk's minute, which is not quite ours, shuts the robot for ten.
		limits:   []chat.Limit{{Count: 20, Per: 65 * time.Second}},
		tooFast:  map[int64]time.Duration{130101: 10 * time.Minute, 410100: 10 * time.Minute},
		passing:  []int64{-1},
		censored: []int64{430101, 430102, 430104},
		sign:     signDingTalk,
	},
	feishu: {
		body:     `{"msg_type": "text", "content": {"text": {{.Text}}}}`,
		limits:   []chat.Limit{{Count: 5, Per: time.Second}, {Count: 100, Per: time.Minute}},
		tooFast:  map[int64]time.Duration{11232: time.Minute, 99991400: time.Minute},
		passing:  []int64{-1, 2200},
		usesCode: true,
		sign:     signFeishu,
	},
}

// guessRobot goes by the path, which a company's own relay keeps, and not by the host.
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

// Neither robot has an escape, so a space goes into what would be a tag, such as
// <at user_id="all">, or a link with a label.
var markup = regexp.MustCompile(`(<)([/@!a-zA-Z])|(\])(\()`)

func (r robot) defuse(text string) string {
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

// signFeishu signs no text at all: what DingTalk signs is Feishu's key.
func signFeishu(secret string, now time.Time, address url.URL, body []byte) (url.URL, []byte) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	return address, bytes.Replace(body, []byte("{"), fmt.Appendf(nil, `{"timestamp": %q, "sign": %q, `, timestamp, digest(timestamp+"\n"+secret, "")), 1)
}

func digest(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
