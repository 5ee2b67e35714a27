package mask

import (
	"strings"
	"sync"
)

// meaning is what a word contributes to a column's name. A word can have several.
type meaning uint64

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
	nameWord     // personal after a role: cust_nm
	account      // personal unless it is a ledger's or a bare number
	numbered     // personal before a number word: cert_no
	weakSecret   // secret alone or after an owner: pass, db_pass, but not audit_pass
	weakContact  // personal after a role: khdh
	weakAddress  // personal after a role: khdz
	weakDocument // personal if it is text and ends the name: card_id, plate
	workplace    // personal at the end or before a name: employer, but not employer_contribution
	keyed        // makes a key a secret one: sign_key

	// Whose attribute it is.
	person    // a role that, alone, names a column of people's names: payee
	role      // a role that, alone, is as often a key or a code: customer
	jobTitle  // a role that, alone in a text column, names who holds it: attorney, 经理
	doer      // is not in the vocabulary, but ends like an occupation: inspector
	thing     // has a name, but is not a person: branch, folder
	item      // has a name or a number that is not personal, but its table may hold a person's: loan, room
	action    // stands for the one who does it, before a name: apply_name
	payment   // makes an account a bank account
	system    // has a password
	machine   // has an address that is not a street address
	ledger    // has an account that is not a person's
	editor    // the user who last wrote a row, which is needed to trace a fault
	numbering // no, 号码

	filler    // says nothing of what the column holds: primary, encrypted
	about     // describes or measures an attribute, and is not the attribute: type, count
	quantity  // a count or a sum of money: 笔数, 本金
	key       // id, 编号
	calendar  // date, 时间
	question  // opens the name of a flag or a count: is, number of, 是否
	reference // order numbers and amounts
	embedded  // distinct enough to be found inside an unknown word

	// Words in the names of tables.
	card        // a table of bank cards or identity documents
	message     // a table of mail, text messages or calls
	settings    // a table that keeps the credentials of other services
	tableSuffix // says how a table is kept, and not what its rows are: hist, df
)

// notPerson has the meanings that rule out a person as the owner of a name.
const notPerson = thing | item | machine | system | ledger | about | reference

