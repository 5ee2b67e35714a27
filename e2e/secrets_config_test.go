package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/sluicebot/sluice/e2e/harness"
)

// In these configs ODD(name) and PLAIN(name) stand for a marker, and INURL(name) for an odd one
// that is percent-encoded. WEB, FTP, SMTP and PG are parrots, and SHUT a port on which nothing listens.
const (
	plantedJobs = `
heartbeat: {url: "http://WEB/beat/PLAIN(beat)"}
vars: {key: "${env:IN_VARS}"}
sources:
  pg:      {url: "postgres://dq:INURL(pgurl)@PG/dw?sslmode=disable"}
  pg_key:  {url: "postgres://dq@PG/dw?sslmode=disable", password: ODD(pgkey)}
  pg_jdbc: {url: "jdbc:postgresql://PG/dw?sslmode=disable&user=dq&password=INURL(jdbc)"}
  pg_env:  {url: "${env:WHOLE_URL}"}
  my:      {url: "mysql://dq:INURL(my)@SHUT/dw"}
  ch:      {url: "clickhouse://dq:INURL(ch)@WEB/dw"}
  ms:      {url: "sqlserver://dq:INURL(ms)@SHUT?database=dw"}
  ora:     {url: "oracle://dq:INURL(ora)@SHUT/dw"}
  trino:   {url: "trino://dq@SHUT/hive?accessToken=PLAIN(trino)"}
  lite:    {url: "sqlite:lite.db"}
  ftp:     {url: "ftp://dq:INURL(ftpurl)@FTP"}
  ftp_key: {url: "ftp://dq@FTP/in", password: ODD(ftpkey)}
  sftp:    {url: "sftp://dq@SHUT", key_file: id_broken, key_passphrase: ODD(phrase), host_key: "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s"}
  ds:      {url: "dolphinscheduler+http://WEB/ds", token: "${file:ds.token}"}
  af:      {url: "airflow+http://dq:INURL(afurl)@WEB/af"}
  af_in:   {url: "airflow+http://WEB/granting", user: dq, password: ODD(afkey)}
  af_key:  {url: "airflow+http://WEB/af", token: PLAIN(aftoken)}
watch: [{source: pg, schema: ods}]
people: {lin: {wecom: lin, phone: "13800000000", token: PLAIN(lin)}}
grants: [{who: [lin], can: [all]}]
jobs:
  check_${db}:
    for_each: [{db: pg}, {db: pg_key}, {db: pg_jdbc}, {db: pg_env}, {db: my}, {db: ch}, {db: ms}, {db: ora}, {db: trino}]
    check: {source: "${db}", rules: [{scalar: select 0}]}
  wait_${at}:
    for_each: [{at: ftp}, {at: ftp_key}, {at: sftp}]
    wait_file: {source: "${at}", path: a, attempts: 1}
  start_${at}:
    for_each: [{at: af}, {at: af_in}, {at: af_key}]
    trigger: {source: "${at}", workflow: w, params: {key: "${env:IN_PARAMS}"}}
  start_ds: {trigger: {source: ds, project: p, workflow: w}}
  bad_sql:  {check: {source: lite, rules: [{scalar: "select no_such_${env:IN_SQL}"}, {bad_rows: "select 1 where '${env:IN_SQL}' > ''"}, {bad_rows: "select 1 as cut_off_by_its_name where '${env:IN_SQL}' > ''"}]}}
  rows:     {monitor: {source: lite, query: "select '${env:IN_SQL}' as key"}}
  script:   {sql: {source: lite, script: "insert into no_such_${env:IN_SQL} values (1)"}}
  signal:   {wait_sql: {source: lite, query: "select no_such_${env:IN_SQL}", attempts: 1}}
  marker:   {wait_file: {source: ftp, path: "${env:IN_SQL}.done", attempts: 1}}
  call:     {http: {url: "http://dq:INURL(basic)@WEB/call?api_key=PLAIN(query)", headers: {Token: PLAIN(header)}, body: {key: "${key}"}}}
  call_env: {http: {url: "http://SHUT/${env:IN_SQL}"}}
  shell:    {shell: {run: "env | grep PLANTE[D]; echo ${env:IN_SQL}; false", env: {GIVEN: "${env:GIVEN}", PGPASSWORD: ODD(shell)}}}
aliyun: {access_key_id: LTAI5tExample, access_key_secret: ODD(aliyun), api_url: "http://WEB/aliyun"}
channels:
  room:  {room: oncall}
  robot: {wecom_webhook: "http://WEB/robot/send?key=PLAIN(robot)"}
  hook:  {webhook: {url: "http://WEB/hook/PLAIN(hook)", headers: {Authorization: "Bearer PLAIN(bearer)"}, body: '{"key": "${env:IN_SQL}", "text": {{.Text}}}'}}
  ding:  {webhook: {url: "http://WEB/robot/send?access_token=PLAIN(ding)", secret: ODD(sign)}}
  sms:   {aliyun_sms: {to: [lin], sign_name: dq, template_code: SMS_1}}
  app:   {wecom_app: [lin]}
  slack: {slack: C024BE91L}
  mail:  {email: [dq@example.com]}
`
	plantedPlatforms = `
slack: {bot_token: xoxb-PLAIN(bot), app_token: xapp-PLAIN(socket), signing_secret: PLAIN(signing), api_url: "http://WEB/slack/"}
wecom:
  bot: {id: aib1, secret: ODD(wecom), ws_url: "ws://WEB/ws"}
  app: {corp_id: ww1, agent_id: 1, secret: ODD(app), token: PLAIN(apptoken), aes_key: PLAIN(appaes00000000000000000000000), api_url: "http://WEB/granting"}
smtp: {url: "smtp://dq@SMTP", password: ODD(smtp), from: dq@example.com}
`
	// otherPlatforms has the keys that rule out some of those above.
	otherPlatforms = `
slack: {bot_token: xoxb-PLAIN(bot), api_url: "http://SHUT/slack/"}
wecom:
  bot: {token: PLAIN(bottoken), aes_key: PLAIN(botaes00000000000000000000000)}
  app: {corp_id: ww1, agent_id: 1, secret: ODD(app), api_url: "http://WEB/app"}
smtp: {url: "smtp://dq:INURL(smtpurl)@SMTP", from: dq@example.com}
`
)

