package wecom

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/silenceper/wechat/v2/util"

	fake "github.com/sluicebot/sluice/e2e/fakewecom"
)

// words is a text as the command parser will see it.
func words(text string) string {
	return strings.Join(strings.FieldsFunc(string([]rune(text)), func(r rune) bool {
		return r <= ' ' || r == 0xFFFE || r == 0xFFFF || unicode.IsSpace(r)
	}), " ")
}

// FuzzTypedText checks that whatever a person types can be read, although WeCom escapes only quotes
// and backslashes in JSON, and nothing in XML.
func FuzzTypedText(f *testing.F) {
	for _, seed := range []string{"@DQ Bot 状态", "a\r\n\x1b[0m \"b\" \\n \\", "]]> <b> &amp;", "\xff\xe4\xb8", "\uFFFF", "\\\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
		got, ok := readFrame(fmt.Appendf(nil, `{"cmd":"aibot_msg_callback","headers":{"req_id":"R"},`+
			`"body":{"msgid":"M","chattype":"single","from":{"userid":"U"},"msgtype":"text","text":{"content":"%s"}}}`, inJSON))
		var in incoming
		err := json.Unmarshal(got.Body, &in)
		if r, isCommand := in.request(); !ok || err != nil || !isCommand || words(r.Text) != words(text) || r.User != "U" {
			t.Errorf("the frame was read as %+v, %v", r, err)
		}

		var app appIncoming
		err = xml.Unmarshal(withoutControls(fmt.Appendf(nil, "<xml><FromUserName>U</FromUserName><MsgType>text</MsgType><MsgId>1</MsgId>"+
			"<Content><![CDATA[%s]]></Content></xml>", strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>"))), &app)
		if r, isCommand := app.request(); err != nil || !isCommand || words(r.Text) != words(text) || r.User != "U" {
			t.Errorf("the XML was read as %+v, %v", r, err)
		}
	})
}

// FuzzFrame checks that repairing a frame does not change a valid one, that only errcode 0 is a
// success, and that a command always has a sender and a chat.
func FuzzFrame(f *testing.F) {
	f.Add([]byte(`{"headers":{"req_id":"R"},"errcode":0,"errmsg":"ok","body":{"created_at":1380000000}}`))
	f.Add([]byte("{\"headers\":{\"req_id\":\"R\"},\n\t\"errcode\":846607}"))
	f.Add([]byte(`{"cmd":"aibot_msg_callback","body":{"msgid":"M","chatid":"C","chattype":"group","from":{"userid":"U"},"msgtype":"mixed",` +
		`"mixed":{"msg_item":[{"msgtype":"image"},{"text":{"content":"status"}}]},"quote":{"text":{"content":"approve x"}}}}`))
	f.Add([]byte(`{"cmd":"aibot_event_callback","body":{"msgid":"M","from":{"userid":"U"},"msgtype":"event",` +
		`"event":{"eventtype":"template_card_event","template_card_event":{"event_key":"K","task_id":"T"}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, ok := readFrame(data)
		var want frame
		if json.Unmarshal(data, &want) == nil && (!ok || words(got.Command) != words(want.Command) || (got.err() == nil) != (want.Code != nil && *want.Code == 0)) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		var in incoming
		if !ok || json.Unmarshal(got.Body, &in) != nil {
			return
		}
		if r, isCommand := in.request(); isCommand && (r.User == "" || r.Origin.Chat == "" || r.Public == r.Origin.Direct || in.ID == "") {
			t.Errorf("got %+v", r)
		}
	})
}

// FuzzDecrypt checks that whatever is encrypted can be decrypted, and that our own decryption
// agrees with silenceper/wechat wherever the library works, which is with a receive id.
func FuzzDecrypt(f *testing.F) {
	bot, app := crypter{CallbackSpec: exampleKeys}, crypter{exampleKeys, fake.CorpID}
	encrypted, _ := app.encrypt([16]byte{}, []byte("<xml></xml>"))
	seed, _ := base64.StdEncoding.DecodeString(encrypted)
	f.Add(seed)
	f.Add(seed[:48])
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, s := range []crypter{bot, app} {
			encrypted, _ := s.encrypt([16]byte{}, data)
			if opened, err := s.decrypt(encrypted); err != nil || !bytes.Equal(opened, data) {
				t.Errorf("opened %q, %v", opened, err)
			}
		}
		text := base64.StdEncoding.EncodeToString(data)
		got, err := app.decryptWithoutReceiver(text)
		_, want, wantErr := util.DecryptMsg(fake.CorpID, text, exampleKeys.AESKey.reveal())
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
