package mask

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

var (
	capitalsAndDigits = setOf("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	hexDigits         = setOf("0123456789abcdefABCDEF")
	tokenBytes        = setOf(lettersAndDigits + "-_.")
	base64Bytes       = setOf(lettersAndDigits + "-_.~+/=")
	hashBytes         = setOf(lettersAndDigits + "$./+=,:-_")
	pathBytes         = setOf(lettersAndDigits + "-_/@:")
	wordEnds          = setOf(" \t\r\n\"'<>")
	addressEnds       = setOf(" \t\r\n\"<>")
)

// tokenShape is a kind of credential that begins in a fixed way.
type tokenShape struct {
	prefixes    string
	rest        *byteSet
	minLength   int  // of the rest
	keepsPrefix bool // the prefix is an address, and is not part of the secret
}

var tokenShapes = []tokenShape{
	// Access keys of AWS, Alibaba Cloud, Tencent Cloud, Volcano Engine and Google.
	{prefixes: "AKIA ASIA", rest: capitalsAndDigits, minLength: 16},
	{prefixes: "LTAI AKID AKLT", rest: alphanumeric, minLength: 12},
	{prefixes: "AIza ya29. GOCSPX-", rest: tokenBytes, minLength: 20},
	// JSON web tokens, and the tokens of GitHub, GitLab, Slack, Stripe, package registries and others.
	{prefixes: `eyJ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp- sk-proj- sk-ant- pypi-AgE
		dop_v1_ shpat_ shpss_ hvs. glsa_ SG.`, rest: tokenBytes, minLength: 20},
	{prefixes: "sk- sk_live_ sk_test_ rk_live_ whsec_ npm_ hf_", rest: alphanumeric, minLength: 20},
	{prefixes: "dapi SEC md5", rest: hexDigits, minLength: 32},
	// Password hashes of crypt, Django, Werkzeug, PostgreSQL, LDAP and MySQL.
	{prefixes: `$2a$ $2b$ $2x$ $2y$ $argon2 $1$ $5$ $6$ $y$ $apr1$ $P$ $H$ $scrypt$ $pbkdf2 pbkdf2_sha pbkdf2:sha scrypt: SCRAM-SHA-256$
		{SSHA} {SHA}`, rest: hashBytes, minLength: 20},
	{prefixes: "*", rest: hexDigits, minLength: 40},
	// Webhooks of Slack, Feishu, Discord, Teams and Telegram. Those of WeCom and DingTalk have a key.
	{prefixes: `hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ bot/v2/hook/ api/webhooks/ webhookb2/
		api.telegram.org/bot`, rest: pathBytes, minLength: 16, keepsPrefix: true},
}

// A detector is given the start and end of an opening. It returns the position of the credential,
// or an empty span. A span without a replacement is replaced by Stars.
type detector func(text string, start, after int) span

// opening is the text that starts a credential, or that comes right before one.
type opening struct {
	text   string
	detect detector
}

// openings are indexed by their first byte.
var openings = indexOpenings()

// secondBytes says which bytes follow each first byte in an opening. Most Chinese characters
// share their first byte with one, so it takes two to rule out nearly every position.
var secondBytes = indexSecondBytes()

func indexSecondBytes() *[256]byteSet {
	var index [256]byteSet
	for first, sameStart := range openings {
		for _, o := range sameStart {
			for second := range index[first] {
				index[first][second] = index[first][second] || len(o.text) == 1 || o.text[1] == byte(second)
			}
		}
	}
	return &index
}

func indexOpenings() *[256][]opening {
	var index [256][]opening
	add := func(detect detector, texts ...string) {
		for _, text := range texts {
			index[text[0]] = append(index[text[0]], opening{text, detect})
		}
	}
	for _, shape := range tokenShapes {
		add(shape.detect, strings.Fields(shape.prefixes)...)
	}
	add(urlPassword, "://")
	add(oraclePassword, "thin:", "oci:", "sqlplus ", "sqlplus -S ", "sqlplus -s ", "expdp ", "impdp ", "userid=")
	add(bearerToken, "Bearer ", "bearer ", "BEARER ")
	add(basicCredentials, "Basic ", "basic ", "BASIC ")
	add(privateKey, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----")
	add(quotedPassword, "identified by ", "IDENTIFIED BY ", "password ", "PASSWORD ")
	add(nextWord, "--password ", "--token ", "--secret ", "--api-key ", "sshpass -p ")
	add(flagOf("mysql", "mariadb"), "-p")
	add(flagOf("redis-cli"), "-a ")
	add(userAndPassword, "-u ", "--user ")
	add(storageKey, "AccountKey=")
	add(spokenPassword, "密码是", "密码为", "口令是", "口令为", "验证码是", "验证码为")
	add(labelledSecret(4), "密码", "口令", "验证码", "password is ", "Password is ")
	add(labelledSecret(16), "Token ", "token ")
	add(labelledNumber, "卡号", "账号", "帐号", "账户", "身份证", "证件号", "护照", "account ", "Account ", "card ", "Card ")
	add(labelledName, "姓名", "户名")
	add(streetNumber, "路", "街", "巷", "大道", "胡同")
	return &index
}

// maskCredentials replaces each credential that has a known shape, and each value that follows a label.
func maskCredentials(text string) string {
	const shortest = 10
	if len(text) < shortest {
		return text
	}
	var spans []span
	for i := 0; i < len(text); {
		if found := credentialAt(text, i); found.end > found.start {
			found.with = cmp.Or(found.with, Stars)
			spans = append(spans, found)
			i = found.end
		} else if text[i] == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0 {
			i += 2 // an escaped line break, after which a word begins
		} else {
			i = max(alphanumeric.skip(text, i), i+1)
		}
	}
	return maskDriverPasswords(replace(text, spans))
}

func credentialAt(text string, i int) span {
	if i+1 == len(text) || !secondBytes[text[i]][text[i+1]] {
		return span{}
	}
	for _, o := range openings[text[i]] {
		if !strings.HasPrefix(text[i:], o.text) {
			continue
		}
		if found := o.detect(text, i, i+len(o.text)); found.end > found.start {
			return found
		}
	}
	return span{}
}

func (s tokenShape) detect(text string, start, after int) span {
	end := s.rest.skip(text, after)
	if end-after < s.minLength {
		return span{}
	}
	if s.keepsPrefix {
		start = after
	}
	return span{start: start, end: end}
}

// urlPassword finds the password in scheme://user:password@host, or a token in the user's place.
// People do not escape their passwords, so it runs to the last @ before the host.
func urlPassword(text string, _, after int) span {
	const minToken = 20
	rest := text[after:min(after+lookahead, len(text))]
	rest, _, _ = strings.Cut(rest, "://")
	rest = rest[:addressEnds.next(rest, 0)]
	at := strings.IndexByte(rest, '@')
	if at < 0 {
		return span{}
	}
	user, password, hasPassword := strings.Cut(rest[:at], ":")
	if strings.ContainsAny(user, "/?[") {
		return span{}
	}
	if port := digitsEnd(password, 0); port > 0 && port < len(password) && strings.IndexByte("/?", password[port]) >= 0 {
		return span{}
	}
	// An @ after the start of the query belongs to a parameter.
	authority, _, _ := strings.Cut(rest[at:], "?")
	at += strings.LastIndexByte(authority, '@')
	if !hasPassword { // the user may be a mail address
		user, _, hasPassword = strings.Cut(rest[:at], ":")
	}
	switch {
	case hasPassword:
		return span{start: after + len(user) + 1, end: after + at}
	case len(user) >= minToken:
		return span{start: after, end: after + at}
	}
	return span{}
}

// oraclePassword finds the password in jdbc:oracle:thin:user/password@host.
func oraclePassword(text string, _, after int) span {
	slash := tokenBytes.skip(text, after)
	if !strings.HasPrefix(text[slash:], "/") {
		return span{}
	}
	const maxPassword = 128
	rest := text[slash:min(slash+maxPassword, len(text))]
	return span{start: slash + 1, end: slash + strings.IndexByte(rest[:wordEnds.next(rest, 0)], '@')}
}

// maskDriverPasswords masks user:password@tcp(host), as Go's MySQL driver writes an address.
func maskDriverPasswords(text string) string {
	const marker = "@tcp("
	var spans []span
	for from := 0; ; {
		length := strings.Index(text[from:], marker)
		if length < 0 {
			return replace(text, spans)
		}
		at := from + length
		start := from + strings.LastIndexAny(text[from:at], " \t\r\n\"") + 1
		if colon := strings.IndexByte(text[start:at], ':'); colon >= 0 && !strings.HasSuffix(text[:at], Stars) {
			spans = append(spans, span{start + colon + 1, at, Stars})
		}
		from = at + len(marker)
	}
}

// bearerToken tells a token from the next word of a sentence, such as "bearer certificate".
func bearerToken(text string, _, after int) span {
	const minLength, longestWord = 6, 20
	start := spaces.skip(text, after)
	token := strings.TrimRight(text[start:base64Bytes.skip(text, start)], ".")
	if len(token) < minLength || len(token) < longestWord && token[1:] == strings.ToLower(token[1:]) && !hasDigits(token, 1) {
		return span{}
	}
	return span{start: start, end: start + len(token)}
}

func basicCredentials(text string, _, after int) span {
	token := strings.TrimRight(text[after:base64Bytes.skip(text, after)], ".")
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(token, "="))
	pair := string(decoded)
	if err != nil || !strings.Contains(pair, ":") || strings.ToValidUTF8(pair, "") != pair {
		return span{}
	}
	return span{start: after, end: after + len(token)}
}

// privateKey finds the body of a PEM block, also if the block was cut off.
func privateKey(text string, start, after int) span {
	const longestLabel = len("-----BEGIN ENCRYPTED ")
	if !strings.Contains(text[max(start-longestLabel, 0):start], "BEGIN ") {
		return span{}
	}
	body, _, _ := strings.Cut(text[after:], "-----END")
	return span{start: after, end: after + len(body)}
}

// quotedPassword finds the password of a statement such as CREATE USER.
func quotedPassword(text string, _, after int) span {
	if !strings.HasPrefix(text[after:], "'") {
		return span{}
	}
	end, _ := quote{mark: '\''}.close(text, after+1)
	return span{start: after + 1, end: end}
}

func nextWord(text string, _, after int) span {
	if q, start := quoteAt(text, after); q.mark != 0 {
		end, _ := q.close(text, start)
		return span{start: start, end: end}
	}
	if strings.HasPrefix(text[after:], "--") {
		return span{}
	}
	return span{start: after, end: spaces.next(text, after)}
}

// userAndPassword finds the password in curl's -u user:password.
func userAndPassword(text string, _, after int) span {
	colon := tokenBytes.skip(text, after)
	if colon == after || !strings.HasPrefix(text[colon:], ":") {
		return span{}
	}
	return span{start: colon + 1, end: wordEnds.next(text, colon)}
}

// storageKey finds the key in Azure's connection strings. It needs its own detector, because a
// column named account_key is not a secret.
func storageKey(text string, _, after int) span {
	return span{start: after, end: base64Bytes.skip(text, after)}
}

// spokenPassword finds the password in a Chinese note such as 初始密码是abc123.
func spokenPassword(text string, _, after int) span {
	start := len(text) - len(strings.TrimLeft(text[after:], " :："))
	return asciiWord(text, start)
}

// flagOf finds the password after a flag, such as -p, that means a password only to the given
// programs.
func flagOf(programs ...string) detector {
	const longestCommand = 200
	return func(text string, start, after int) span {
		line := text[max(start-longestCommand, 0):start]
		if !strings.HasSuffix(line, " ") {
			return span{}
		}
		line = line[strings.LastIndexAny(line, "\n;|&")+1:]
		if !slices.ContainsFunc(programs, func(program string) bool { return strings.Contains(line, program) }) {
			return span{}
		}
		return nextWord(text, start, after)
	}
}
