package app

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/adapters/chat/room"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// built is a source or platform with the fingerprint of its settings. If the settings have not
// changed, a reload keeps it, together with its connections and rate limits.
type built[T any] struct {
	value       T
	fingerprint [sha256.Size]byte
}

func reuse[T any](old map[string]built[T], name string, n configs.Node, build func() T) built[T] {
	fingerprint := n.Fingerprint()
	if b, ok := old[name]; ok && b.fingerprint == fingerprint {
		return b
	}
	return built[T]{build(), fingerprint}
}

func (c *Config) loadSources(env Env, section configs.Node, old *Config) map[string]jobs.Source {
	c.sources = map[string]built[jobs.Source]{}
	byName := map[string]jobs.Source{}
	for _, pair := range section.Pairs() {
		b := reuse(old.sources, pair.Name, pair.Value, func() jobs.Source { return c.openSource(env, pair) })
		byName[pair.Name] = b.value
		if b.value != nil {
			c.sources[pair.Name] = b
		}
	}
	return byName
}

func (c *Config) openSource(env Env, pair configs.Pair) jobs.Source {
	var address string
	n := pair.Value.Key("url")
	if !n.Exists() {
		pair.Value.Errorf(`the source %q needs a url; write it as %[1]s: {url: "postgres://user@host/db"}`, pair.Name)
		return nil
	} else if !n.Decode(&address) {
		return nil
	}
	scheme, _, found := strings.Cut(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(address)), "jdbc:"), ":")
	var known []string
	for _, kind := range sources {
		if slices.Contains(kind.schemes, scheme) {
			return kind.open(pair.Value, jobs.SourceEnv{Name: pair.Name, URL: strings.TrimSpace(address), Scheme: scheme, Zone: c.Zone.Location, Clock: env.Clock})
		}
		known = append(known, kind.schemes...)
	}
	// Do not quote a URL that has no scheme: it may start with a user and password.
	if found && !strings.ContainsAny(scheme, "@/= ") {
		n.Unknown("kind of source", scheme, known)
	} else {
		n.Errorf("the url must start with one of: %s", strings.Join(known, ":, ")+":")
	}
	return nil
}

// closeSources closes the config's sources, except those that the other config also uses.
func (c *Config) closeSources(other *Config) {
	for name, b := range c.sources {
		if kept, ok := other.sources[name]; !ok || kept.fingerprint != b.fingerprint {
			b.value.Close()
		}
	}
}

// Source returns the source with this name, or nil.
func (c *Config) Source(name string) jobs.Source { return c.sources[name].value }

// Close drops the connections of every source.
func (c *Config) Close() { c.closeSources(&Config{}) }

func sectionKeys() (keys []string) {
	for _, p := range platforms {
		if p.section != "" {
			keys = append(keys, p.section)
		}
	}
	return keys
}

func accounts() (all []chat.Account) {
	for _, p := range platforms {
		all = append(all, p.accounts...)
	}
	return all
}

func (c *Config) loadPlatforms(env Env, file configs.Node, old *Config) []route.Platform {
	c.platforms = map[string]built[chat.Platform]{}
	var all []route.Platform
	for _, p := range platforms {
		name := p.channelKeys[0]
		section := file.Key(p.section)
		c.platforms[name] = reuse(old.platforms, name, section, func() chat.Platform { return p.build(section, env) })
		all = append(all, route.Platform{Platform: c.platforms[name].value, ChannelKeys: p.channelKeys})
	}
	return all
}

// listeners returns the platforms that take commands.
func (c *Config) listeners() (all []chat.Listener) {
	for _, p := range platforms {
		if l, ok := c.platforms[p.channelKeys[0]].value.(chat.Listener); ok {
			all = append(all, l)
		}
	}
	return all
}

// Database returns the source of this name, if it is a database.
func (c *Config) Database(name string) (warehouse.Source, bool) {
	database, ok := c.Source(name).(warehouse.Source)
	return database, ok
}

// Databases lists the names of the sources that are databases.
func (c *Config) Databases() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.sources)), func(name string) bool {
		_, ok := c.Database(name)
		return !ok
	})
}

func newRooms(_ configs.Node, env Env) chat.Platform {
	return &room.Platform{Show: env.ShowRoom, Log: env.Log, Clock: env.Clock, Redact: env.Secrets.Redact}
}

// rooms returns the platform of the console's rooms. It has no config section, so a reload never
// replaces it.
func (c *Config) rooms() *room.Platform {
	return c.platforms[room.ChannelKeys[0]].value.(*room.Platform)
}
