package shell_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var shebangs = []string{"", "#!/bin/sh\n", "#!/bin/bash\n", "#!/usr/bin/env bash\n", "#!/bin/bash -u\n"}

func TestAFailingCommandFailsTheScript(t *testing.T) {
	t.Parallel()
	for script, reason := range map[string]string{
		"missing_program | gzip > out.gz":                "exit status 127",
		"echo a | (exit 3) | cat":                        "exit status 3",
		"false\necho went on":                            "exit status 1",
		"{ false; echo went on; } | cat":                 "exit status 1",
		"rows=$(missing_program | wc -l)":                "exit status 127",
		"rows=$(false; echo 5)":                          "exit status 1",
		"load() { false | cat; echo went on; }\nload":    "exit status 1",
		"(exit 4) | yes | head -n 1":                     "exit status 4",
		"yes | (exit 5)":                                 "exit status 5",
		"sh -c 'kill -s PIPE $$' | cat # cat still read": "exit status 141",
	} {
		for _, shebang := range shebangs {
			out := run(t.Context(), t, t.TempDir(), shebang+script, "", attempt)
			if out.State != jobs.Failed || !strings.HasPrefix(out.Reason.String(), reason) {
				t.Errorf("%q: got %s, %q; want %s", shebang+script, out.State, out.Reason, reason)
			}
		}
	}
}

func TestPipesThatWorkStillPass(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"yes | head -n 1":                                      "y",
		"yes|cat|head -n 1":                                    "y",
		"while :; do echo 行; done | head -n 1":                 "行",
		"if yes | grep -q y; then echo found; fi":              "found",
		"if ! yes | grep -q y; then echo lost; fi; echo end":   "end",
		`first=$(yes | head -n 1); echo "$first"`:              "y",
		"first=`yes \\`echo n\\` | head -n 1`; echo $first":    "n",
		"cat <<EOF | tr a b |\n$(yes a | head -n 1)\nEOF\ncat": "b",
		"yes \\\n  | head -n 1 # a | b":                        "y",
		"case a in a|b) echo 'c | d' | cat;; esac":             "c | d",
		"{ grep x /dev/null || true; } | wc -l | tr -d ' '":    "0",
		"set +e +o pipefail; false; false | echo allowed":      "allowed",
		"echo 订单 | cat; yes | sed 1q":                          "订单\ny",
	} {
		for _, shebang := range shebangs {
			out := run(t.Context(), t, t.TempDir(), shebang+script, "", attempt)
			if out.State != jobs.Passed || locale.Join(locale.Lines, out.Log...).String() != want {
				t.Errorf("%q: got %s, %q; want %q", shebang+script, out.State, out.Log, want)
			}
		}
	}
}