// vocabulary lists the words of each meaning: English, abbreviations, pinyin, pinyin initials
// and simplified Chinese. A name is read as a sequence of these, so only parts are listed:
// jkr, borrower and 借款人 each combine with every attribute. A word may be written as
// several in a name, as idcard is in id_card.
//
//nolint:misspell // Real schemas misspell their columns, so common misspellings are listed on purpose.
var vocabulary = []struct {
	meaning meaning
	words   string
}{
	{phone | embedded, `phone telephone mobile msisdn whatsapp shouji dianhua lianxifangshi sjhm lxdh`},
	{phone, `phones mobiles tel tele telno telphone cellphone cellular landline mob mbl mobl mobil phn telex fax facsimile handphone moblie
		moible mobie phoneno sjh dhhm lxfs yddh gddh jtdh bgdh dwdh lxsj chuanzhen contactinfo contactway contactdetails qq cel celular telefon
		telefono mobi mobno mphone tphone pager callerid calleeid viber zalo mdn sjhao zzdh lxhm zuoji guhua lianxihaoma handset mnumber hotline
		helpline linkway 发送号码 目标号码 mobilephone workphone homephone officephone 热线 短号 手提 接收号码 呼叫号码 来电号码
		手机 电话 座机 固话 传真 联系方式 联络方式 通讯方式 主叫 被叫 小灵通 联络号码
		telp telepon telefone telefoon telefax phno phnum cellno contactnumber callingstation sdt dienthoai 移动号码 联系号`},
	{mail | embedded, `email youxiang wechat weixin`},
	{mail, `emails emailid mailid mail mailbox eml youjian dzyx dzyj wxh wxid wechatid weixinid skype skypeid telegram msn icq bcc cclist emial
		tomails ccmails bccmails taobao wangwang alipayid upi upiid wechatno weixinhao wxno qqno
		openid unionid correo
		旺旺 邮箱 邮件 电邮 信箱 微信号 电子信箱 支付宝号
		aliww yahoo logonid weibo messenger courriel 微博 钉钉号`},
	{document | embedded, `idcard passport bankcard creditcard debitcard shenfenzheng zhengjianhao huzhao yinhangka sfzh zjhm idnum
		acctno acno cardno certno`},
	{document, `idno idnbr idnumber idcode idcert identitycard identitycode nationalid citizenid personalid residentid governmentid govtid
		ssnum taxpayersn taxregistryno kaihuzhanghao 社会保障号码
		passportid certid certcode taxid taxpayerid tin itin ssn sin nino nric hkid aadhaar aadhar cpf socialsecurity socialinsurance
		nationalidentification personalidentification taxidentification taxpayeridentification iddoc iddocument identitydocument driverlicense
		driverslicense drivinglicense driverlicence drivinglicence licenseplate numberplate pan iban bban cnic ktp nik npwp bvn curp dni nif pesel
		voterid voteid sbkh alipaycode sfz zjh zjbh gmsfhm hzhm yhk yhkh yhzh kahao cph cphm nsrsbh nin nrc nrn cnp nie rut cedula iqama emiratesid
		mykad cccd cmnd tfn ein fein uan sss philhealth pagibig gsis umid mrn militaryid alienid fiscalcode taxfile nationalinsurance identno
		idcardno ccnum ccnumber clabe nuban sfzhm sfzjh jszh sbh sbzh gjjzh ybkh xykh jjkh shuihao chepai chepaihao jiashizheng shebaohao govid
		vehiclereg vehicleregistration gstin vatid vatin rationcard pancard aadhaarcard aadharcard voterscard healthcard cardpan maskedpan
		truncatedpan cardlast cclast bankidcard idpassport taxref taxreference taxregistration taxpin krapin nationalcode personalcode ssnit nssf
		nhif napsa tpinno shenfenzhenghao sfzid sfid idcardid
		taxregister ineno inenumber cnpj codicefiscale numerodocumento idcrad
		身份证id 卡后四位 车号 税识别号 纳税号 纳税人号 纳税人编号 社保账号 公积金号 身份识别号 警官证 学生证 残疾证 身份证 身分证 身份号 证件号
		证件编号 证件编码 证号 护照 驾驶证 驾照 身份号码 身份编号 军官证 通行证 居住证 社保号 社保卡 医保卡 社会保障号 税号 纳税人识别号 纳税识别号
		银行卡 信用卡 借记卡 储蓄卡 工资卡 卡号 车牌 统一编号 号牌 牌照 行驶证 回乡证 台胞证 士兵证 社会保险号 医保号 存折号 贷记卡 身份证件
		证件代码 车牌照 税务登记 税登记 身份标识号 还款卡 收款卡 绑定卡
		npi upin ohip hcn socso adhar adhaar adharcard nationalidentity idproofno usci uscc socialcredit 社会信用代码 开户号 卡尾号 医保编号`},
	{personName | embedded, `realname fullname firstname lastname surname nickname username xingming renmingcheng`},
	{personName, `middlename givenname familyname truename maidenname forename legalname preferredname fname lname mname uname nick firstnm
		lastnm middlenm fullnm realnm givennames loginname screenname nameoncard embossname embossedname byname weixinname wechatname huming nicheng
		zsxm yhm secondname othernames lastnames firstnames forenames christianname nameinfull printedname signedname typedname namedinsured xingshi
		namefirst namelast namemiddle middleinitial userlogin nicename aliases accounttitle loginid openname nameasper fathername mothername
		signinname logonname userlogon actualname pseudonym sdnname nombrecompleto nomecompleto apellido apellidos
		姓名 中间名 姓氏 户名 昵称 微信名 曾用名 真名 全名 实名信息 登录名 艺名 登陆名 开户名 zhhm dfhm dfmc
		printname othername midname nextkin prenom vorname nachname sobrenome hoten 笔名 发票抬头`},
	{address | embedded, `address addr dizhi zhuzhi`},
	{address, `addresses addres adress adresse adr lineone linetwo linethree addrs street residence domicile houseno housenum housenumber zzdz
		jtzz jtdz txdz lxdz hjdz jzdz xxdz shdz czdz streetname streetno streetnumber housename pobox doorno flatno apartmentno addline hkdz gzdz
		dwdz yjdz zcdz bldgno aptno deladd homeplace buildingno doornumber flatnumber roadno sfzdz xzz menpai menpaihao juzhudi hujidi liveplace
		domicilio direccion endereco
		街道 通讯地 家庭所在地 房屋位置 地址 住址 住所 居住地 户籍地 户籍所在地 户口所在地 现居地 门牌 坐落 住地 常住地 现住 寓所 址
		landmark buildingname buildingnumber roadname alamat strasse indirizzo diachi 收货地 送货地 楼栋 单元号`},
	{birth | embedded, `birthday birthdate shengri chusheng`},
	{birth, `birth brith brithday dob bday brth brthdy born dateofbirth csrq csny birthdt birthyear yob csnyr birthplace
		生日 出生 生辰 诞辰 出生地 bth
		bdate bod brithdate nacimiento nascimento naissance tgllahir ngaysinh`},
	{secret | embedded, `password passwd passphrase pwd`},
	{secret, `passwords passcode upass upw passowrd pasword passord secert sercet pswd psw pword secret secrets credential credentials creds
		apikey accesskey accesskeyid secretid privatekey privkey appkey authkey signkey signingkey sessionkey encryptionkey aeskey masterkey
		developerkey licensekey sesskey mapkey mchkey paykey pin pinblock cvv cvc cvn otp totp jwt seedphrase authorization cookie cookies
		jsessionid phpsessid smscode authcode verifycode verificationcode authorizationcode securitycode accesscode resetcode recoverycode
		recoverycodes backupcodes activationcode keyhash loginhash resethash authhash resetkey activationkey securitykey serverkey hmackey
		signaturekey securityanswer secretanswer trackdata mima dlmm jymm zfmm yzm miyao pswrd passw pasw pwrd mpin tpin captcha codehash
		mobilecode emailcode vcode verifcode backupcode secretquestion securityquestion challengeanswer cxmm qkmm kouling yanzhengma siyao
		memberanswer secretqans passanswer passquestion connectionstring connstring devicetokens pushtokens accesstokens refreshtokens slackwebhook discordwebhook
		confirmcode confirmationcode smsverify tokenhash paypass tradepass loginpass userpass twofactorcode keystore passkey safecode safeanswer
		privatepem rsaprivate
		加密因子 提示问题 提示答案 连接串 短信验证 取款码 助记词 密码 口令 密钥 秘钥 钥匙 私钥 令牌 验证码 安全码 密保答案 盐值 磁道 密匙 秘匙 密保
		凭据 盐 动态码 激活码 授权码 密保问题 安全问题 登录凭证 短信码
		codeverifier authtoken pwreset resetpass senha contrasena passwort matkhau 核验码 校验密码`},
	{secret | weakSecret, `token salt psalt slat`},
	{keyed, `api app access auth sign signing secure security private priv secret encrypt encryption decrypt crypto cipher md aes des rsa hmac
		mch merchant pay webhook recovery reset verify verification activation mfa totp google consumer developer pri mer shared req res sms push
		alipay wechat weixin wx wxpay unionpay tenpay aliyun ali tencent qiniu oss baidu amap gaode jpush stripe paypal razorpay paystack twilio
		sendgrid mailgun aws azure openai recaptcha authentication login wifi feed software open oauth jwt token
		验证 签名 商户 应用 加密 接口`},
	{weakDocument, `cardid plate zfb rfc nss driverlicenseid drivinglicenseid vehiclelicenseid bankdetails bankinfo
		证件 微信 支付宝`},
	{workplace | thing, `employer workunit workplace gzdw
		工作单位 就职单位 任职单位 所在单位 雇主`},
	{weakSecret, `pass pw mm cred`},
	{weakContact, `dh sj yx zh zj cell card ph wx ic nic nid
		微信`},
	{weakAddress, `dz zz hm add`},

	{nameWord, `name names nm nme nam mc xm mingcheng mingzi nome nama nombre
		名称 名字 名 全称 简称 称 称呼`},
	{account | embedded, `acct`},
	{account, `account acc accnt acnt zhanghao zhanghu 账号 账户`},
	{numbered, `id identity ident bank ic cer cert crdt card cc license licence lic lice plate tax taxpayer contact ac act cell home
		policyholder emergency office other to from caller callee calling called cellular nic social national insurance pension voter visa permit
		wallet car vehicle dl zj zhengjian medicare medicaid nhs ni passbook savings checking momo mpesa gcash ewallet mobilemoney accumulationfund
		providentfund provident superannuation aadhar immigration citizenship certificate paper papers iden dialed dialled sms forward forwarding
		nid vat gst pf epf esi esic pran ssf personal crd idt ph identify health hc dea father mother
		guardian spouse kin receiver recipient sender sending alternate alternative
		证件 联系 卡 公积金 社保 医保 养老 存折`},
	{numbering, `no nos num nbr nr nb number numbers hao haoma hm 号 号码`},

	{person, `borrower coborrower guarantor cosigner coapplicant applicant debtor obligor mortgagor pledgor payee payer payor remitter drawee
		beneficiary holder cardholder accountholder policyholder insured nominee spouse guardian nextofkin witness plaintiff defendant cardowner
		ccowner accountowner father mother salesman salesperson pyr pye replyto payto deliverto soldto attn attention careof linker linkman trustee
		heir consignee addressee sender signer signatory recipient receiver contact contacts person legalrep legalrepresentative corprepr jkr gtjkr
		dbr bzr dyr czr skr fkr hkr ckr lxr shr sjr jjr sqr tbr bbr bbxr syr fzr jbr frdb fddbr toubaoren beibaoren beibaoxianren shouyiren diyaren
		daikuanren huankuanren chujieren jingbanren dailiren jiekuanren danbaoren baozhengren shoukuanren fukuanren lianxiren shouhuoren shoujianren
		shenqingren chikaren fuzeren faren peiou comaker coowner coholder cosignor jointholder annuitant assured lifeassured allottee mortgagee
		pledgee grantor grantee settlor testator claimant proposer decedent caregiver carer householder homeowner shopowner carowner vehicleowner
		houseowner propertyowner beneficialowner signatories poc keyman prover informant complainant zqr zwr khr kaihuren zhaiwuren zhaiquanren
		chezhu legalman pledger warrantee warrantor persion contactman stockholder guarantors cocontact guaranter guranter gurantor garantor
		人 员 人员 店长 法人代表 配偶 户主 车主 业主 房东 原告 被告 监护 父亲 母亲 客户经理 业务员 催收员 信贷员 法定代表 被保人 伤者 死者 机主 卡主
		店主 货主 业务经理 客户代表 loanee`},
	{role, `customer cust cst cus client clnt cif user usr member mbr buyer purchaser seller owner lender creditor investor shareholder lessee
		employee emp empl staff worker manager mgr officer agent operator admin supervisor leader teller collector author reviewer approver auditor
		creator referrer referee inviter candidate patient doctor student teacher driver passenger guest visitor subscriber donor wife husband mate
		child dependent relative kin nok parents son daughter brother sister colleague friend emergency emerg cosign consumer shopper renter
		landlord proprietor founder director chairman principal representative rep assistant modifier updater createdby updatedby modifiedby
		personnel referer physician executor hr sponsor resident proposer claimant depositor transferor transferee assignor surety endorser drawer
		attendee participant volunteer promoter invitee introducer recommender recruiter interviewer trainer advisor adviser consultant counselor
		clerk cashier courier nurse lawyer attorney notary appraiser assessor underwriter checker maker submitter requester reporter assignee family
		individual indv party counterparty cpty man people rcvr rcv benef bene guar borr brwr ship shipto billto shipping billing kh yh yg hy fr po
		kehu yonghu yuangong huiyuan actor anchor streamer lead prospect adjuster surveyor valuer producer solicitor remittee loanee loaner lessor
		payor occupant inhabitant citizen taxpayer pensioner retiree intern apprentice trainee pupil alumni dependant sibling uncle aunt cousin
		roommate neighbor neighbour guardian coworker boss ceo cfo president secretary mentor tutor coach traveler traveller player fan follower
		respondent correspondent technician engineer specialist expert employees stf empe persn pers psn prsn indiv cstm custr cstmr applcnt insd
		benf bnf bnfy nom gtr gurt xuesheng laoshi yisheng huanzhe bingren siji yezhu maijia zhuguan jingli caller callee executive opp opponent
		banker urgent 客服 坐席 persional spou bidder tenderer cosignee
		客户 用户 会员 员工 职工 买家 卖家 买方 卖方 患者 学生 学员 教师 老师 医生 司机 乘客 旅客 住户 访客 租客 顾客 储户 农户 亲属 家属 家长 子女
		股东 经理 主管 管理员 柜员 者 对方 对手 对手方 收款方 付款方 借款方 担保方 甲方 乙方 本人 个人 购买方 购方 销方 承租方 出租方 出借方 受让方
		转让方 投保方 受益方 丙方 主播 顾问 主任 总监 领导 助理 秘书 律师 护士 医师 技师 讲师 导师 教练 工程师 师傅 骑手 组长 队长 行长 董事 董事长
		监事 朋友 同事 亲友 病患 考生 来宾 嘉宾 粉丝 玩家 作者 出资方 clt cntpty
		pat stu stud tchr practitioner clinician midwife baby infant cliente usuario
		karyawan pegawai`},
	{role | jobTitle, `manager mgr officer supervisor attorney lawyer solicitor notary judge teacher tutor instructor professor doctor physician
		nurse surgeon dentist pharmacist therapist counselor counsellor advisor adviser consultant accountant appraiser assessor adjuster surveyor
		underwriter inspector cashier clerk teller recruiter interviewer salesrep director chairman president ceo cfo secretary technician landlord
		proprietor founder shareholder wife husband man deputy kin prescriber midwife practitioner clinician radiologist pathologist anesthetist
		anaesthetist investigator hod incharge
		经理 主管 主任 总监 总裁 领导 助理 秘书 顾问 师 师傅 律师 教师 老师 医生 医师 护士 护士长 法官 检察官 警官 民警 面试官 教官 评委 专家 教练
		教授 司机 骑手 出纳 组长 队长 行长 部长 科长 处长 局长 院长 校长 厂长 站长 班长 团长 村长 董事 董事长 监事 股东 家长 老板 亲属 家属 者`},
	{thing, `company comp co corp corporation enterprise ent firm org organization organisation institution inst unit dept department division
		team branch brn store stores shop mall outlet warehouse depot station site hotel restaurant hospital clinic school college university
		merchant mch mer supplier vendor dealer distributor manufacturer retailer wholesaler reseller partner carrier shipper insurer reinsurer
		employer agency tenant product prod goods item plan project program job post position task menu course table column col field tab doc
		document report event folder filter header footer parameter trigger controller center cluster container layer paper chapter character
		counter register voucher offer transfer power water weather quarter semester banner printer router scanner sensor monitor meter letter
		newsletter marker tracker wrapper reminder rider adapter listener logger scheduler computer master cover ticker poster sticker tower locker
		calendar timer buffer color floor door factor vector sector connector processor generator major flavor motor behavior tree degree committee
		coffee plant variant constant grant checklist playlist pricelist median business office tb pos svr srvr hdr attr mfr vndr ltr qtr cntr fltr
		package tblname colname collateral ratecard pricecard scorecard campus clinic pharmacy facility lab
		公司 企业 单位 机构 组织 部门 团队 网点 支行 门店 店铺 仓库 医院 学校 商户 商家 供应商 产品 商品 项目 岗位 职位 角色 菜单`},
	{item, `loan policy claim case bill quote application room bed ward roll seat lot shift badge chart form page sheet slip rack desk box book
		asset device vehicle car drug med medicine medication disease diagnosis vaccine test exam service scheme benefit leave allowance deduction
		designation occupation profession industry religion nationality language town village zone place location faculty fund tax work process
		query reg ref seq sort rec entry ext step round class style biz req src sub`},
	{action, `to from delivery created updated modified borrow invite apply create update audit approve handle recommend lead operate urge
		reference ref referral invest return take input complaint repair send receive recv rece cc check link sign reply visit review verify submit
		confirm cancel follow accept assign assigned referred oper opt add edit modify use buy sell rent consign guarantee lend insure by received
		dr pt phy phys`},
	{payment, `bank pay payment repay repayment receipt receive recv collection settle settlement refund deposit debit payout withdraw salary
		alipay paypal loan remit sk fk hk df jk dk js shoukuan fukuan huankuan yinhang transfer ach wire disbursement disburse cash tx
		银行 收款 付款 还款 放款 扣款 打款 退款 结算 支付宝 转账 提现 代扣 代付 汇款 转入 转出 入账 出账`},
	{system, `login db database smtp ftp sftp ssh mysql redis proxy root app api auth access refresh session wifi trade old new prev previous
		temp tmp my dl jy zf oauth`},
	{machine, `ip ipv mac url uri link web website host server remote local peer proxy listen bind node gateway api service callback notify
		redirect contract memory base executor broker registry image img pic picture photo avatar icon logo file video download upload annex
		attachment qrcode page html path oauth 官网
		网络 测试 返回 素材 二维码 链接 网站 网页 页面 图片 图标 头像 照片 文件 附件 视频 音频 下载 接口 请求 回调 通知 跳转 访问 路由 服务 服务器
		主机 网关 执行器 资源 存储 菜单 合约 物理 网址`},
	{ledger, `gl ledger chart coa expense income revenue liability asset sales cogs inventory receivable payable receivables discount adjustment
		purchase official service
		科目 总账 公众`},
	{editor, `创建人 创建者 更新人 更新者 修改人 修改者 操作人 操作者 操作人员 操作员 录入人 删除人 编辑人 维护人`},

	{filler, `primary secondary main alt alternate other backup old new prev previous current cur orig original raw clean std normalized
		formatted home work office business personal private mid middle full short shrt display legal real en eng english cn chn chinese zh py
		pinyin local enc encrypt encrypted cipher ciphertext hash hashed digest md sha sm aes mask masked plain plaintext value val str string txt
		text list line lines detail details info data json digits last first four prefix suffix part copy the a an s stores contains holds official
		的 后 保存 存储 存放 必填 加密 密文 明文 脱敏 掩码 哈希 摘要 值 信息 列表 集合 详情 详细 全 中文 英文 拼音 后四位 前缀 真实
		snapshot 快照 冗余 字段 分机 脱敏前 唯一 多个 备用 选填 一 二 三`},
	{about, `type typ tp kind category class level grade tier status stat sts state flag flg yn ind indicator mode method way source channel
		format verified verify valid validated validity confirmed enabled allowed required visible bound changed updated modified created set used
		optin optout consent subscribed unsubscribed sent opened open click clicked bounce bounced delivered failed error result reason count cnt
		total sum avg qty quantity length len size rate ratio pct percent share score strength rank weight duration age gender sex amount amt
		balance bal fee cost price limit revenue sales usage volume traffic gmv uv pv dau mau retry model brand os version platform device browser
		app carrier provider vendor issuer network bin domain country province city region area district county zip zipcode postcode postal subject
		template campaign promotion content body message title label tag note remark comment desc description policy rule config setting preference
		format blacklist whitelist hit match matching overdue validate check mark risk issued property expiry expire expired expiration ttl timeout
		authority relation relationship port host server bank branch currency group segment role leixing zhuangtai pinpai xinghao lx zt bz sl je ye
		product banking collection marketing
		类型 类别 种类 分类 等级 级别 状态 标志 标记 方式 来源 渠道 格式 结果 原因 品牌 型号 版本 系统 归属地 运营商 省 省份 市 城市 区 区域 地区
		国家 邮编 量 数 率 额 费 价 比 度 占比 比例 金额 余额 额度 次数 数量 总数 销量 评分 积分 长度 强度 年龄 性别 关系 有效期 期限 机关 标题
		主题 内容 模板 备注 说明 描述 规则 开关 认证 验证 校验 权限 端 版 行 开户行 币种 收入 性质 用途 选项 枚举 时长 催收 销售 营销 逾期 产品
		银行`},
	{about | quantity, `principal interest premium suminsured credline creditline
		笔数 个数 户数 账户数 人数 张数 次数 数量 总数 金额 余额 额度 本金 利息 账款 保费 保额`},
	{key, `id ids uid uuid guid key sk fk pk code cd seq idx bh dm bm bianhao 编号 编码 代码 标识 主键 外键 序号`},
	{calendar, `date dt day month year time tm ts timestamp datetime at on since until rq 日期 时间 日 年 月`},
	{question, `is has have had if can need needs allow enable show hide use require no num whether numberof numof noof countof nb
		flg dat ctr triggers total 是否 有无 能否`},
	{reference, `order ord trade transaction txn trans invoice serial sn sku barcode ean isbn tracking waybill shipment batch payment refund receipt
		ddh ddbh lsh dingdan liushui danhao amount amt price total sum balance revenue cents bytes count cnt qty quantity
		单号 订单 流水号 交易号 发票号 批次号 序列号 条码 金额 余额 数量`},

	{card, `card kyc identification`},
	{message, `email mail sms mms message msg call notification outbox inbox mailer
		邮件 短信 消息 通话`},
	{settings, `config configs configuration conf cfg setting settings channel merchant mch gateway integration provider app 配置 渠道 商户`},
	{tableSuffix, `base basic master mst mstr profile profiles ext extend extra log logs record records history hist his snapshot snap archive
		bak tmp temp stg dim queue book table tbl tab view all inc incr delta daily df di da dd hf hi mf d f t v xx jbxx xxb
		表 基本 基础 资料 档案 记录 历史`},

	// Words that are listed only so that a shorter one is not found inside them.
	{0, `microphone headphone headphones smartphone earphone saxophone automobile addressed addressable addressing compass bypass passed passive
		accounting accountant motel hostel intel cartel pastel chattel stubborn basalt placeholder placeholders children siren human roman german
		panic hyphen paren strt secrete motile glacctno publickey pubkey cache dedup dedupe idempotency lock sort partition routing common
		答案 转账 中转 周转 选址 凭证 行号 机器人 每人 成人 无人 人民币 人工 人气 人均 人事 人力 人脸 人群 签名 签章 签字 域名 排名 名单 名片 或者`},
}

