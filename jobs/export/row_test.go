package export

import (
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
)

func TestARowsFieldDecidesAboutItsValue(t *testing.T) {
	columns := []Column{{Name: "type"}, {Name: "value", Type: Number}, {Name: "new_value"}}
	masker := Spec{}.RowMasker(mask.NewExit(new(configs.Secrets).Redact), columns)
	if got := masker.Text([]any{"email", "3000000", nil}, 1); got != "3000000" {
		t.Errorf("a measure of mails is %s", got)
	}
	if got := masker.Text([]any{"user", nil, `{"name":"Ann","level":2}`}, 2); got != `{"name":"A**","level":2}` {
		t.Errorf("a user is %s", got)
	}
}
