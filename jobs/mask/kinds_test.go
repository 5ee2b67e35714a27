package mask

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// checkMasked classifies text columns, each written as name, name:comment or table.name+neighbour.
func checkMasked(t *testing.T, want bool, columns string) {
	t.Helper()
	for text := range strings.FieldsSeq(columns) {
		name, comment, _ := strings.Cut(text, ":")
		got := Policy{}.Classify(Column{Name: name, Comment: comment, Class: warehouse.Text})
		if table, names, found := strings.Cut(name, "."); found {
			got = classifyFirst(table, strings.ReplaceAll(names, "+", " "))
		}
		if got.Masked() != want {
			t.Errorf("%s: masked is %v", text, got.Masked())
		}
	}
}

func TestAJobTitleNamesAPerson(t *testing.T) {
	checkMasked(t, true, `c1:承办律师 c1:承办法官 c1:分管副总经理 c1:班主任 c1:评估师 c1:评委名称 c1:客户经理B 主治医生
		attorney loan_officer branch_manager teacher judge_name sign_person_b managerb_name approved_by_name contact_man stockholder_name`)
	checkMasked(t, false, `manager_id officer_code teacher_count is_manager 律师费 经理编号 lawyer_id:承办律师 package_manager c1:官网名称 c1:脚本名称 plan_b`)
}

func TestAVendorsKeyIsSecret(t *testing.T) {
	checkMasked(t, true, `app_config.youdun_key pay_channels.fuyou_key stripe_key alipay_key consumer_key slack_webhook device_tokens
		connection_string confirmation_token`)
	checkMasked(t, false, `orders.dedup_key app_config.param_key+param_value app_config.cache_key settings.setting_key customer_key
		merchants.merchant_type_key idempotency_key webhook_id webhook_event output_tokens merchants.fuyou_public_key`)
}

func TestOtherWordingsOfAnAttribute(t *testing.T) {
	checkMasked(t, true, `e164 from_e164 claims_hotline forward_number to_mails aliases name_as_per_bank customer_name_in_english
		vat_number gstin c1:纳税人国税识别号 customer_document_no account_title`)
	checkMasked(t, false, `product_name_in_english vat_rate vat_amount document_number hotline_calls`)
}

func TestATableOfPeopleExplainsItsUnknownColumns(t *testing.T) {
	checkMasked(t, true, `customer_documents.document_number kyc_docs.doc_no employees.nhsf_no students.parent_name
		students.name_in_characters feedback.name+email`)
	checkMasked(t, false, `ledger_documents.document_number employees.employee_no customers.order_no customers.file_no orders.abc_no
		categories.parent_name customers.product_name customers.company_name stores.name+email`)
}

func TestCountsAndAmountsKeptAsTextStayReadable(t *testing.T) {
	checkMasked(t, false, `CR_CARD_ACC_NUM:贷记卡账户数 BANK_ACC_NUM:笔数 car_num:车辆数量 T_N_REPAY_PRINCIPAL repay_interest SHOULD_RE_ACC:应收账款
		sum_insured CRED_LINE:信用额度 DIC_TBLNAME DIC_ID_COLNAME total_credit_cards`)
	checkMasked(t, true, `BANK_ACC_NUM BANK_ACC_NUM:银行账号 acct_no:笔数 phone_num:备注 card_num:参数 principal_name`)
}

func TestLoginsAndShortForms(t *testing.T) {
	checkMasked(t, true, `smtp_user ftp_login login login_id logname card identity zfb nid_no pri_key mer_key passkey safe_answer urgent_name
		urgent_man address_desc card_last_four customers.add1 c1:身份证ID c1:借款者 c1:直系亲属 c1:客服名称 c1:私钥内容 c1:目标号码 c1:房屋位置`)
	checkMasked(t, false, `last_login login_count rate_card create_user c1:创建者 card_type email_content urgent_flag orders.add`)
}
