package origin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// anyEngine has the syntax of several engines at once, and a catalog of two tables.
type anyEngine struct{ warehouse.Dialect }

func (anyEngine) Syntax() sqltext.Syntax { return sqltext.Syntax{Backticks: true} }
func (anyEngine) PrefersAliases()        {}

func twoTables(name warehouse.Name) relation {
	names, known := map[string]string{"t": "id secret sku", "u": "id note"}[name.String()]
	if !known {
		return undescribed()
	}
	var columns relation
	for column := range strings.FieldsSeq(names) {
		columns = append(columns, output{Origin: byName(column), name: column})
	}
	return columns
}

func TestOriginsOfAQuerysColumns(t *testing.T) {
	// Each case lists the result's columns. A ! marks those that may be made from `secret`.
	for query, want := range map[string]string{
		"select id, secret s, upper(secret), sku from t where secret > ''":                      "id !s !upper sku",
		"select distinct on (secret) id, t.secret::text from t order by secret":                 "id !secret",
		"select count(secret), count(*) filter (where secret > ''), sum(secret is null) from t": "a b c",
		"select sum(secret > 1), sum(if(secret > 1, id, 0)), sum(if(id > 1, secret, 0)) from t": "a b !c",
		"select case when secret > 1 then 'high' end, rank() over (order by secret) from t":     "!a b",
		"select percentile_cont(0.5) within group (order by secret), 2 * id from t":             "!a b",
		"select t, t::text, row_to_json(t), to_jsonb(t.*), (t).id, hash(*), id from t":          "!a !b !c !d !e !f id",
		"select row_to_json(u), not secret from t, u":                                           "a !b",
		"select * from t x(a, b)": "a !b sku",
		"with c(a, b) as (select id, secret from t) select b, a from c":                                                        "!b a",
		"select upper, id from (select upper(secret), id from t) x":                                                            "!upper id",
		"select column2 from t, lateral (values (1, secret)) v":                                                                "!column2",
		"select * from (select id, secret as note from t) x join u using (id)":                                                 "id !note !note",
		"select upper(secret), o.*, id from other o":                                                                           "!upper x y id",
		"select row_to_json(o), b from other o(a, b)":                                                                          "!a !b",
		"select id, note from u union select id, secret from t":                                                                "id !note",
		"(select id from u) union all (select secret from t) order by 1":                                                       "!id",
		"select (select max(secret) from t), exists (select secret from t), note from u":                                       "!a b note",
		"select value, id from t, jsonb_each_text(to_jsonb(t))":                                                                "!value id",
		"select x, g from t cross join unnest(secret) as a(x), generate_series(1, 3) g":                                        "!x g",
		"select note->>'secret', json_extract(note, '$.a.secret'), note->>'sku', 'secret' from u":                              "!a !b c d",
		"select secret as s, s || 'x', id from t":                                                                              "!s !b id",
		"with secret as s select s, id from t":                                                                                 "!s id",
		"select p, id from t array join secret as p":                                                                           "!p id",
		"select * replace (secret as id) from t":                                                                               "!id !secret !sku",
		"select * except (sku) from t":                                                                                         "id !secret",
		"select v, id from t unpivot (v for k in (secret))":                                                                    "!v id",
		"select binary secret, `secret` `x` from t":                                                                            "!a !x",
		"select string_agg(sku, ',' order by secret), array_agg(secret order by id) from t":                                    "a !b",
		"select x.secret a, x.sku b from u, jsonb_to_record(note) x(secret text, sku text)":                                    "!a b",
		"select table_to_xml('t', true, true, '')":                                                                             "!a",
		"select split_part(note, '&secret=', 2), substring(note from 'secret:([^,]+)'), split_part(note, 'sku=', 2) from u":    "!a !b c",
		"select json_extract(note, '$.*'), jsonb_path_query(note, '$.**'), json_extract(note, '$.a[*].sku') from u":            "!a !b c",
		"explain select secret from t":                                                                                         "!plan",
		"create view v as select id, secret as s from t":                                                                       "id !s",
		"with recursive r(a, b, c, d) as (select secret, '', '', id from t union select a, a, b, d from r) select c, d from r": "!c d",
	} {
		var columns []warehouse.Column
		for name := range strings.FieldsSeq(want) {
			columns = append(columns, warehouse.Column{Name: strings.TrimPrefix(name, "!")})
		}
		var got []string
		for i, o := range read(anyEngine{}, query, twoTables).Of(columns) {
			if o.Unknown || slices.Contains(o.Names(), "secret") {
				got = append(got, "!"+columns[i].Name)
			} else {
				got = append(got, columns[i].Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", query, got, want)
		}
	}
}

func TestWorkOnAQueryIsBounded(t *testing.T) {
	query := "select secret as a0"
	for i := 1; i < 200; i++ {
		query += fmt.Sprintf(", a%d + a%[1]d as a%d", i-1, i)
	}
	if o := read(anyEngine{}, query+", 1 from t", twoTables).First(200)[199]; !o.Unknown && !slices.Contains(o.Names(), "secret") {
		t.Errorf("got %+v", o)
	}
}

func TestBrokenSQLIsReadWithoutAPanic(t *testing.T) {
	words := strings.Fields("with recursive r ( a ) as ( select distinct on ( t . * ) , f ( x ) y from t x ( a ) join u using ( id ) union values ( 1 ) ) table r")
	for from := range words {
		for to := from; to <= len(words); to++ {
			query := strings.Join(slices.Concat(words[:from], words[to:]), " ")
			if got := read(anyEngine{}, query, twoTables).Of(make([]warehouse.Column, 2)); len(got) != 2 {
				t.Errorf("%s: got %v", query, got)
			}
		}
	}
}
