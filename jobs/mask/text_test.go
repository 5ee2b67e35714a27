package mask

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// checkTexts compares Text's results. An empty result means that the text must stay as it is.
func checkTexts(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		text, want := c[0], c[1]
		if want == "" {
			want = text
		}
		if got := Text(text); got != want {
			t.Errorf("Text(%s)\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestKeysInsideJSON(t *testing.T) {
	checkTexts(t, [][2]string{
		{`{"password": "a \"b\", c", "real_name":"王小明", "birthday":"1990-03-07", "sku":"K-204"}`, `{"password": "***", "real_name":"王**", "birthday":"***", "sku":"K-204"}`},
		{`{"a":[{"pin":1234,"qty":2},{"acctNo":6217001200020945800}]}`, `{"a":[{"pin":***,"qty":2},{"acctNo":621************5800}]}`},
		{`{"address":{"street":"幸福路}1号","no":12,"type":"home"},"sku":"K"}`, `{"address":{"street":"幸*****","no":1*,"type":"home"},"sku":"K"}`},
		{`{"birth":{"year":1990,"month":3},"n":1}`, `{"birth":{"year":***,"month":***},"n":1}`},
		{`{"guarantors":["张三","李四"],"tags":["a"]}`, `{"guarantors":["张*","李*"],"tags":["a"]}`},
		{`{"borrower":{"name":"张三","level":"A"},"product":{"name":"随借随还"}}`, `{"borrower":{"name":"张*","level":"A"},"product":{"name":"随借随还"}}`},
		{`{"contacts":[{"name":"张三","relation":"父"}]}`, `{"contacts":[{"name":"张*","relation":"父"}]}`},
		{`[{"name":"张三","tel":"5552671"},{"name":"台灯"}]`, `[{"name":"张*","tel":"5*****1"},{"name":"台灯"}]`},
		{`[{"key":"password","value":"abc"},{"key":"colour","value":"red"}]`, `[{"key":"password","value":"***"},{"key":"colour","value":"red"}]`},
		{`{"\u59d3\u540d": "\u738b\u5c0f\u660e"}`, `{"\u59d3\u540d": "***"}`},
		{"{\n  \"Home Address\" :\n  \"12 Main St\"\n}", "{\n  \"Home Address\" :\n  \"12********\"\n}"},
		{`{"token":"123","profile":{"name":"Ann"}}`, `{"token":"***","profile":{"name":"A**"}}`},
		// Inside a string, a row's text and an error.
		{`{"body":"{\"pwd\":\"a\\\"b\\\\\",\"sku\":\"K\"}"}`, `{"body":"{\"pwd\":\"***\",\"sku\":\"K\"}"}`},
		{`(1,"{""token"": ""abc"", ""sku"": ""K""}")`, `(1,"{""token"": ""***"", ""sku"": ""K""}")`},
		{`invalid input syntax: "{"sku": "K", "access_token": "abcd`, `invalid input syntax: "{"sku": "K", "access_token": "***`},
		{`near '{"name": "张三", "sk`, `near '{"name": "张*", "sk`},
		// Other notations.
		{`{'real_name': u"O'Brien", 'dob': datetime.date(1990, 3, 7), 'n': 1}`, `{'real_name': u"O******", 'dob': ***, 'n': 1}`},
		{`"passwd"=>"abc", "sku"=>"K"`, `"passwd"=>"***", "sku"=>"K"`},
		{`<Req><CustNm>张三</CustNm><ns:pwd a="1"><![CDATA[a<b]]></ns:pwd><Amt>5</Amt></Req>`, `<Req><CustNm>张*</CustNm><ns:pwd a="1"><![CDATA[***]]></ns:pwd><Amt>5</Amt></Req>`},

		{`{"password":null,"pin":"","has_phone":true,"mobile":312,"pass":17,"email_count":4,"name":"台灯"}`, ""},
	})
	got, _ := Policy{}.Classify(Column{Name: "customer_info", Class: warehouse.Other}).Value(`{"name":"张三"}`)
	if got != `{"name":"张*"}` {
		t.Errorf("a customer's name is %s", got)
	}
}

func TestKeysInURLsAndText(t *testing.T) {
	checkTexts(t, [][2]string{
		{"https://x.test/a?user=7&pwd=a%26b,c&page=2", "https://x.test/a?user=7&pwd=***&page=2"},
		{"/a?to=li.wei%40example.com&q=a%20b", "/a?to=l*****@example.com&q=a%20b"},
		{"/a?next=%2Fb%3Ftoken%3Dabc%26n%3D1", "/a?next=/b?token=***&n=1"},
		{"/a?%E5%A7%93%E5%90%8D=%E5%BC%A0%E4%B8%89", "/a?姓名=张*"},
		{"/a?u=%252B8613800138000", "/a?u=+861******8000"},
		{"/a?user[password]=abc&b=1", "/a?user[password]=***&b=1"},
		{"host=db password=abc dbname=dw", "host=db password=*** dbname=dw"},
		{"Server=db;Pwd={a;b};Database=dw", "Server=db;Pwd={***};Database=dw"},
		{"DB_PASS='it''s a b' ok", "DB_PASS='***' ok"},
		{"User(realName=Ann Lee, sku=K-204)", "User(realName=A******, sku=K-204)"},
		{"addr=12 Main St, Leeds sku=K", "addr=12 M************* sku=K"},
		{"已核实，客户姓名：张三，住址:幸福路1号，金额：500", "已核实，客户姓名：张*，住址:幸****，金额：500"},
		{"user: ann\npassword: hunter\nport: 5", "user: ann\npassword: ***\nport: 5"},
		{"wrong password: hunter2 was tried", "wrong password: *** was tried"},
		{"customer name: Ann Lee", "customer name: A******"},
		{"Key (real_name)=(王小明) already exists", "Key (real_name)=(王**) already exists"},
		{"Cookie: a=1; sid=abc\nAccept: text", "Cookie: ***\nAccept: text"},
		{"curl -H 'X-Api-Key: abcdefg' -u etl:abc x.test", "curl -H 'X-Api-Key: ***' -u etl:*** x.test"},
		{"初始密码是abc123，新密码为：a1b2", "初始密码是***，新密码为：***"},
		{"AccountKey=abcd1234==;Suffix=x", "AccountKey=***;Suffix=x"},
		// What errors and logs say about such things stays readable.
		{"Access denied for user 'etl'@'10.0.0.1' (using password: YES)", ""},
		{"failed to connect to `user=etl database=dw`: read password: EOF", ""},
		{"invalid token: expired", ""},
		{"email: connection refused", ""},
		{"on a.phone = b.phone and a.real_name = b.real_name", ""},
		{"select real_name::int, phone::text", ""},
		{"addr=10.0.0.1:5432 pass=17 at 12:30:00, 50% done", ""},
		{"密码错误：请重试", ""},
		{"dim_address: 1200 rows loaded", ""},
		{"ods.contacts: permission denied", ""},
		{"Done. PASS=1234 WARN=0", ""},
	})
}

func TestCredentialsByShape(t *testing.T) {
	// The tokens are put together here so that secret scanners do not report this file.
	tail := strings.Repeat("aB3d", 9)
	checkTexts(t, [][2]string{
		{"tried postgres://etl:DemoPass77@db/dw twice", "tried postgres://etl:***@db/dw twice"},
		{"redis://:p@ss/w#rd@cache.example.com:6379/0", "redis://:***@cache.example.com:6379/0"},
		{"https://" + tail + "@git.test/a", "https://***@git.test/a"},
		{"etl:abc@tcp(db:3306)/dw", "etl:***@tcp(db:3306)/dw"},
		{"jdbc:oracle:thin:etl/abc@db:1521/dw", "jdbc:oracle:thin:etl/***@db:1521/dw"},
		{"sent Bearer demoTokenAbcdef.", "sent Bearer ***."},
		{"basic ZXRsOmFiYw== failed", "basic *** failed"},
		{"Authorization: Token abc", "Authorization: ***"},
		{"create user a identified by 'abc'", "create user a identified by '***'"},
		{"mysql --password abc --host db", "mysql --password *** --host db"},
		{"a eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln b", "a *** b"},
		{"AKIA" + "ABCDEFGH12345678,LTAI" + tail[:20] + ",AKID" + tail[:32], "***,***,***"},
		{"密钥是ghp_" + tail + `\nxoxb-` + tail + " sk-" + tail, `密钥是***\n*** ***`},
		{"a -----BEGIN RSA PRIVATE" + " KEY-----\nMIIE\nabc\n-----END RSA PRIVATE KEY----- b", "a -----BEGIN RSA PRIVATE" + " KEY-----***-----END RSA PRIVATE KEY----- b"},
		{"-----BEGIN PRIVATE" + " KEY-----\nMIIE", "-----BEGIN PRIVATE" + " KEY-----***"},
		{"$2b$12$" + tail + "./ $argon2id$v=19$m=64,t=3,p=4$" + tail + " *" + strings.Repeat("A1", 20), "*** *** ***"},
		{"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=693a91f6-7aaa-4bc4-97a0", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=***"},
		{"https://hooks.slack.com/" + "services/T01/B02/" + tail, "https://hooks.slack.com/services/***"},
		{"https://open.feishu.cn/open-apis/bot/v2/hook/" + tail, "https://open.feishu.cn/open-apis/bot/v2/hook/***"},

		{"the bearer certificate, basic information, Bearer token missing", ""},
		{"http://db:8080/a?b=c@d postgres://etl@db/dw ?key=colour", ""},
		{"ASIAPACIFIC ASIA-PACIFIC-SALES-2027 sk-2027-0001-0002-0003-0004 task-" + tail + " $5$ $1", ""},
		{"d41d8cd98f00b204e9800998ecf8427e", ""},
	})
}

func TestValuesAfterALabel(t *testing.T) {
	checkTexts(t, [][2]string{
		// These numbers fail their check digits, as those in bad rows often do.
		{"转账至卡号6217001200020945800失败", "转账至卡号621************5800失败"},
		{"身份证号码为110101199003071234，证件号 E12345678", "身份证号码为110***********1234，证件号 E1*****78"},
		{"身份证110101900307123", "身份证110********7123"},
		{"refund to account 6200112233445566", "refund to account 620*********5566"},
		{"姓名 冯七七 户名【李四】", "姓名 冯** 户名【李*】"},
		{"寄往西湖区梧桐路9号3幢2单元1201室，已签收", "寄往西湖区梧桐路************，已签收"},
		{"您的验证码482913，密码 Zq9abc 请修改", "您的验证码***，密码 *** 请修改"},
		{"the password is Zq9abc, sent Token Zq9abcZq9abc12345", "the password is *** sent Token ***"},

		{"账户1000000元，手机1200台，验证码3次，密码 MD5，线路2号，姓名不符，姓名 金额", ""},
		{"password is required, password authentication failed, Token expired", ""},
	})
}

func TestPasswordsInCommands(t *testing.T) {
	checkTexts(t, [][2]string{
		{"mysql -uetl -pZq9abc -h db", "mysql -uetl -p*** -h db"},
		{"+ mysqldump -u etl -p'a b' dw", "+ mysqldump -u etl -p'***' dw"},
		{"sshpass -p Zq9abc ssh -p 22 h", "sshpass -p *** ssh -p 22 h"},
		{"redis-cli -h c -a Zq9abc ping", "redis-cli -h c -a *** ping"},
		{"sqlplus -S etl/Zq9abc@orcl", "sqlplus -S etl/***@orcl"},

		{"mysql -p dw; psql -p5432; mkdir -p out; ls -a out", ""},
	})
}

func TestKeysThatNeedTheirNeighbours(t *testing.T) {
	checkTexts(t, [][2]string{
		{`{"name":"冯七七","gender":"F"}`, `{"name":"冯**","gender":"F"}`},
		{`{"applicant":{"basic":{"name":"冯七七"},"loan":{"name":"随心贷"}}}`, `{"applicant":{"basic":{"name":"冯**"},"loan":{"name":"随心贷"}}}`},
		{`{"customer":"冯七七","user":"U-17"}`, `{"customer":"冯**","user":"U-17"}`},
		{`{"fieldName":"realName","fieldValue":"冯七七"}`, `{"fieldName":"realName","fieldValue":"冯**"}`},
		{`{"column":"cust_nm","old":"冯七七","new":"冯八八"}`, `{"column":"cust_nm","old":"冯**","new":"冯**"}`},
		{`[{"k":"pwd","v":"abc"},{"k":"sku","v":"K"}]`, `[{"k":"pwd","v":"***"},{"k":"sku","v":"K"}]`},
		{`<borrower><name>冯七七</name><loan><name>随心贷</name></loan></borrower>`, `<borrower><name>冯**</name><loan><name>随心贷</name></loan></borrower>`},
		{`{"sk":"Zq9abcZq9abcZq9abc","auth":"oauth"}`, `{"sk":"***","auth":"oauth"}`},

		{`{"code":"pass","value":95} auth: no such user or group`, ""},
		{`{"name":"白条","rate":1} <product><name>白条</name></product>`, ""},
	})
}

func TestAValueCanDecideWhereItsColumnDoesNot(t *testing.T) {
	for _, c := range [][3]string{
		{"客户", "李大海", "李**"},
		{"收款方", "M-1007", "M-1007"},
		{"c01", "13912345678.55", "13912345678.55"},
		{"c01", "13912345678.00", "139****5678.00"},
	} {
		if got, _ := (Policy{}).Classify(Column{Name: c[0]}).Value(c[1]); got != c[2] {
			t.Errorf("%s in %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestTheEndsThatStayHoldNoName(t *testing.T) {
	for _, c := range [][3]string{
		{"real_name", "冯七七 13912345678", "冯**************"},
		{"guarantor", "张三,李四,王五", "张*******"},
		{"payee", "Ann Lee-Smithson", "A***************"},
		{"phone", "冯七七 13912345678", "冯**********5678"},
		{"phone", "13912345678 冯七七", "139************"},
		{"address", "杭州市西湖区梧桐路9号1201室", "杭州市西************"},
	} {
		if got, _ := (Policy{}).Classify(Column{Name: c[0]}).Value(c[1]); got != c[2] {
			t.Errorf("%s in %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestSluicesOwnWordsAreNotTakenForValues(t *testing.T) {
	for _, text := range []string{
		"table 客户地址: files mask 地址 (by its name)",
		"table ods.借款人: ERROR: permission denied",
		"table user_phone: 3 rules cannot be checked",
		"login failed: user_name=[secret] password=[secret]",
		`{"real_name": "[secret]", "token": "[secret]"}`,
	} {
		if got := Text(text); got != text {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}
