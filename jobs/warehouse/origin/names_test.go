package origin

import (
	"slices"
	"testing"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestAValueIsFollowedThroughNamesThatTheQueryGives(t *testing.T) {
	// Each query has one column, `s`. It may be made from something called `secret`, or not.
	for query, want := range map[string]bool{
		"select upper(secret) s from (select note as secret from u) x":                   true,
		"with c as (select id + 1 as secret from u) select max(secret) s from c":         true,
		"with c(secret) as (select note from u) select secret as s from c":               true,
		"select secret + 1 s from (select count(*) as secret from u) x":                  false,
		"select id s from (select id, note as secret from u) x":                          false,
		"with a as (select * from b), b as (select secret s from t) select * from a":     true,
		"with a as (select s from b), b as (select secret s from t) select s from a":     true,
		"with a as (select id s from u), b as (select secret from t, a) select s from a": false,
		"select id s from u union corresponding select secret as s from t":               true,
		"select dictGet('people', 'secret', id) s from u":                                true,
		"select tupleElement(note, 'secret') s from u":                                   true,
		"select xpath('//secret/text()', note) s from u":                                 true,
		"select j.s from u, json_table(note, '$' columns (s text path '$.secret')) j":    true,
		"select json_build_array((select id from u where note = 'secret')) s":            false,
	} {
		o := read(anyEngine{}, query, twoTables).Of([]warehouse.Column{{Name: "s"}})[0]
		if got := o.Unknown || slices.Contains(o.Names(), "secret"); got != want {
			t.Errorf("%s\ngives %+v", query, o)
		}
	}
}

func TestAColumnNamedLikeAUnitOfTimeIsNoConstant(t *testing.T) {
	for _, name := range []string{"year", "day", "time", "zone"} {
		if o := byNames(anyEngine{}, "select max("+name+") from people").Any(); !slices.Contains(o.Names(), name) {
			t.Errorf("max(%s) gives %+v", name, o)
		}
	}
}
