package shell_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/shell"
)

func TestSecretInRunArrivesAsAValue(t *testing.T) {
	scripts := []string{
		`printf %s ${env:GIVEN} > out`,
		`printf %s "${env:GIVEN}" > out`,
		`printf %s '${env:GIVEN}' > out`,
		`none=; printf %s $none${env:GIVEN}'' > out`,
		`P=${env:GIVEN}; export Q=${env:GIVEN}; test "$P" = "$Q"; printf %s "$P" > out # ${env:GIVEN}`,
		`printf %s "$(printf %s ${env:GIVEN} | cat)" > out`,
		"printf %s \"`printf %s '${env:GIVEN}'`\" > out",
		"P=$(cat <<EOF\n${env:GIVEN}\nEOF\n); printf %s \"$P\" > out",
		"#!/bin/bash\n[[ ${env:GIVEN} == \"${env:GIVEN}\" ]]; printf %s $'${env:GIVEN}' > out",
		`sh -c 'printf %s "$1"' sh ${env:GIVEN} > out`,
	}
	for _, text := range append([]string{"ab$(touch made)cd", "pa$word", "$bizdate"}, hostile...) {
		secret := "<" + text + ">"
		t.Setenv("GIVEN", secret)
		for _, script := range scripts {
			dir := t.TempDir()
			out := run(t.Context(), t, dir, script, "", attempt)
			got, _ := os.ReadFile(filepath.Join(dir, "out"))
			files, _ := os.ReadDir(dir)
			if out.State != jobs.Passed || string(got) != secret || len(files) != 1 {
				t.Errorf("%q with %q: got %s, %q and the files %v", script, secret, out.State, got, files)
			}
		}
	}
}

func TestSecretThroughVariablesArrivesAsAValue(t *testing.T) {
	const secret = `a'b" $(touch made) $bizdate ${yyyymmdd}`
	dir, secrets := t.TempDir(), &configs.Secrets{}
	if err := os.WriteFile(filepath.Join(dir, "key"), []byte(secret), 0o600); err != nil {
		t.Fatal(err)
	}
	loader := configs.NewLoader(secrets)
	root := loader.Parse(filepath.Join(dir, "sluice.yaml"), []byte(`
vars: {key: "${file:key}", words: "'${key}' ${yyyymmdd}"}
shell: {run: 'printf "%s|" ${words} "$KEY" > out', env: {KEY: "${key}"}}`))
	kind := shell.New(root.Key("shell").WithVars(root.Key("vars")), jobs.Env{Secrets: secrets})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	if out, err := kind.Step(t.Context(), attempt); err != nil || out.State != jobs.Passed {
		t.Fatalf("got %+v, %v", out, err)
	}
	if got := read(t, dir, "out"); got != secret+"|20270101|"+secret+"|" {
		t.Errorf("got %q", got)
	}
	if plan, _ := kind.Plan(attempt); !strings.Contains(fmt.Sprint(plan), `'[secret]' 20270101`) {
		t.Errorf("the plan is %v", plan)
	}
}

func TestSecretThatWouldBeReadAsCodeIsRefused(t *testing.T) {
	t.Setenv("GIVEN", "open sesame")
	for _, script := range []string{
		"cat <<'EOF'\n${env:GIVEN}\nEOF",
		"cat <<E\\OF\n${env:GIVEN}\nEOF",
		"echo $((${env:GIVEN} + 1))",
		"#!/bin/bash\n[[ ${env:GIVEN} -gt 1 ]]",
		`echo \${env:GIVEN}`,
		`eval "echo ${env:GIVEN}"`,
		`trap 'logout ${env:GIVEN}' EXIT`,
		`sudo /bin/bash -lc "load ${env:GIVEN}"`,
		`python3 -c "print('${env:GIVEN}')"`,
		`ssh etl load ${env:GIVEN}`,
		"sh <<EOF\nload ${env:GIVEN}\nEOF",
		`echo "load ${env:GIVEN}" | sh`,
		"#!/usr/bin/env python3\nprint('${env:GIVEN}')",
		`echo "${env:GIVEN}`,
		"${env:GIVEN}",
	} {
		_, err := build(".", script, "")
		if err == nil || !strings.Contains(err.Error(), "env: {") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: got %v", script, err)
		}
	}
}
