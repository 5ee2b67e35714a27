package app

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"
	"golang.org/x/crypto/ssh"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// surroundings is what an example may take for granted.
const surroundings = `
public_url: https://sluice.example.com
sources:
  dw: {url: "postgres://dq@db/dw"}
  erp: {url: "mysql://dq@db/erp"}
  partner: {url: "ftp://files.example.com"}
  ds: {url: "dolphinscheduler+https://ds.example.com/dolphinscheduler", token: a-token}
  af: {url: "airflow+https://airflow.example.com", token: a-token}
slack: {bot_token: xoxb-1234, signing_secret: a-secret}
smtp: {url: "smtps://mail.example.com", from: dq@example.com}
aliyun: {access_key_id: an-id, access_key_secret: a-secret}
channels:
  data: {slack: C024BE91L}
people:
  lin: {email: lin@example.com, phone: "13800000000", wecom: LinWei}
jobs:
  orders_marker: {schedule: "0 1 * * *", wait_file: {source: partner, path: done}}
  orders_quality: {project: loans, after: [orders_marker], check: {source: dw, rules: [{scalar: select 0}]}}
`

var (
	// A block of another program's YAML says whose after the language.
	yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	secretRef = regexp.MustCompile(`\$\{(env|file):([^}]+)\}`)
	link      = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			texts[path] = read(t, path)
		}
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryExampleLoads(t *testing.T) {
	examples := map[string]string{}
	for _, path := range []string{"../../configs/example.yaml", "../../configs/compose/sluice.yaml"} {
		examples[filepath.Base(path)] = read(t, path)
	}
	for path, page := range pages(t) {
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
			examples[fmt.Sprintf("%s:%d", filepath.Base(path), 1+strings.Count(page[:at[2]], "\n"))] = complete(t, page[at[2]:at[3]])
		}
	}
	if len(examples) < 20 {
		t.Fatalf("found only %d examples", len(examples))
	}
	for name, text := range examples {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			provide(t, dir, text)
			config, err := Load(Env{Path: filepath.Join(dir, "sluice.yaml"), Clock: jobs.SystemClock{}, Secrets: &configs.Secrets{}, Log: slog.Default()}, Whole)
			if err != nil {
				t.Fatal(err)
			}
			config.Close()
		})
	}
}

// complete puts an example into its surroundings. A list is a table's rules.
func complete(t testing.TB, example string) string {
	t.Helper()
	if strings.HasPrefix(example, "- ") {
		example = "jobs:\n example:\n  check:\n   source: dw\n   tables:\n   - table: t\n     rules:" + strings.ReplaceAll("\n"+example, "\n", "\n     ")
	}
	var own, rest yaml.Node
	if yaml.Unmarshal([]byte(example), &own) != nil || yaml.Unmarshal([]byte(surroundings), &rest) != nil {
		return example // and the loader says what is wrong with it
	}
	fill(own.Content[0], rest.Content[0], true)
	text, err := yaml.Marshal(&own)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func fill(own, rest *yaml.Node, top bool) {
	for entry := range slices.Chunk(rest.Content, 2) {
		i := slices.IndexFunc(own.Content, func(key *yaml.Node) bool { return key.Value == entry[0].Value })
		if i < 0 {
			own.Content = append(own.Content, entry...)
		} else if top && slices.Contains([]string{"sources", "people", "jobs"}, entry[0].Value) {
			fill(own.Content[i+1], entry[1], false)
		}
	}
}

// provide writes the config, and the secrets and files that it names.
func provide(t testing.TB, dir, config string) {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := ssh.MarshalPrivateKey(private, "")
	host, _ := ssh.NewPublicKey(public)
	files := map[string]string{
		"sluice.yaml": config, "id_ed25519": string(pem.EncodeToMemory(key)), "known_hosts": "files.example.com " + string(ssh.MarshalAuthorizedKey(host)),
		"target/manifest.json": `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}, "nodes": {}}`,
	}
	for _, m := range secretRef.FindAllStringSubmatch(config, -1) {
		if m[1] == "env" {
			t.Setenv(m[2], secretLike(m[2]))
		} else {
			files[m[2]] = secretLike(m[2])
		}
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func secretLike(name string) string {
	for _, kind := range [][2]string{
		{"DINGTALK_URL", "https://oapi.dingtalk.com/robot/send?access_token=t"}, {"FEISHU_URL", "https://open.feishu.cn/open-apis/bot/v2/hook/t"},
		{"HOOK", "https://hook.example.com/send?key=k"}, {"URL", "https://hook.example.com/send?key=k"},
		{"SLACK_BOT", "xoxb-1234"}, {"SLACK_APP", "xapp-1234"}, {"AES", strings.Repeat("A", 43)},
	} {
		if strings.Contains(name, kind[0]) {
			return kind[1]
		}
	}
	return "valueof" + strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	notInAnchor := regexp.MustCompile(`[^\pL\pN _-]`)
	for path, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(page, ""), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if m[2] != "" && !slices.ContainsFunc(strings.Split(read(t, target), "\n"), func(line string) bool {
				heading := notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimLeft(line, "# ")), "")
				return strings.HasPrefix(line, "#") && "#"+strings.ReplaceAll(heading, " ", "-") == m[2]
			}) {
				t.Errorf("%s: %s has no heading %s", path, target, m[2])
			}
		}
	}
}

func TestTheArchitecturePageNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	files, err := doublestar.Glob(os.DirFS("../.."), "{adapters,bot,cmd,configs,e2e,jobs,storage}/**/*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	reported := map[string]bool{}
	for _, file := range files {
		folder := filepath.Dir(file)
		if !strings.Contains(string(page), "`"+folder+"`") && !reported[folder] {
			reported[folder] = true
			t.Errorf("docs/architecture.md has no line for %s", folder)
		}
	}
}
