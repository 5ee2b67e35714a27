// Package starter holds the contents of the files that `sluice init` writes.
package starter

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
)

// Source is the database's name in the new config.
const Source = "dw"

// Options holds the arguments of `sluice init`.
type Options struct {
	Path           string // of the config
	URL, Webhook   string
	Language, Zone string
}

// File is a file to write.
type File struct {
	Path, Content string
	Secret        bool
	Optional      bool // if the file already exists, it is kept
}

//go:embed sluice.yaml.tmpl
var configText string

// fields holds the values for the template, each formatted as YAML.
type fields struct{ Zone, Language, URL, Password, ChannelKey, Webhook string }

// Files returns the config, followed by the files that hold its secrets. The config itself holds none.
func Files(o Options) ([]File, error) {
	address, err := databaseURL(o)
	if err != nil {
		return nil, err
	}
	var secrets []File
	inFile := func(name, secret string) string {
		secrets = append(secrets, File{Path: o.beside("secrets/" + name), Content: secret + "\n", Secret: true})
		return `"${file:secrets/` + name + `}"`
	}
	f := fields{Language: configs.Quote(o.Language)}
	if zone := cmp.Or(o.Zone, machineZone()); zone != "" {
		f.Zone = configs.Quote(zone)
	}
	rest, password, separated := database.CutPassword(address)
	f.URL = configs.Quote(rest)
	if !separated {
		f.URL = inFile(Source+".url", address)
	} else if password != "" {
		f.Password = inFile(Source+".password", password)
	}
	if webhook := strings.TrimSpace(o.Webhook); webhook != "" {
		f.ChannelKey = "webhook"
		// A WeCom webhook may also be only its key, or have the host of a private deployment.
		if strings.Contains(webhook, "/cgi-bin/webhook/") || !strings.Contains(webhook, "://") {
			f.ChannelKey = "wecom_webhook"
		}
		f.Webhook = inFile("team.webhook", webhook)
	}
	if len(secrets) > 0 {
		secrets = append(secrets, File{Path: o.beside("secrets/.gitignore"), Content: "*\n", Secret: true, Optional: true})
	}
	var config strings.Builder
	err = template.Must(template.New("").Parse(configText)).Execute(&config, f)
	return append([]File{{Path: o.Path, Content: config.String()}}, secrets...), err
}

// beside resolves a path from the config's folder.
func (o Options) beside(path string) string { return filepath.Join(filepath.Dir(o.Path), path) }

// databaseURL checks the URL. Its error does not repeat the URL, which may hold a password.
func databaseURL(o Options) (string, error) {
	address := strings.TrimSpace(o.URL)
	scheme, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(address), "jdbc:"), ":")
	if !slices.Contains(database.Schemes(), scheme) {
		return "", fmt.Errorf("the first argument must be the database's URL, which starts with one of: %s", strings.Join(database.Schemes(), ":, ")+":")
	}
	// The user typed the path from the current folder, but Sluice resolves it from the config's folder.
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok && filepath.Dir(o.Path) != "." && !filepath.IsAbs(path) {
		path, err := filepath.Abs(path)
		return "sqlite:" + path, err
	}
	return address, nil
}

// machineZone returns the name of this machine's time zone, or an empty string. It is written into
// the config, so that the schedules keep their times if the config moves to a server that uses UTC.
func machineZone() string {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	name := cmp.Or(os.Getenv("TZ"), linked)
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

var notInFileName = regexp.MustCompile(`[^\pL\pN_.-]+|^\.`)

// JobsFile returns the path of the file for a table's or schema's jobs.
func JobsFile(o Options, table string) string {
	return o.beside("jobs/" + notInFileName.ReplaceAllString(table, "_") + ".yaml")
}

// Example returns a file that shows a job in comments. Writing it also creates the folder for real jobs.
func Example(o Options) File {
	return File{Path: JobsFile(o, "example"), Optional: true, Content: `# Each YAML file in this folder holds jobs. "sluice suggest dw TABLE" prints a file like this one:
#
# jobs:
#   orders_quality:
#     schedule: "0 7 * * *"
#     check:
#       source: dw
#       tables:
#         - table: orders
#           rules:
#             - not_null: customer_id
#             - unique: id
`}
}
