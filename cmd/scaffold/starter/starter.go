// Package starter words the files of `sluice init`.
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

// Source is the name that the database gets.
const Source = "dw"

// Options is what the user gave.
type Options struct {
	Path           string // of the config
	URL, Webhook   string
	Language, Zone string
}

// File is one to be written.
type File struct {
	Path, Content string
	Secret        bool
	Optional      bool // one that is already there will do
}

//go:embed sluice.yaml.tmpl
var configText string

// fields are the template's, each as YAML.
type fields struct{ Zone, Language, URL, Password, ChannelKey, Webhook string }

// Files returns the config, which holds no secret, and then the files that do.
func Files(o Options) ([]File, error) {
	address, err := databaseURL(o)
	if err != nil {
		return nil, err
	}
	var secrets []File
	keep := func(name, secret string) string {
		secrets = append(secrets, File{Path: o.beside("secrets", name), Content: secret + "\n", Secret: true})
		return `"${file:secrets/` + name + `}"`
	}
	f := fields{Language: configs.Quote(o.Language)}
	if zone := cmp.Or(o.Zone, machineZone()); zone != "" {
		f.Zone = configs.Quote(zone)
	}
	if rest, password, clean := database.CutPassword(address); !clean {
		f.URL = keep(Source+".url", address)
	} else if f.URL = configs.Quote(rest); password != "" {
		f.Password = keep(Source+".password", password)
	}
	if webhook := strings.TrimSpace(o.Webhook); webhook != "" {
		// A key alone, or a private deployment's address, is WeCom's too.
		if f.ChannelKey = "webhook"; strings.Contains(webhook, "/cgi-bin/webhook/") || !strings.Contains(webhook, "://") {
			f.ChannelKey = "wecom_webhook"
		}
		f.Webhook = keep("team.webhook", webhook)
	}
	if len(secrets) > 0 {
		secrets = append(secrets, File{Path: o.beside("secrets", ".gitignore"), Content: "*\n", Secret: true, Optional: true})
	}
	var config strings.Builder
	err = template.Must(template.New("").Parse(configText)).Execute(&config, f)
	return append([]File{{Path: o.Path, Content: config.String()}}, secrets...), err
}

func (o Options) beside(path ...string) string {
	return filepath.Join(append([]string{filepath.Dir(o.Path)}, path...)...)
}

// databaseURL never quotes what it refuses, which may be a password.
func databaseURL(o Options) (string, error) {
	address := strings.TrimSpace(o.URL)
	scheme, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(address), "jdbc:"), ":")
	if !slices.Contains(database.Schemes(), scheme) {
		return "", fmt.Errorf("the database's URL comes first, and starts with one of: %s", strings.Join(database.Schemes(), ":, ")+":")
	}
	// The path was typed for this folder, and is read from the config's.
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok && filepath.Dir(o.Path) != "." && !filepath.IsAbs(path) {
		path, err := filepath.Abs(path)
		return "sqlite:" + path, err
	}
	return address, nil
}

// machineZone pins the schedules, which would move with the config to a server in UTC.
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

// JobsFile is where the jobs for a table or schema go.
func JobsFile(o Options, table string) string {
	return o.beside("jobs", notInFileName.ReplaceAllString(table, "_")+".yaml")
}

// Example is a file that shows a job in comments, and makes the folder for real ones.
func Example(o Options) File {
	return File{Path: JobsFile(o, "example"), Optional: true, Content: `# Every file in this folder holds jobs. ` + "`sluice suggest dw TABLE`" + ` prints one like this:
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
