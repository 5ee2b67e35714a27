package mask

import "strings"

// meaning is what a word contributes to a column's name. A word can have several.
type meaning uint32

const (
	// Attributes that are personal or secret wherever they stand.
	phone    meaning = 1 << iota
	mail             // also handles in chat apps
	document         // identity documents, bank cards and bank accounts
	personName
	address
	birth
	secret

	// Attributes that need another word beside them.
	nameWord    // personal after a role: cust_nm
	account     // personal unless it is a ledger's or a bare number
	numbered    // personal before a number word: cert_no
	weakSecret  // secret alone or after an owner: pass, db_pass, but not audit_pass
	weakContact // personal after a role: khdh
	weakAddress // personal after a role: khdz

	// Whose attribute it is.
	person    // a role that, alone, names a column of people's names: payee
	role      // a role that, alone, is as often a key or a code: customer
	action    // stands for the one who does it, before a name: apply_name
	payment   // makes an account a bank account
	system    // has a password
	machine   // has an address that is no street address
	ledger    // has an account that is nobody's
	editor    // the user who last wrote a row, which is needed to trace a fault
	numbering // no, 号码

	filler    // says nothing of what the column holds: primary, encrypted
	about     // describes or measures an attribute, and is not the attribute: type, count
	key       // id, 编号
	calendar  // date, 时间
	question  // opens the name of a flag or a count: is, number of, 是否
	reference // order numbers and amounts
	embedded  // distinct enough to be found inside an unknown word
)

