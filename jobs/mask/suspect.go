package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Suspicion is a sign that a column holds personal data, too weak to mask it by.
type Suspicion int

// The results of Suspect.
const (
	NotSuspect              Suspicion = iota
	NameSuggestsPeople                // its name or comment may mean a person's name or address
	ValuesLookLikeNames               // most of the sampled values look like people's names
	ValuesLookLikeAddresses           // most of the sampled values look like street addresses
)

// Suspect says whether a column that is not masked may hold people's names or addresses.
// The samples are raw values of the column, and may be nil.
func Suspect(c Column, samples []string) Suspicion {
	if c.Class != warehouse.Text && c.Class != warehouse.Null {
		return NotSuspect
	}
	samples = distinct(samples)
	switch {
	case mostAre(samples, street.MatchString):
		return ValuesLookLikeAddresses
	case mostAre(samples, looksLikeName):
		return ValuesLookLikeNames
	case suggestsPeople(readPhrase(c.Name)):
		return NameSuggestsPeople
	}
	if described := readComment(c.Comment); len(described) > 0 && suggestsPeople(described[0]) {
		return NameSuggestsPeople
	}
	return NotSuspect
}

// suggestsPeople reports whether a phrase is a bare `name`, or a role such as `customer` or
// `created_by`.
func suggestsPeople(p phrase) bool {
	if len(p) == 0 || p.isFlagOrCount() {
		return false
	}
	return p.isBareName() || p.head().is(person|role|editor) || p[len(p)-1].text == "by"
}

// distinct removes repeated samples, so that a few frequent codes are not mistaken for a column of
// names.
func distinct(samples []string) []string {
	var values []string
	for _, sample := range samples {
		if value := strings.TrimSpace(sample); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func mostAre(values []string, test func(string) bool) bool {
	const longest = 300
	matches := 0
	for _, value := range values {
		if len(value) <= longest && test(value) {
			matches++
		}
	}
	return matches*5 >= len(values)*3 && matches > 0
}

// The most common surnames of China and given names of English-speaking countries. A sample
// needs only most of its values to match, so the lists need not be complete.
const (
	surnames = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常汤欧" +
		"張劉陳楊黃趙吳孫馬羅鄭謝許韓鄧馮蕭葉蘇呂盧鍾譚陸賴洪莊"
	nameWords = "james john robert michael william david richard joseph thomas charles chris christopher daniel matthew anthony mark paul " +
		"steven andrew peter kevin brian george edward jason ryan jack tom bob sam alex ben mary patricia jennifer linda elizabeth " +
		"barbara susan jessica sarah karen lisa nancy emily emma olivia anna ann alice jane laura maria carol amy " +
		"smith johnson williams brown jones garcia miller davis rodriguez martinez wilson anderson taylor moore jackson martin lee " +
		"thompson harris clark lewis walker patel singh kumar kim nguyen wang li zhang liu chen yang huang zhao wu zhou xu sun zhu lin"
)

var (
	chineseName = regexp.MustCompile(`^[` + surnames + `]\p{Han}{1,2}$|^\p{Han}{2,6}·\p{Han}{2,8}$`)
	placeEnding = regexp.MustCompile(`[省市县区州镇村部行店]$`)
	latinName   = regexp.MustCompile(`^\p{Lu}[\pL'.-]*(?:,? \p{Lu}[\pL'.-]*){0,3}$`)
	street      = regexp.MustCompile(`[路街道巷弄村苑园区厦].{0,12}[\d一二三四五六七八九十]+ ?(?:号|號|栋|幢|室|单元|楼|樓|组)|` +
		`(?i)\b\d+[a-z]?,? (?:[\pL\d.'-]+ ){1,4}(?:st|street|rd|road|ave|avenue|blvd|boulevard|ln|lane|dr|drive|way|ct|court|pl|place)\b`)
)

func isChineseName(value string) bool {
	const longest = 45
	return value != "" && len(value) <= longest && value[0] >= utf8.RuneSelf && chineseName.MatchString(value) && !placeEnding.MatchString(value)
}

func looksLikeName(value string) bool {
	if isChineseName(value) {
		return true
	}
	isNameWord := func(w string) bool { return hasWord(nameWords, w) }
	return latinName.MatchString(value) && slices.ContainsFunc(splitName(value), isNameWord)
}
