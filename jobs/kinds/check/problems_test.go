package check_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const loans = `create table loans(id int, id_no varchar(18), channel varchar(8), amount decimal(10,2), score int, phone varchar(11), day date);
	insert into loans select i, case when i <= 17 then 'x' else '11010519491231002X' end,
		case when i <= 59 then 'douyin' when i <= 61 then 'web' else 'app' end, case when i <= 2 then -5 else 10 end,
		case when i % 12 = 0 then null else 1 end, '13800138000', '2026-12-30' from n where i <= 997;
	create table customers(id int); insert into customers select i from n where i <= 996`

func TestALineSaysWhatIsWrong(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, numbers(3), loans)
	w := newWorld(t, db).withFiles()
	yesterday := w.run("loans", `{metric: count(*), min: 1}`).Rules
	yesterday[0].Measured.Number = "12000"
	w.attempt.History = history{{Slot: slot.AddDate(0, 0, -7), State: jobs.Passed, Rules: yesterday}}
	for _, c := range []struct{ rule, en, zh string }{
		{`{not_null: score}`, `score is NULL in 83 of 997 rows`, `score 为空，异常 83 行（共 997 行）`},
		{`{not_null: score, where: id < 13, weak: true}`,
			`where id < 13, score is NULL in 1 of 12 rows (weak rule)`,
			`在 id < 13 的数据中，score 为空，异常 1 行（共 12 行）（弱规则）`},
		{`{not_null: score, allow: 5, name: every loan has a score}`,
			`"every loan has a score" did not pass: score is NULL in 83 of 997 rows; more than the 5 allowed`,
			`“every loan has a score”不通过：score 为空，异常 83 行（共 997 行）；超过允许的 5`},
		{`{accepted: channel, values: [app, web]}`,
			`channel has a value that is not on the list: "douyin" (59 rows)`,
			`channel 出现枚举范围外的值："douyin"（59 行）`},
		{`{accepted: channel, values: [app]}`,
			`channel has a value that is not on the list in 61 of 997 rows: "douyin" (59 rows), "web" (2 rows)`,
			`channel 出现枚举范围外的值，异常 61 行（共 997 行）："douyin"（59 行）、"web"（2 行）`},
		{`{format: id_no, is: cn_id_card}`, `id_no is not a valid ID number in 17 of 997 rows`, `id_no 不是有效的身份证号，异常 17 行（共 997 行）`},
		{`{range: amount, min: 0}`, `amount is below 0 in 2 of 997 rows: -5.00 (2 rows)`, `amount 小于 0，异常 2 行（共 997 行）：-5.00（2 行）`},
		{`{length: channel, max: 3}`, `the length of channel is above 3 in 59 of 997 rows: "douyin" (59 rows)`, `channel 的长度大于 3`},
		{`{pattern: channel, regex: "^[aw]"}`, `channel does not match its pattern in 59 of 997 rows: "douyin" (59 rows)`, `channel 不符合正则`},
		{`{unique: [channel, amount], where: id < 3}`, `in 2 of 2 rows: ("douyin", -5.00) (2 rows)`, `channel, amount 重复`},
		{`{references: id, to: {table: customers}}`, `id is not found in customers in 1 of 997 rows: 997 (1 row)`, `id 在 customers 中不存在`},
		{`{expect: amount > 0}`, `the condition amount > 0 is not met in 2 of 997 rows`, `不满足条件 amount > 0，异常 2 行`},
		{`{bad_rows: select 1}`, `the query returned 1 row: select 1`, `查询返回 1 行异常数据：select 1`},
		{`{scalar: select 1500}`, `the result of select 1500 is 1,500, and should be 0`, `select 1500 的结果为 1,500，应为 0`},
		{`{metric: avg(case when score is null then 1.0 else 0 end), max: 0.05, name: 评分空值率}`,
			`"评分空值率" did not pass: the result is 0.0832, above the maximum of 0.05`,
			`“评分空值率”不通过：结果为 0.0832，高于上限 0.05`},
		{`{metric: count(*), change: {against: 7d, max: 20%}}`,
			`row count fell 91.7% from 12,000 on 2026-12-25 (7 days earlier) to 997; the limit is 20%`,
			`行数从 2026-12-25（7 天前）的 12,000 下降到 997，降幅 91.7%，阈值为 20%`},
		{`{freshness: day, max_age: 72h30m}`,
			`the newest day is 3d 1h old (2026-12-30 00:00:00); the limit is 3d 30m`,
			`day 已有 3 天 1 小时未更新（最新值 2026-12-30 00:00:00），阈值为 3 天 30 分钟`},
		{`{reconcile: count(*), with: {table: customers}}`,
			`row count is 997 here and 996 in customers, a difference of 1`, `行数为 997，而 customers 为 996，相差 1`},
		{`{reconcile: count(*), by: id, with: {table: customers}}`, `row count differs from customers in 1 of 997 groups by id`, `997 组中有 1 组存在差异`},
		{`{columns: {id: text, gone: int}}`, `column id is integer, not text; column gone is missing`, `缺少字段 gone`},
		{`{not_null: gone}`, `"gone is not null" could not be checked: `, `“gone 不为空”未能检测：`},
		{`{range: channel, min: 0}`, `could not be checked: the column channel is`, `未能检测：字段类型不适用于该规则（`},
	} {
		line := render.RuleProblem(w.run("loans, details: {columns: [id]}", c.rule).Rules[0])
		if got := line.In(locale.English); !strings.Contains(got, c.en) {
			t.Errorf("%s\n got %s\nwant %s", c.rule, got, c.en)
		}
		if got := line.In(locale.Chinese); !strings.Contains(got, c.zh) {
			t.Errorf("%s\n got %s\nwant %s", c.rule, got, c.zh)
		}
	}
}