// vocabulary lists the words of each meaning: English, abbreviations, pinyin, pinyin initials
// and simplified Chinese. A name is read as a sequence of these, so only parts are listed:
// jkr, borrower and 借款人 each combine with every attribute. A word may be written as
// several in a name, as idcard is in id_card.
var vocabulary = []struct {
	meaning meaning
	words   string
}{
	{phone | embedded, `phone telephone mobile msisdn whatsapp shouji dianhua lianxifangshi sjhm lxdh`},
	{phone, `phones mobiles tel tele telno telphone cellphone cellular landline mob mbl mobl mobil phn telex fax facsimile handphone moblie moible mobie phoneno
		sjh dhhm lxfs yddh gddh jtdh bgdh dwdh lxsj chuanzhen contactinfo contactway contactdetails
		手机 电话 座机 固话 传真 联系方式 联络方式 通讯方式 主叫 被叫`},
	{mail | embedded, `email youxiang wechat weixin`},
	{mail, `emails emailid mailid mail mailbox eml youjian dzyx dzyj qq wxh wxid wechatid weixinid skype skypeid telegram msn icq bcc cclist emial
		taobao wangwang alipayid upi upiid
		邮箱 邮件 电邮 信箱 微信号`},
	{document | embedded, `idcard passport bankcard creditcard debitcard shenfenzheng zhengjianhao huzhao yinhangka sfzh zjhm idnum
		acctno acno cardno certno`},
	{document, `idno idnbr idnumber idcode idcert identitycard identitycode nationalid citizenid personalid residentid governmentid govtid
		passportid certid certcode taxid taxpayerid tin itin ssn sin nino nric hkid aadhaar aadhar cpf socialsecurity socialinsurance
		nationalidentification personalidentification taxidentification taxpayeridentification iddoc iddocument identitydocument
		driverlicense driverslicense drivinglicense driverlicence drivinglicence licenseplate numberplate pan iban bban
		cnic ktp nik npwp bvn curp dni nif pesel voterid voteid sbkh alipaycode
		sfz zjh zjbh gmsfhm hzhm yhk yhkh yhzh kahao cph cphm nsrsbh
		身份证 身分证 身份号 证件号 证件编号 证件编码 证号 护照 驾驶证 驾照 身份号码 身份编号 军官证 通行证 居住证 社保号 社保卡 医保卡 社会保障号 税号 纳税人识别号 纳税识别号
		银行卡 信用卡 借记卡 储蓄卡 工资卡 卡号 车牌 统一编号`},
	{personName | embedded, `realname fullname firstname lastname surname nickname username xingming renmingcheng`},
	{personName, `middlename givenname familyname truename maidenname forename legalname preferredname fname lname mname uname nick
		firstnm lastnm middlenm fullnm realnm givennames loginname screenname nameoncard embossname embossedname byname weixinname wechatname huming nicheng zsxm yhm
		姓名 中间名 姓氏 户名 昵称 微信名 曾用名 真名`},
	{address | embedded, `address addr dizhi zhuzhi`},
	{address, `addresses addres adress adresse adr lineone linetwo linethree addrs street residence domicile houseno housenumber zzdz jtzz jtdz txdz lxdz hjdz jzdz xxdz shdz czdz
		地址 住址 住所 居住地 户籍地 户籍所在地 户口所在地 现居地 门牌 坐落`},
	{birth | embedded, `birthday birthdate shengri chusheng`},
	{birth, `birth brith brithday dob bday brth brthdy born dateofbirth csrq csny 生日 出生`},
	{secret | embedded, `password passwd passphrase pwd`},
	{secret, `passwords passcode upass upw passowrd pasword passord secert sercet pswd psw pword secret secrets credential credentials creds apikey accesskey accesskeyid secretid privatekey privkey
		appkey authkey signkey signingkey sessionkey encryptionkey aeskey masterkey developerkey licensekey sesskey mapkey mchkey paykey
		pin pinblock cvv cvc cvn otp totp jwt seedphrase authorization cookie cookies jsessionid phpsessid
		smscode authcode verifycode verificationcode authorizationcode securitycode accesscode resetcode recoverycode recoverycodes backupcodes activationcode
		keyhash loginhash resethash authhash resetkey activationkey securitykey serverkey hmackey signaturekey
		securityanswer secretanswer trackdata mima dlmm jymm zfmm yzm miyao
		助记词 密码 口令 密钥 秘钥 钥匙 私钥 令牌 验证码 安全码 密保答案 盐值 磁道`},
	{secret | weakSecret, `token salt psalt`},
	{weakSecret, `pass pw mm cred`},
	{weakContact, `dh sj yx zh zj cell card ph 微信`},
	{weakAddress, `dz zz hm`},

	{nameWord, `name names nm nme nam mc xm mingcheng mingzi 名称 名字 名 全称 简称`},
	{account | embedded, `acct`},
	{account, `account acc accnt acnt zhanghao zhanghu 账号 账户`},
	{numbered, `id identity ident bank ic cer cert crdt card cc license licence lic lice plate tax taxpayer contact ac act cell home policyholder
		emergency office other to from caller callee calling called cellular nic social national insurance pension voter visa permit wallet
		car vehicle dl zj zhengjian 证件 联系 卡 公积金 社保`},
	{numbering, `no nos num nbr nr nb number numbers hao haoma hm 号 号码`},

	{person, `borrower coborrower guarantor cosigner coapplicant applicant debtor obligor mortgagor pledgor payee payer payor remitter drawee
		beneficiary holder cardholder accountholder policyholder insured nominee spouse guardian nextofkin witness plaintiff defendant
		cardowner ccowner accountowner father mother salesman salesperson pyr pye replyto payto deliverto soldto attn attention careof linker linkman trustee heir
		consignee addressee sender signer signatory recipient receiver contact contacts person legalrep legalrepresentative corprepr
		jkr gtjkr dbr bzr dyr czr skr fkr hkr ckr lxr shr sjr jjr sqr tbr bbr bbxr syr fzr jbr frdb fddbr
		toubaoren beibaoren beibaoxianren shouyiren diyaren daikuanren huankuanren chujieren jingbanren dailiren
		jiekuanren danbaoren baozhengren shoukuanren fukuanren lianxiren shouhuoren shoujianren shenqingren chikaren fuzeren faren peiou
		人 员 人员 店长 法人代表 配偶 户主 车主 业主 房东 原告 被告 监护 父亲 母亲 客户经理 业务员 催收员 信贷员`},
	{role, `customer cust cst cus client clnt cif user usr member mbr buyer purchaser seller owner lender creditor investor shareholder lessee
		employee emp empl staff worker manager mgr officer agent operator admin supervisor leader teller collector
		author reviewer approver auditor creator referrer referee inviter candidate patient doctor student teacher
		driver passenger guest visitor subscriber donor wife husband mate child dependent relative kin nok parents son daughter brother sister colleague friend emergency
		emerg cosign consumer shopper renter landlord proprietor founder director chairman principal representative rep assistant
		modifier updater createdby updatedby modifiedby personnel referer physician executor hr sponsor resident
		proposer claimant depositor transferor transferee assignor surety endorser drawer attendee participant volunteer
		promoter invitee introducer recommender recruiter interviewer trainer advisor adviser consultant counselor clerk cashier
		courier nurse lawyer attorney notary appraiser assessor underwriter checker maker submitter requester reporter assignee
		family individual indv party counterparty cpty man people rcvr rcv benef bene guar borr brwr
		ship shipto billto shipping billing kh yh yg hy fr po kehu yonghu yuangong huiyuan
		客户 用户 会员 员工 职工 买家 卖家 买方 卖方 患者 学生 学员 教师 老师 医生 司机 乘客 旅客 住户 访客 租客 顾客 储户 农户 亲属 家属 家长 子女 股东 经理 主管 管理员 柜员 者
		对方 对手 对手方 收款方 付款方 借款方 担保方 甲方 乙方 本人 个人`},
	{action, `to from delivery created updated modified borrow invite apply create update audit approve handle recommend lead operate urge`},
	{payment, `bank pay payment repay repayment receipt receive recv collection settle settlement refund deposit debit payout withdraw
		salary alipay paypal loan remit sk fk hk df jk dk js shoukuan fukuan huankuan yinhang 银行 收款 付款 还款 放款 扣款 打款 退款 结算 支付宝`},
	{system, `login db database smtp ftp sftp ssh mysql redis proxy root app api auth access refresh session wifi trade old new prev previous temp tmp my dl jy zf`},
	{machine, `ip ipv mac url uri link web website host server remote local peer proxy listen bind node gateway api service callback notify
		redirect contract memory base executor broker registry image img pic picture photo avatar icon logo file video download upload annex attachment qrcode page html path
		网络 测试 返回 素材 二维码 链接 网站 网页 页面 图片 图标 头像 照片 文件 附件 视频 音频 下载 接口 请求 回调 通知 跳转 访问 路由 服务 服务器 主机 网关 执行器 资源 存储 菜单 合约 物理`},
	{ledger, `gl ledger chart coa expense income revenue liability asset sales cogs inventory receivable payable receivables discount adjustment purchase official service 科目 总账 公众`},
	{editor, `创建人 创建者 更新人 更新者 修改人 修改者 操作人 操作者 操作人员 操作员 录入人 删除人 编辑人 维护人`},

	{filler, `primary secondary main alt alternate other backup old new prev previous current cur orig original raw clean std normalized formatted
		home work office business personal private mid middle full short shrt display legal real en eng english cn chn chinese zh py pinyin local
		enc encrypt encrypted cipher ciphertext hash hashed digest md sha sm aes mask masked plain plaintext value val str string txt text
		list line lines detail details info data json digits last first four prefix suffix part copy the a an s stores contains holds
		的 后 保存 存储 存放 必填 加密 密文 明文 脱敏 掩码 哈希 摘要 值 信息 列表 集合 详情 详细 全 中文 英文 拼音 后四位 前缀 真实`},
	{about, `type typ tp kind category class level grade tier status stat sts state flag flg yn ind indicator mode method way source channel format
		verified verify valid validated validity confirmed enabled allowed required visible bound changed updated modified created set used
		optin optout consent subscribed unsubscribed sent opened open click clicked bounce bounced delivered failed error result reason
		count cnt total sum avg qty quantity length len size rate ratio pct percent share score strength rank weight duration age gender sex
		amount amt balance bal fee cost price limit revenue sales usage volume traffic gmv uv pv dau mau retry
		model brand os version platform device browser app carrier provider vendor issuer network bin domain country province city region area
		district county zip zipcode postcode postal subject template campaign promotion content body message title label tag note remark comment desc
		description policy rule config setting preference format blacklist whitelist hit match matching overdue validate check mark risk issued property expiry expire expired expiration ttl timeout authority relation relationship
		port host server bank branch currency group segment role
		leixing zhuangtai pinpai xinghao lx zt bz sl je ye
		类型 类别 种类 分类 等级 级别 状态 标志 标记 方式 来源 渠道 格式 结果 原因 品牌 型号 版本 系统 归属地 运营商 省 省份 市 城市 区 区域 地区 国家
		邮编 量 数 率 额 费 价 比 度 占比 比例 金额 余额 额度 次数 数量 总数 销量 评分 积分 长度 强度 年龄 性别 关系 有效期 期限 机关 标题 主题 内容 模板
		备注 说明 描述 规则 开关 认证 验证 校验 权限 端 版 行 开户行 币种 收入 性质 用途 选项 枚举`},
	{key, `id ids uid uuid guid key sk fk pk code cd seq idx bh dm bm bianhao 编号 编码 代码 标识 主键 外键 序号`},
	{calendar, `date dt day month year time tm ts timestamp datetime at on since until rq 日期 时间 日 年 月`},
	{question, `is has have had if can need needs allow enable show hide use require no num whether numberof numof noof countof nb
		flg dat ctr triggers 是否 有无 能否`},
	{reference, `order ord trade transaction txn trans invoice serial sn sku barcode ean isbn tracking waybill shipment batch payment refund receipt
		ddh ddbh lsh dingdan liushui danhao amount amt price total sum balance revenue cents bytes count cnt qty quantity
		单号 订单 流水号 交易号 发票号 批次号 序列号 条码 金额 余额 数量`},

	// Words that are listed only so that a shorter one is not found inside them.
	{0, `microphone headphone headphones smartphone earphone saxophone automobile addressed addressable addressing compass bypass passed
		passive accounting accountant 商户 凭证 行号 机器人 每人 成人 无人 人民币 人工 人气 人均 人事 人力 人脸 人群 签名 域名 排名 名单 名片 或者`},
}

