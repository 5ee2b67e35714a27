package sqltext

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var anySyntax = Syntax{Backticks: true, DollarQuotes: true}

func TestAccess(t *testing.T) {
	for script, want := range map[string]string{
		"insert into mart.t (a, b) select a, b from ods.s join d using (a)":        "[ods.s d] -> [mart.t]",
		"INSERT OVERWRITE TABLE t PARTITION (dt = '1') SELECT * FROM s":            "[s] -> [t]",
		"insert ignore t select replace(a, 'x', 'y'), insert(a, 1, 2, 'z') from s": "[s] -> [t]",
		"insert or replace into t select * from s; replace into u values (1)":      "[s] -> [t u]",
		"insert into t select * from s on conflict (a) do update set b = 1":        "[s] -> [t]",
		"insert into t select * from s on duplicate key update b = 1, c = 2":       "[s] -> [t]",
		"insert into t select * from s where id > (select max(id) from t)":         "[s] -> [t]",
		"insert into t table s": "[s] -> [t]",
		`insert into "My Schema"."Order Items" select * from ` + "`ods`.`订单`":                                                           "[ods.订单] -> [My Schema.Order Items]",
		"update only t set a = s.a, b = 2 from s, r where s.id = t.id":                                                                  "[s r] -> [t]",
		"update t x join s on s.id = x.id set x.a = (select max(a) from r), b = 1":                                                      "[s r] -> [t]",
		"update x set a = 1 from dbo.t as x join s on s.id = x.id":                                                                      "[s] -> [dbo.t]",
		"delete from t using s, r where s.id = t.id":                                                                                    "[s r] -> [t]",
		"delete x from t x join s using (id)":                                                                                           "[s] -> [t]",
		"merge into t using s on 1 = 1 when matched then update set a = 1, b = 2 when not matched then insert (a) values (1)":           "[s] -> [t]",
		"merge into t x using (select * from s) y on 1 = 1 when matched then delete":                                                    "[s] -> [t]",
		"with moved as (delete from q returning *), c as (select * from s) insert into t select * from moved, c":                        "[s] -> [q t]",
		"create table if not exists u (a int); create table t as select * from s; create or replace view v as select * from t":          "[s] -> [u t v]",
		"create table t (a int references p on update cascade on delete set null)":                                                      "[] -> [t]",
		"select * into t from s; select * into temp u from r for update":                                                                "[s r] -> [t]",
		"truncate table a, only b restart identity; truncate c":                                                                         "[] -> [a b c]",
		"select truncate(a, 2), copy, merge from s":                                                                                     "[s] -> []",
		"copy t (a, b) from '/in.csv'; copy s to '/out.csv'; copy (select * from r) to stdout":                                          "[s r] -> [t]",
		"load data local infile '/in.csv' replace into table t":                                                                         "[] -> [t]",
		"refresh materialized view concurrently mart.v":                                                                                 "[] -> [mart.v]",
		"create temporary table w as select * from s; insert into w select 1; insert into t select * from w":                            "[s] -> [t]",
		"select * into #w from s; insert into t select * from #w":                                                                       "[s] -> [t]",
		"drop table if exists w; create table w as select * from s; insert into t select * from w; drop table w":                        "[s] -> [t]",
		"insert into history select * from stage; truncate stage":                                                                       "[stage] -> [history stage]",
		"create table m.t_new as select * from s; alter table m.t rename to t_old; alter table m.t_new rename to t; drop table m.t_old": "[s] -> [m.t]",
		"rename table t to t_old, t_new to t":                                                                                           "[t_new] -> [t t_old]",
		"alter table t rename column a to b; alter table t rename a to b":                                                               "[] -> []",
		"exchange tables t and t_new":                                                                                                   "[t t_new] -> [t t_new]",
		"alter table t exchange partition p1 with table s; alter table u replace partition 1 from r":                                    "[s r] -> [t u]",
		"alter table t drop partition p1; alter table u delete where a in (select a from s)":                                            "[s] -> [t u]",
		"use mart; insert into t select * from ods.s":                                                                                   "[ods.s] -> [mart.t]",
		"set search_path to mart; insert into t select 1":                                                                               "[] -> [mart.t]",
		"do $$ begin if true then insert into t select * from s; end if; end $$":                                                        "[s] -> [t]",
		"grant insert, update on t to etl; explain delete from t; select 'insert into t' -- delete from t":                              "[] -> []",
		"create function f() returns void as $$ delete from t $$ language sql":                                                          "[] -> []",
	} {
		access := anySyntax.Access(script)
		if got := fmt.Sprint(access.Reads, " -> ", access.Writes); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestAccessReadsAnyJumbleOfKeywords(t *testing.T) {
	words := strings.Fields(`insert into update delete from merge using create table temp drop truncate copy to rename alter
		exchange tables partition with select set use search_path do $$ as t . , ; ( ) # ""`)
	rapid.Check(t, func(t *rapid.T) {
		access := anySyntax.Access(strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), " "))
		for _, name := range append(access.Reads, access.Writes...) {
			if len(name) == 0 {
				t.Fatalf("an empty name in %v", access)
			}
		}
	})
}