// traditionalPairs holds each traditional character of the vocabulary before its simplified form.
// 帐 is a common variant of 账.
const traditionalPairs = `機机電电話话傳传聯联繫系係系絡络訊讯郵邮號号證证編编碼码護护駕驾駛驶軍军醫医會会稅税納纳識识別别銀银記记儲储資资車车統统
戶户暱昵稱称現现門门鑰钥驗验鹽盐簡简賬账帳账帐账積积員员業业東东監监親亲經经務务貸贷職职買买賣卖學学師师屬属長长櫃柜對对擔担個个還还結结寶宝
網网鏈链頁页圖图標标頭头視视頻频載载請请調调轉转訪访問问關关執执單单約约總总眾众創创錄录刪删輯辑維维脫脱詳详後后綴缀實实類类種种級级狀状態态
誌志來来歸归運运營营區区國国數数額额費费價价佔占餘余銷销評评強强齡龄題题內内備备註注說说規规則则開开認认權权幣币質质選选舉举鍵键時时間间無无訂订發发條条
據据檔档歷历礎础顧顾險险療疗養养倉仓產产購购貨货團团隊队崗岗組组織织構构點点`

// lexicon is the vocabulary, indexed for reading names.
type lexicon struct {
	meanings      map[string]meaning
	withoutVowels map[string]meaning
	embeddable    []string
	simplified    map[rune]rune
}

// dictionary is built on first use, so that a command that masks nothing does not pay for it.
var dictionary = sync.OnceValue(func() *lexicon {
	l := &lexicon{meanings: map[string]meaning{}, withoutVowels: map[string]meaning{}, simplified: map[rune]rune{}}
	for _, entry := range vocabulary {
		words := strings.Fields(entry.words)
		for _, word := range words {
			l.meanings[word] |= entry.meaning
		}
		if entry.meaning&embedded != 0 {
			l.embeddable = append(l.embeddable, words...)
		}
	}
	const abbreviated = phone | document | personName | address | birth | secret | person | role
	for word, found := range l.meanings {
		if found&abbreviated != 0 && isLetter(word[0]) {
			for _, short := range abbreviations(word) {
				l.withoutVowels[short] |= found
			}
		}
	}
	pairs := []rune(strings.ReplaceAll(traditionalPairs, "\n", ""))
	for i := 0; i < len(pairs); i += 2 {
		l.simplified[pairs[i]] = pairs[i+1]
	}
	return l
})
