package app

import "github.com/sluicebot/sluice/configs"

// Outline lists the names in a config.
type Outline struct{ Jobs, Sources []string }

// ReadOutline returns as many names as it can and ignores errors, because shell completion may run
// without the config's secrets.
func ReadOutline(env Env) Outline {
	r := root{Settings: defaultSettings()}
	configs.NewLoader(env.Secrets).File(env.Path).Decode(&r)
	c := &Config{Settings: r.Settings}
	c.loadJobs(env, WithJobs, r, &Config{})
	return Outline{Jobs: c.Graph.Names(), Sources: keysOf(r.Sources)}
}
