package mask

import (
	"slices"
	"strings"
	"unicode"
)

// vocabulary finds a class in a name. Words match one word of it or several in a
// row, so that "idcard" finds id_card and "tel" does not find hotel. Parts are
// distinct enough to match anywhere.
type vocabulary struct {
	class        Kind
	words, parts string
}

var vocabularies = []vocabulary{
	{Hidden,
		"pwd passcode secret token apikey accesskey privatekey cvv cvc mima dob birth birthday birthdate shengri csrq",
		"password passwd chushengriqi 密码 密碼 口令 密钥 生日 出生"},
	{Contact,
		"phone phones mobile mobiles mob mobileno tel telno fax msisdn whatsapp mail sjh sjhm lxdh dhhm lxfs contactno contactnumber " +
			"idcard idcardno idno idnum idnumber identityno identitynumber identitycard nationalid certno certid ssn socialsecurity nric sfz sfzh sfzhm zjh zjhm gmsfhm " +
			"driverlicense driverslicense cardno cardnum cardnumber ccnum ccnumber pan iban bankaccount bankacct bankno yhk yhkh yhzh kahao",
		"telephone cellphone mobilephone phoneno phonenum mobilenum userphone homephone workphone email passport bankcard creditcard debitcard " +
			"shouji dianhua youxiang youjian lianxifangshi shenfenzheng zhengjianhao huzhao yinhangka yinhangzhanghao " +
			"手机 手機 电话 電話 联系方式 邮箱 郵箱 电子邮件 邮件地址 身份证 身份證 身分證 证件号 證件號 护照 護照 驾驶证 社保号 银行卡 銀行卡 信用卡 卡号 卡號 银行账 银行帐"},
	{Identity,
		"realname fullname firstname lastname middlename surname givenname familyname truename customername custname contactname personname " +
			"employeename patientname holdername receivername recipientname buyername consignee xm khxm lxr address addr street zhuzhi jtzz",
		"xingming lianxiren shouhuoren dizhi 姓名 联系人 聯繫人 收货人 收件人 持卡人 地址 住址"},
}

// A name that ends in one of these describes the personal datum and is not it:
// email_verified, phone_type, 手机品牌.
const (
	aboutWords = "type kind status state flag verified valid confirmed enabled optin consent count cnt total length len at time updated " +
		"model brand os version carrier operator provider domain country province city sent opened opens clicks rate subject template campaign " +
		"amount amt fee price limit leixing pinpai xinghao"
	aboutEndings = "类型 状态 标志 标识 品牌 型号 数量 次数 时间 归属地 运营商 金额 额度"
	// Words before "address" that make it a machine's.
	machineWords = "ip ipv mac url web host server remote contract"

	referenceWords = "order ord trade transaction txn trans invoice serial sn sku barcode ean isbn tracking waybill shipment batch payment refund receipt " +
		"ddh ddbh lsh dingdan dingdanhao liushui liushuihao danhao amount amt price total sum balance revenue cents bytes count cnt qty quantity"
	numberWords      = "id no num nbr number code key ref hao bianhao"
	referenceEndings = "单号 單號 订单编号 订单id 流水号 交易号 发票号 批次号 序列号 条码 金额 余额 数量"
)

func classify(c Column) Kind {
	words := splitName(c.Name)
	if len(words) == 0 {
		return Ordinary
	}
	joined, last := strings.Join(words, ""), words[len(words)-1]
	about := hasWord(aboutWords, last) || endsInAny(joined, aboutEndings) ||
		len(words) > 1 && hasWord("is has", words[0]) || strings.HasPrefix(joined, "是否")
	for _, v := range vocabularies {
		if !about && v.matches(words, joined) && !v.excuses(words) {
			return v.class
		}
	}
	if len(words) > 1 && hasWord(numberWords, last) {
		last = words[len(words)-2]
	}
	if hasWord(referenceWords, last) || endsInAny(joined, referenceEndings) || joined == "id" && c.Class.IsNumber() ||
		hasWord("orderid orderno ordernum ordernumber tradeno", joined) {
		return Reference
	}
	return Ordinary
}

func (v vocabulary) matches(words []string, joined string) bool {
	for i := range words {
		for j := i + 1; j <= min(i+3, len(words)); j++ {
			if hasWord(v.words, strings.Join(words[i:j], "")) {
				return true
			}
		}
	}
	return slices.ContainsFunc(strings.Fields(v.parts), func(part string) bool { return strings.Contains(joined, part) })
}

// excuses reports a key to an address, or the address of a machine.
func (v vocabulary) excuses(words []string) bool {
	return v.class == Identity && (words[len(words)-1] == "id" || hasWord(machineWords, words[0]))
}

func hasWord(list, word string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

func endsInAny(name, endings string) bool {
	return slices.ContainsFunc(strings.Fields(endings), func(end string) bool { return strings.HasSuffix(name, end) })
}

// splitName returns the words of user_phone2, userPhone or 用户phone in lower case, without digits.
func splitName(name string) []string {
	var spaced strings.Builder
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
			continue
		}
		if i > 0 && startsWord(runes[i-1], r, runes[min(i+1, len(runes)-1)]) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(spaced.String())
}

func startsWord(before, r, after rune) bool {
	return unicode.IsUpper(r) && (unicode.IsLower(before) || unicode.IsLower(after)) ||
		unicode.Is(unicode.Han, before) != unicode.Is(unicode.Han, r)
}