func TestWhichOffendingValuesAreNamed(t *testing.T) {
	db := sqlite(t)
	db.Do(t, numbers(4), `create table t(id int, channel text, phone text, remark text, secret_code text);
		insert into t select i, 'douyin', '13800138000', 'call 13800138000', 'k' from n where i <= 1500`)
	const listed = `{accepted: channel, values: [app]}`
	for name, c := range map[string]struct{ details, rule, want string }{
		"a masked column has none":          {"{}", `{accepted: phone, values: [none]}`, `1,500 rows`},
		"nor has a column in the mask list": {"{mask: [channel]}", listed, `1,500 rows`},
		"a mistyped mask withholds them":    {"{mask: [chanel]}", listed, `1,500 rows`},
		"text is masked as in the file":     {"{}", `{length: remark, max: 3}`, `: "call 138****8000" (1,500 rows)`},
		"counts are left out of a cut file": {"{limit: 10}", listed, `1,500 rows, such as "douyin"`},
		"only the first three are named":    {"{}", `{range: id, min: 5}`, `, such as 1 (1 row), 2 (1 row), 3 (1 row)`},
		"without files, codes are named":    {"none", `{accepted: channel, values: [app], where: id < 3}`, `list: "douyin" (2 rows)`},
		"without files, free text is not":   {"none", `{length: remark, max: 3}`, `1,500 rows`},
	} {
		result := newWorld(t, db).withFiles().run("t, details: "+c.details, c.rule).Rules[0]
		if got := result.Problem.String(); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want it to end in %s", name, got, c.want)
		}
	}
}

func TestADefaultNameIncludesTheWhere(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(v int, phone text); insert into t values (1, '')")
	result := newWorld(t, db).run("t", `{not_null: v, where: "phone = '13800138000'"}`).Rules[0]
	if got, want := result.Name.String(), "v is not null where phone = '138****8000'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheFilterOfAnEmptyTableIsMasked(t *testing.T) {
	db := sqlite(t)
	db.Do(t, "create table t(dt text, phone text)")
	result := newWorld(t, db).run(`t, where: "dt = '${yyyymmdd}' and phone = '13800138000'"`).Rules[0]
	if got, want := result.Problem.String(), "the table has no rows where dt = '20270101' and phone = '138****8000'"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
