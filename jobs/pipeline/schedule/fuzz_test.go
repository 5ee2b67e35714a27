package schedule

import (
	"strings"
	"testing"
	"time"
)

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"0 1 * * *", "0 0 2 L-2 * ? *", "0 0/15 22-2 ? JAN-MAR FRI#3", "@daily"} {
		f.Add(seed)
	}
	from := time.Date(2027, 3, 13, 12, 0, 0, 0, zone(f, "America/New_York"))
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ParseCron(text, from.Location(), nil)
		if err != nil {
			return
		}
		if next := c.Next(from); !next.IsZero() && (!next.After(from) || !c.Latest(next).Equal(next)) {
			t.Errorf("%q gives %s", text, next)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"a_${yyyymmdd-7*2}", "$[add_months(yyyyMMdd,-1)]", "$[HHmm-15/24/60] $${x} $bizdate"} {
		f.Add(seed)
	}
	slot := time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := ParseTemplate(text); err == nil && !strings.Contains(text, "$") && parsed.Render(slot) != text {
			t.Errorf("%q became %q", text, parsed.Render(slot))
		} else if err == nil && len(parsed.Render(slot)) > 4*len(text) {
			t.Errorf("%q grew to %q", text, parsed.Render(slot))
		}
	})
}
