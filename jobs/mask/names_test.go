package mask

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestNamesGiveTheKind(t *testing.T) {
	for want, names := range map[Kind]string{
		Identity: `借款人 担保人 共同借款人 户名 客户名称 收款户名 开户名 法人代表 配偶姓名 紧急联系人2 抵押人名称 户籍地 居住地 客戶名稱 擔保人 戶名 通訊地址
			khmc czkhxm nam_cust_mid pye_nm KHXM jkrxm dbrmc skrhm jtdz txdz cust_nm CUSTNAME CustNm cust_full_name acct_nm payee_name BorrowerName co_borrower guarantor
			name_of_borrower beneficiary cardholder name_on_card spouse_nm legal_rep fname last_nm jiekuanren kehu_mingcheng addr_line1 home_addr billingaddress`,
		Contact: `收款账号 还款账户 银行帐号 证件号码 证件编号 联系号码 收款帳號 手機號碼 车牌号 微信号 纳税人识别号 acct_no dwlxrdh oppsacno pye_acct_nb email_id ACCTNO acct_nbr ac_no payer_acct
			bank_account_number card_nbr cert_no cert_id id_num idnbr tax_id national_id drivers_license_no skzh khsfzh jkrzjhm dbrdh khsjh
			社会保障号码 ss_num taxpayer_sn tax_registry_no kaihuzhanghao member_aliww im_yahoo buyer_logon_id
			mbl_no cust_tel cellphone phone_enc mobile_md5 emails phone_numbers contact_no alipay_account 手机号_加密 ｐｈｏｎｅ`,
		Hidden: `pass prev_pass user_pass db_pass credential credentials pin_code pin PINBlock passwd loginpwd pay_password secret_key AccessKeySecret
			api_key refresh_token otp sms_code security_answer member_answer secret_q_ans cvv2 salt birth_dt date_of_birth dob csrq 交易密码 验证码 密鑰 出生年月`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := (Policy{}).Classify(Column{Name: name}); got.Kind != want || got.Reason != ByName {
				t.Errorf("%s is %+v, want the kind %d", name, got, want)
			}
		}
	}
}

// None of these is in the vocabulary as it is written.
//
//nolint:misspell // The misspellings are the test.
func TestUnlistedSpellingsAreRead(t *testing.T) {
	for want, names := range map[Kind]string{
		Identity: `brrwr_nm grntr_nm bnfcry_nm addres1 adderss actorName inspector_name pharmacist_name mortgagee_name headman_name zhuguanren
			yxcustname cbrxm slrmc tjr_name`,
		Contact: `psprt_no eamil moblie_no telephoen sparetel umailbox xyidno cbrdh`,
		Hidden:  `psswrd app_sectet passwrod ebirth pushtoken secure_key md5_key`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := (Policy{}).Classify(Column{Name: name}); got.Kind != want {
				t.Errorf("%s is %+v, want the kind %d", name, got, want)
			}
		}
	}
	const readable = `server_name folder_name supplier_name parameter_name fee_name list_name plant_name hotel motel placeholder
		children human module model secrecy dress 转账号 商户转账号 tablename typename sort_key order_line_id`
	for name := range strings.FieldsSeq(readable) {
		if got := (Policy{}).Classify(Column{Name: name}); got.Masked() {
			t.Errorf("%s is masked: %+v", name, got)
		}
	}
}

func TestMeasuresAndDescriptionsStayReadable(t *testing.T) {
	const names = `mobile_visits phone_calls email_bounces 手机销量 pass_rate pass_count is_pass audit_pass first_pass_yield boarding_pass
		num_phones number_of_emails has_email email_opt_in phone_verified_at token_count input_tokens password_updated_at
		customer_id cust_no borrower_id borrower_age guarantor_count 借款人数 借款人编号 担保人类型 客户等级 创建人 是否本人 产品名称 银行名称
		开户行名称 账户余额 账户状态 证件类型 手机号归属地 邮箱验证状态 密码错误次数 ip地址 图片地址 回调地址 server_addr mac_address
		account_balance acct_type gl_account_no bank_name file_name hostname customer_segment_name name_zh xmmc cjsj khh microphone
		compass passenger_count spin shipping_fee company hotel_name cert_type card_bin loan_no contract_no`
	for name := range strings.FieldsSeq(names) {
		if got := (Policy{}).Classify(Column{Name: name}); got.Masked() {
			t.Errorf("%s is masked: %+v", name, got)
		}
	}
}