// traditionalPairs holds each traditional character of the vocabulary before its simplified form.
// 帐 is a common variant of 账.
const traditionalPairs = `機机電电話话傳传聯联繫系係系絡络訊讯郵邮號号證证編编碼码護护駕驾駛驶軍军醫医會会稅税納纳識识別别銀银記记儲储資资車车統统
戶户暱昵稱称現现門门鑰钥驗验鹽盐簡简賬账帳账帐账積积員员業业東东監监親亲經经務务貸贷職职買买賣卖學学師师屬属長长櫃柜對对擔担個个還还結结寶宝
網网鏈链頁页圖图標标頭头視视頻频載载請请調调轉转訪访問问關关執执單单約约總总眾众創创錄录刪删輯辑維维脫脱詳详後后綴缀實实類类種种級级狀状態态
誌志來来歸归運运營营區区國国數数額额費费價价佔占餘余銷销評评強强齡龄題题內内備备註注說说規规則则開开認认權权幣币質质選选舉举鍵键時时間间無无訂订發发條条`

var (
	meanings   = map[string]meaning{}
	embeddable []string
	simplified = map[rune]rune{}
)

func init() {
	for _, entry := range vocabulary {
		words := strings.Fields(entry.words)
		for _, word := range words {
			meanings[word] |= entry.meaning
		}
		if entry.meaning&embedded != 0 {
			embeddable = append(embeddable, words...)
		}
	}
	pairs := []rune(strings.ReplaceAll(traditionalPairs, "\n", ""))
	for i := 0; i < len(pairs); i += 2 {
		simplified[pairs[i]] = pairs[i+1]
	}
}
