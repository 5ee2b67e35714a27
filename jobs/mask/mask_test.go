package mask

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"13800138000":                      "138****8000",
		"请联系13800138000或13912345678":       "请联系138****8000或139****5678",
		"+86 138 0013 8000":                "+86 1** **** 8000",
		"8613800138000":                    "861******8000",
		"138-0013-8000":                    "138-****-8000",
		"13800138000 13912345678":          "138****8000 139****5678",
		"13800138000.13912345678":          "138****8000.139****5678",
		"13800138000.0":                    "138****8000.0",
		"1.13800138000 is first":           "1.13800138000 is first",
		"Tel13800138000":                   "Tel138****8000",
		`{"a":"x\n13800138000"}`:           `{"a":"x\n138****8000"}`,
		"１３８００１３８０００":                      "138****8000",
		"010-12345678":                     "010-****5678",
		"(415) 555-2671":                   "(***) ***-2671",
		"+44 20 7946 0958":                 "+44 2* **** 0958",
		"078-05-1120":                      "***-**-1120",
		"11010519491231002X":               "110***********002X",
		"id=11010519491231002x.":           "id=110***********002x.",
		"4111111111111111":                 "411*********1111",
		"4111 1111 1111 1111 12/30":        "411* **** **** 1111 12/30",
		"6222020200112233445":              "",
		"378282246310005":                  "378********0005",
		`Key (email)=(li.wei@example.com)`: `Key (email)=(l*****@example.com)`,
		"a@example.com,bb@example.cn.":     "*@example.com,b*@example.cn.",
		"张三@例.com 李四@example.com":          "张三@例.com 李*@example.com",
		// What merely has as many digits.
		"20270101001":                          "",
		"202701011234567890":                   "",
		"110105194912310021":                   "",
		"4111111111111112":                     "",
		"SO13800138000":                        "",
		"1798765432100":                        "",
		"0.13800138000":                        "",
		"2027-01-02 15:04:05.123456+08:00":     "",
		"192.168.100.200":                      "",
		"123e4567-e89b-12d3-a456-426614174000": "",
		"root@127.0.0.1, lib@v1.2, 5 @ 3.50":   "",
		"金额，（元）":                               "",
	} {
		if want == "" {
			want = text
		}
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPersonalNumbersNeverSurviveInText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	digits := func(n int) string { return fmt.Sprintf("%019d", random.Int64())[19-n:] }
	withCheck := func(start string, valid func(string) bool) string {
		for _, last := range "0123456789X" {
			if valid(start + string(last)) {
				return start + string(last)
			}
		}
		t.Fatalf("no check digit fits %s", start)
		return ""
	}
	around := []string{"", " ", "电话", "(", "'", ": ", ",", "\n", "-", "/", "=", " 12 ", "_"}
	for range 3000 {
		for _, secret := range []string{
			"1" + fmt.Sprint(3+random.IntN(7)) + digits(9),
			withCheck(fmt.Sprintf("44%s19%s0%d1%s", digits(4), digits(2), 1+random.IntN(9), digits(4)), isIDCard),
			withCheck("62"+digits(13+random.IntN(4)), func(s string) bool { return passesLuhn([]byte(s)) }),
		} {
			text := around[random.IntN(len(around))] + secret + around[random.IntN(len(around))]
			if got := Text(text); strings.Contains(got, secret[3:len(secret)-4]) || len(got) != len(text) || Text(got) != got {
				t.Fatalf("Text(%q) = %q", text, got)
			}
		}
	}
}

func TestColumnsAreKnownByName(t *testing.T) {
	personal := "phone user_phone2 MobileNo contactTel EMAIL e_mail email_address id_card IDCard id_no bank_card_no passport_no password real_name " +
		"home_address date_of_birth 手机号 用户手机号码 联系电话 身份证号 银行卡号 电子邮箱 姓名 收货地址 shoujihao shou_ji_hao sfzh shenfenzheng yinhangka xingming lxdh"
	for name := range strings.FieldsSeq(personal) {
		if !(Policy{}).Classify(Column{Name: name}).Masked() {
			t.Errorf("%s is not masked", name)
		}
	}
	others := "id order_no customer_id hotel name product_name email_verified phone_type is_mobile mobile_os address_id ip_address card_type " +
		"automobile span 手机品牌 订单号 status channel"
	for name := range strings.FieldsSeq(others) {
		if (Policy{}).Classify(Column{Name: name}).Masked() {
			t.Errorf("%s is masked", name)
		}
	}
}