func TestCommentsNameTheirColumns(t *testing.T) {
	for comment, want := range map[string]Kind{
		"家庭住址":     Identity,
		"借款人（自然人）": Identity,
		"紧急联系人1姓名": Identity,
		"存放客户的手机号码，用于发送还款提醒": Contact,
		"备用字段1，现存放配偶身份证号":    Contact,
		"开户证件号码":                                      Contact,
		"借款人手机号加密后保存":                                 Contact,
		"销售员（可以多个）":                                   Identity,
		"现居住地址":                                       Identity,
		"户籍地址":                                        Identity,
		"姓名/名称":                                       Identity,
		"身份证件号码":                                      Contact,
		"身份证号或统一社会信用代码":                               Contact,
		"中转账号":                                        Contact,
		"公司网址":                                        Ordinary,
		"商户名":                                         Ordinary,
		"凭证号":                                         Ordinary,
		"收款账号(加密存储)":                                  Contact,
		"登录密码 MD5":                                    Hidden,
		"The customer's home address.":                Identity,
		"Name of the borrower as printed on the card": Identity,
		"Phone number used for repayment reminders":   Contact,
		"Last four digits of the SSN":                 Contact,
		"Date of birth (YYYYMMDD)":                    Hidden,

		"产品代码":                                  Ordinary,
		"渠道：1-手机 2-邮箱":                          Ordinary,
		"1身份证 2护照":                              Ordinary,
		"通知方式（短信、电话、邮箱）":                        Ordinary,
		"是否已验证手机号":                              Ordinary,
		"通过手机下单的用户占比":                           Ordinary,
		"接口地址":                                  Ordinary,
		"Number of phone calls":                 Ordinary,
		"Foreign key to the address":            Ordinary,
		"Whether the customer gave an email":    Ordinary,
		"How we reach them: 1 = phone, 2 = fax": Ordinary,
		"Name of the product":                   Ordinary,
	} {
		got := Policy{}.Classify(Column{Name: "c01", Class: warehouse.Text, Comment: comment})
		if got.Kind != want || got.Masked() && got.Reason != ByComment {
			t.Errorf("%q gives %+v, want the kind %d", comment, got, want)
		}
	}
}

func TestTypesAndValuesCount(t *testing.T) {
	for _, c := range []struct {
		column Column
		value  any
		want   string
	}{
		{Column{Name: "phone", Class: warehouse.Integer}, "4155552671", "41******71"},
		{Column{Name: "mobile", Class: warehouse.Float}, 13800138000.0, "138****8000"},
		{Column{Name: "mobile", Class: warehouse.Integer}, "312", "312"},
		{Column{Name: "mobile_xyz", Class: warehouse.Integer}, "1234567", "1234567"},
		{Column{Name: "mobile_xyz", Class: warehouse.Integer}, "13800138000", "138****8000"},
		{Column{Name: "mobile_xyz", Class: warehouse.Text}, "5552671", "5*****1"},
		{Column{Name: "acct_no", Class: warehouse.Decimal}, "6217001200020945800", "621************5800"},
		{Column{Name: "email", Class: warehouse.Integer}, "1", "1"},
		{Column{Name: "pass", Class: warehouse.Integer}, "17", "17"},
		{Column{Name: "session_key", Class: warehouse.Integer}, "1007", "1007"},
		{Column{Name: "contact", Class: warehouse.Integer}, "4155552671", "41******71"},
		{Column{Name: "contact", Class: warehouse.Integer}, "312", "312"},
		{Column{Name: "contact"}, "13800138000", "138****8000"},
		{Column{Name: "user_name"}, "li.wei@example.com", "l*****@example.com"},
		{Column{Name: "pin", Class: warehouse.Integer}, "1234", "***"},
		{Column{Name: "借款人", Class: warehouse.Integer}, "1007", "1007"},
		{Column{Name: "password_changed", Class: warehouse.Date}, "2027-01-02", "2027-01-02"},
		{Column{Name: "birthday", Class: warehouse.Date}, "1990-03-07", "***"},
		{Column{Name: "borrower_id", Class: warehouse.Text, Comment: "借款人"}, "B-17", "B-17"},
		{Column{Name: "usename", Class: warehouse.Text, Comment: "使用人"}, "王小明", "王**"},
		{Column{Name: "sj_name", Class: warehouse.Text, Comment: "上级主管"}, "王小明", "王**"},
		{Column{Name: "card_id", Class: warehouse.Text, Comment: "身份证号"}, "E1234567", "E1****67"},
		{Column{Name: "address", Class: warehouse.Text, Comment: "服务器地址"}, "db1:5432", "db1:5432"},
		{Column{Name: "token", Class: warehouse.Text, Comment: "会话的唯一标识"}, "abcdef", "***"},
		{Column{Name: "pass", Class: warehouse.Text, Comment: "是否通过"}, "Y", "Y"},
		{Column{Name: "account", Class: warehouse.Text, Comment: "支付密码"}, "hunter2hunter2", "***"},
	} {
		if got, _ := (Policy{}).Classify(c.column).Value(c.value); got != c.want {
			t.Errorf("%v in %+v is %q, want %q", c.value, c.column, got, c.want)
		}
	}
}

func TestALendersOwnWords(t *testing.T) {
	const personal = `还款卡 收款卡 绑定卡 短信码 zhhm dfhm dfmc clt_nm loanee cntpty_nm crd_no idt_no ph_no live_place bth_dt
		紧急联系人一 第一联系人称呼 联系人姓名快照 客户姓名冗余字段 收件地址快照 持卡人姓名-脱敏前 单位电话分机 催收电话 银行卡`
	const other = `电话时长 电话催收 电话销售 手机银行 邮件营销 信用卡逾期 信用卡产品 credit_card_product mobile_banking
		phone_collection gl_acct_no 还款卡类型`
	for words, want := range map[string]bool{personal: true, other: false} {
		for text := range strings.FieldsSeq(words) {
			for _, c := range []Column{{Name: text}, {Name: "c01", Comment: text}} {
				if got := (Policy{}).Classify(c).Masked(); got != want {
					t.Errorf("%+v: masked is %v", c, got)
				}
			}
		}
	}
}
