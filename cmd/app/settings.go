package app

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Settings are the service's own top-level keys in the config.
type Settings struct {
	Zone      Zone            `yaml:"timezone"`
	Language  locale.Language `yaml:"language"`
	DataDir   string          `yaml:"data_dir"`
	Listen    string          `yaml:"listen"`
	PublicURL string          `yaml:"public_url"`
	Retention Retention       `yaml:"retention"`
	Heartbeat Heartbeat       `yaml:"heartbeat"`
}

// Retention is how long history is kept.
type Retention struct {
	Runs    time.Duration `yaml:"runs"`
	Details time.Duration `yaml:"details"`
}

// Zone is a time zone by its IANA name.
type Zone struct{ *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) error {
	zone, err := time.LoadLocation(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a time zone; write a name such as Asia/Shanghai or UTC", text)
	}
	z.Location = zone
	return nil
}

func defaultSettings() Settings {
	return Settings{
		Zone: Zone{time.Local}, Language: locale.English, DataDir: "data", Listen: "127.0.0.1:8080",
		Retention: Retention{Runs: 400 * configs.Day, Details: 30 * configs.Day},
		Heartbeat: Heartbeat{Every: time.Minute},
	}
}

// check reports what is wrong with the settings, and returns them ready for use.
func (s Settings) check(file configs.Node) Settings {
	s.DataDir = file.Path(s.DataDir)
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	_, port, err := net.SplitHostPort(s.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		file.Key("listen").Errorf("listen: %q is not an address; write it as 127.0.0.1:8080, or 0.0.0.0:8080 for every interface", s.Listen)
	}
	if s.PublicURL != "" && !isWebURL(s.PublicURL) {
		file.Key("public_url").Errorf("public_url: %q is not a URL; write it as https://sluice.example.com", s.PublicURL)
	}
	if s.Retention.Runs < configs.Day || s.Retention.Details < time.Hour {
		file.Key("retention").Errorf("retention is too short; keep runs for at least 1d and details for at least 1h")
	}
	if s.Heartbeat.URL != "" && (!isWebURL(string(s.Heartbeat.URL)) || s.Heartbeat.Every < time.Second) {
		file.Key("heartbeat").Errorf("heartbeat needs an http or https url, and an `every` of at least 1s")
	}
	return s
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// URL returns the address at which a client on this machine reaches the service.
func (s Settings) URL() string {
	host, port, _ := net.SplitHostPort(s.Listen)
	if ip := net.ParseIP(host); host == "" || ip != nil && ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
