package sms

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/fakealiyun"
)

const approved = "sign_name: 【" + fakealiyun.SignName + "】, template_code: " + fakealiyun.TemplateCode

func load(section, sms string) (chat.Channel, error) {
	loader := configs.NewLoader(&configs.Secrets{})
	root := loader.Parse("sluice.yaml", []byte("aliyun: "+section+"\nchannel: {aliyun_sms: {"+sms+"}}\npeople: {wei: {phone: +86 139 0000 0000}, mute: {}}"))
	p := New(root.Key("aliyun"), chat.Env{Log: slog.New(slog.DiscardHandler)})
	channel := p.Channel(root.Key("channel"), people.Load(root.Key("people"), root.Key("groups")))
	return channel, loader.Err()
}

func send(t *testing.T, section, sms string, lines ...string) error {
	t.Helper()
	channel, err := load(section, sms)
	if err != nil {
		t.Fatal(err)
	}
	post := chat.Post{Job: "orders", Owners: []chat.Person{{Name: "lin", Phone: "13800000000"}}, Message: chat.Message{Title: "title", Lead: lines}}
	for _, part := range channel.Parts(post) {
		_, failed := part.Send(t.Context(), "")
		err = errors.Join(err, failed)
	}
	return err
}

func TestPublishedSignatureExample(t *testing.T) {
	params := url.Values{
		"AccessKeyId": {"testId"}, "Action": {"SendSms"}, "Format": {"XML"}, "OutId": {"123"}, "PhoneNumbers": {"15300000001"},
		"RegionId": {"cn-hangzhou"}, "SignName": {"阿里云短信测试专用"}, "SignatureMethod": {"HMAC-SHA1"}, "SignatureVersion": {"1.0"},
		"SignatureNonce": {"45e25e9b-0a6f-4070-8c85-2956eda1b466"}, "TemplateCode": {"SMS_71390007"},
		"TemplateParam": {`{"customer":"test"}`}, "Timestamp": {"2017-07-12T02:42:19Z"}, "Version": {"2017-05-25"},
	}
	for _, got := range []string{sign(http.MethodGet, params, "testSecret"), fakealiyun.Sign(http.MethodGet, params, "testSecret")} {
		if got != "zJDF+Lrzhj/ThnlvIToysFRq6t4=" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAnyTextArrives(t *testing.T) {
	for text, want := range map[string]string{
		"不通过":                             "不通过",
		`a "b" \ *~+&= c`:                 `a "b" \ *~+&= c`,
		"❌ 【假签名】 a\r\nb":                  "假签名 a b",
		strings.Repeat("错", 5000):         strings.Repeat("错", 34) + "…",
		"ods.orders at https://e.example": "ods orders at e example",
		"dw.ods.loans fell 91.7% to 997":  "dw ods loans fell 91.7% to 997",
		"orders :// 1,500":                "orders 1500",
		"orders :// have lost 1,500,000":  "orders have lost",
		"⚠️":                              "-",
	} {
		server := fakealiyun.New(t)
		err := send(t, server.Config(), approved+`, to: [owners, wei, "138-0000-0000"]`, text)
		if got := fmt.Sprint(server.Sent()); err != nil || got != fmt.Sprintf("[{[13800000000] map[job:orders summary:%s]} {[8613900000000] map[job:orders summary:%[1]s]}]", want) {
			t.Errorf("%.40q: got %s, %v", text, got, err)
		}
	}
}

func TestOneBadNumberSilencesNobody(t *testing.T) {
	server := fakealiyun.New(t)
	err := send(t, server.Config(), approved+`, to: ["1370000", wei]`)
	if !errors.Is(err, chat.ErrPermanent) || !strings.Contains(err.Error(), "ends in 0000") || len(server.Sent()) != 1 {
		t.Errorf("beside a malformed number: %v, %v", server.Sent(), err)
	}
	for range fakealiyun.MaxDaily {
		if err := send(t, server.Config(), approved); err != nil {
			t.Fatal(err)
		}
	}
	err = send(t, server.Config(), approved+", to: [owners, wei]")
	if !errors.Is(err, chat.ErrRecipient) || errors.Is(err, chat.ErrPermanent) || len(server.Sent()) != fakealiyun.MaxDaily+2 {
		t.Errorf("beside a number over its limit: %d sent, %v", len(server.Sent()), err)
	}
}

func TestParamsNameTheirFields(t *testing.T) {
	server := fakealiyun.New(t)
	if err := send(t, server.Config(), approved+`, params: {job: Title, summary: "{{.Job}}"}`); err != nil || server.Sent()[0].Params["summary"] != "orders" {
		t.Errorf("got %v, %v", server.Sent(), err)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	for fault, permanent := range map[fakealiyun.Fault]bool{
		{Code: "isv.AMOUNT_NOT_ENOUGH"}:                          true,
		{Code: "isv.BUSINESS_LIMIT_CONTROL"}:                     false,
		{Code: "isp.SYSTEM_ERROR"}:                               false,
		{Status: http.StatusBadRequest, Code: "Throttling.User"}: false,
		{Status: http.StatusBadGateway}:                          false,
		{}:                                                       false,
	} {
		server := fakealiyun.New(t)
		server.Fail(fault)
		if err := send(t, server.Config(), approved); err == nil || errors.Is(err, chat.ErrPermanent) != permanent {
			t.Errorf("%+v: got %v", fault, err)
		}
	}
}

func TestWrongSecretShowsNoNumber(t *testing.T) {
	err := send(t, strings.Replace(fakealiyun.New(t).Config(), fakealiyun.KeySecret, "another", 1), approved)
	if !errors.Is(err, chat.ErrPermanent) || !strings.Contains(err.Error(), "SignatureDoesNotMatch") || strings.Contains(err.Error(), "AccessKeyId") {
		t.Errorf("got %v", err)
	}
}

func TestConfigErrorsNameTheWayOut(t *testing.T) {
	const account = "{access_key_id: a, access_key_secret: hush}"
	for _, c := range []struct{ section, sms, want string }{
		{"", approved, "needs the top-level `aliyun` section"},
		{"{access_key_id: a}", approved, "needs `access_key_secret`"},
		{"{access_key_id: a, access_key_secret: hush, api_url: x}", approved, "api_url must be"},
		{account, "sign_name: a", "needs `template_code`"},
		{account, approved + ", params: {a: colour}", "one of: job, project"},
		{account, approved + ", to: mute", "mute has no valid `phone`"},
	} {
		if _, err := load(c.section, c.sms); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
