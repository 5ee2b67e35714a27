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
	checkMasked(t, true, `smtp_user ftp_login login login_id users.logname card identity zfb nid_no pri_key mer_key passkey safe_answer urgent_name
		urgent_man address_desc card_last_four customers.add1 c1:身份证ID c1:借款者 c1:直系亲属 c1:客服名称 c1:私钥内容 c1:目标号码 c1:房屋位置`)
	checkMasked(t, false, `last_login login_count rate_card create_user c1:创建者 card_type email_content urgent_flag orders.add`)
}

func TestCredentialsWithAGeneralName(t *testing.T) {
	checkMasked(t, true, `access_hash accesshash session_hash activation_hash transaction_key payment_gateway_details.transaction_key iv_key
		encrypted_data_key slack_webhook_url webhook_url dingtalk_webhook salt_history1 admin_password_reset.hash password_resets.code
		oauth2_authorization.user_code_value oauth2_authorization.device_code_value service_domain.transfer_code`)
	checkMasked(t, false, `row_hash md5_hash commit_hash files.hash fct_sales.transaction_key transactions.transaction_key product_key data_key
		webhook_url_status webhook_count users.user_code payments.transfer_code`)
}

func TestTaxAndLicenceNumbers(t *testing.T) {
	checkMasked(t, true, `company_vat buyer_company_vat customer_vat branches.tax_code customers.tax_code tax_register_no rfc rfc_personal nss
		ine_number cnpj subscriber_ss patient_data.ss identify_no myLicense oppositeVehicleLicense vehicleLicenseId driver_license_id
		m_client_identifier.document_key numero_documento`)
	checkMasked(t, false, `vat shipping_vat total_vat company_vat_rate invoice_lines.tax_code license software_license license_id engine_no
		ss documents.document_key`)
}

func TestThePartiesToACallOrMessage(t *testing.T) {
	checkMasked(t, true, `caller callee calleeid original_caller NotificationTo sms_from contact_during_leave`)
	checkMasked(t, false, `caller_count callee_type api_caller valid_to calls_during_leave`)
}

func TestEmployersAndPlatformIdentifiers(t *testing.T) {
	checkMasked(t, true, `工作单位 配偶工作单位 工作单位名称 c1:工作单位 work_unit employer employer_name openid unionid wx_open_id gzhopenid`)
	checkMasked(t, false, `单位 计量单位 工作单位性质 employer_id employer_contribution time_with_employer openid_type unit_name`)
}

func TestLessCommonNamesOfNamesAndAddresses(t *testing.T) {
	checkMasked(t, true, `nombre_completo apellidos domicilio_fiscal UserSignInName pseudonym sdn_name first_deputy streetb2
		students.common_name users.billname c1:user_logon`)
	checkMasked(t, false, `certificates.common_name bills.bill_name logName t_log.logName email_settings email_encoding rate_card_id plan_rate_card_id`)
}

func TestASessionIdentifierIsSecretInsideText(t *testing.T) {
	checkTexts(t, [][2]string{
		{`{"session_id":"s-81f2","userSessionId":"9d1c","sku":"K"}`, `{"session_id":"***","userSessionId":"***","sku":"K"}`},
		{`retry sessionid=81f2ab n=2`, `retry sessionid=*** n=2`},
		{`{"session_id":17,"session_count":"4"}`, ""},
		{`on a.session_id = b.session_id`, ""},
	})
	checkMasked(t, false, `page_views.session_id`)
}

func TestAnUnexplainedNameBesidePersonalDetailsIsAPersons(t *testing.T) {
	checkMasked(t, true, `billing.demographic_name+dob leads.rsm_name+phone loans.name+mobile applications.name+email pharmacists.name`)
	checkMasked(t, false, `loans.loan_name+mobile loans.scheme_name+mobile branches.rsm_name+phone billing.demographic_name+amount
		manufacturers.name pharmacy.name+phone`)
}

func TestAPrefixDoesNotHideAnAttribute(t *testing.T) {
	checkMasked(t, true, `covssn cidob psrfax ptmaidenname ptnextofkin lab_pat_name stu_name dr_name client_ic users.u_pass customers.c_add
		doctors.d_first employees.eis_number key_private name_given`)
	checkMasked(t, false, `allowed_placeholders pt batches.qc_pass customers.biz_no patients.bed_no key_public name_short order_line_id`)
}

func TestMoreWordsForPeopleAndTheirDetails(t *testing.T) {
	checkMasked(t, true, `department_head company_owner contact_signature c1:投保人签章 prescriber permanent_add resi_landmark building_name
		receiver_number father_no health_number npi client_bank_details c1:统一社会信用代码 c1:发票抬头 vehicles.registration_number
		authentication_key code_verifier api.key alamat usuario_nome senha`)
	checkMasked(t, false, `table_owner head signature date_add health_status companies.registration_number settings.key url_key bank_name`)
}
