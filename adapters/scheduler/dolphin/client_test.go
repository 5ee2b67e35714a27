package dolphin

import (
	"fmt"
	"testing"

	"github.com/sluicebot/sluice/jobs"
)

func TestARefusalIsIdentifiedByItsCode(t *testing.T) {
	fault := func(code int, text string) jobs.Fault {
		return jobs.FaultOf(fmt.Errorf("start: %w", refusal{code, text}))
	}
	if fault(404, "refused") == fault(409, "refused") {
		t.Error("two codes count as one failure")
	}
	if fault(409, "run abc exists") != fault(409, "run def exists") {
		t.Error("one code counts as two failures")
	}
}