var placeholder = regexp.MustCompile(`(ODD|PLAIN|INURL)\((\w+)\)`)

func plant(config string) string {
	return placeholder.ReplaceAllStringFunc(config, func(found string) string {
		switch m := placeholder.FindStringSubmatch(found); m[1] {
		case "ODD":
			return strconv.Quote(oddMarker(m[2]))
		case "INURL":
			return url.QueryEscape(oddMarker(m[2]))
		default:
			return plainMarker(m[2])
		}
	})
}

// holdsNoSecret names every other key of the config. ${env:…} can make a secret of any value,
// which the jobs above try in SQL, paths, parameters and scripts.
var holdsNoSecret = strings.Fields(`
	access_key_id after agent_id allow_empty api_url approval attempts ca_file calendar can columns corp_id critical data_dir
	default description details dir due email encoding environment_code events every exclude follow for_each format from groups
	holidays host_key id if_failed if_not_passed include info job jobs key_file known_hosts language limit listen manifest mask
	max_file max_queries max_rows max_text message method min_size notify offset owners params path period phone priority project
	projects public_url query reads rerun retries retry_delay robot room run runs schedule schema script severity sign_name slack
	source stable_for starttls success table template template_code tenant timeout timezone title tls to unmask until user vars
	warning wecom wecom_app wecom_bot where who workdays worker_group workflow writes ws_url`)

type schemaNode struct {
	Properties map[string]*schemaNode
	Others     json.RawMessage `json:"additionalProperties"`
}

// leaves returns the paths of the values below a node, with * for a name of the user's.
func (n *schemaNode) leaves(path string) (paths []string) {
	for key, below := range n.Properties {
		if key != "defaults" && key != "rules" { // a job's keys again, and SQL
			paths = append(paths, below.leaves(path+"."+key)...)
		}
	}
	if entry := new(schemaNode); json.Unmarshal(n.Others, entry) == nil {
		paths = append(paths, entry.leaves(path+".*")...)
	}
	if len(paths) == 0 {
		return []string{path}
	}
	return paths
}

func plantedAt(value any, path []string) bool {
	mapping, _ := value.(map[string]any)
	if len(path) == 0 {
		text := fmt.Sprint(value)
		return strings.Contains(text, stem) || strings.Contains(text, "${")
	}
	for key, below := range mapping {
		if (path[0] == "*" || path[0] == key) && plantedAt(below, path[1:]) {
			return true
		}
	}
	return false
}

func TestEverySecretOfTheSchemaIsPlanted(t *testing.T) {
	t.Parallel()
	var schema schemaNode
	if err := json.Unmarshal([]byte(harness.New(t, "").CLI("schema").Stdout), &schema); err != nil {
		t.Fatal(err)
	}
	var configs []any
	for _, platforms := range []string{plantedPlatforms, otherPlatforms} {
		var config any
		if err := yaml.Unmarshal([]byte(plant(plantedJobs+platforms)), &config); err != nil {
			t.Fatal(err)
		}
		configs = append(configs, config)
	}
	paths := schema.leaves("")
	if !slices.Contains(paths, ".sources.*.password") {
		t.Fatalf("the schema was not understood: %q", paths)
	}
	for _, path := range paths {
		keys := strings.Split(path, ".")[1:]
		named := strings.Split(strings.TrimSuffix(path, ".*"), ".")
		if !slices.Contains(holdsNoSecret, named[len(named)-1]) && !slices.ContainsFunc(configs, func(config any) bool { return plantedAt(config, keys) }) {
			t.Errorf("%s is new: plant a marker in it, or list it in holdsNoSecret", path[1:])
		}
	}
}

// slips are the ways in which people get a secret's line wrong. Each is made on every line at once.
var slips = [][2]string{
	{`://`, `x://`},
	{`://`, `:/`},
	{`://`, `://[`},
	{`@127.0.0.1:`, `@127.0.0.1:port`},
	{`%26`, `%zz#?@ `},
	{`\b(password|token|secret|url|key_passphrase): `, `${1}x: `},
	{`\b(password|token|secret|url|wecom_webhook): ("(?:[^"\\]|\\.)*"|[\w-]+)`, `$1: [$2, b]`},
	{`\b(password|token|secret|url|wecom_webhook): ("(?:[^"\\]|\\.)*"|[\w-]+)`, `$1: {a: $2}`},
	{`\b(password|token|secret): ("(?:[^"\\]|\\.)*"|[\w-]+)`, `$1: $2, $1: $2`},
	{`\b(password|token|secret): ` + stem, `$1:` + stem},
	{`wecom_webhook:`, `wecom:`},
	{`xoxb-|xapp-|aes0`, ``},
	{stem + `"`, stem},
}
