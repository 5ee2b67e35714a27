package route

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Platform is a chat platform, with the keys that select it in an entry of `channels`.
type Platform struct {
	chat.Platform
	ChannelKeys []string
}

// Details says how a channel gets the files of bad rows.
type Details string

// The values of `details`.
const (
	Attach Details = "attach"
	Link   Details = "link"
	None   Details = "none"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Details) UnmarshalText(text []byte) error { return configs.OneOf(d, text, Attach, Link, None) }

// Channel is a valid entry of `channels`.
type Channel struct {
	chat.Channel
	Name      string
	Language  locale.Language
	Details   Details
	Templates render.Templates

	place  place
	routes []*rule // the routes that lead to this channel
}

// place is a chat in which people can type.
type place struct{ platform, chat string }

func placeOf(origin jobs.Origin) place { return place{origin.Platform, origin.Chat} }

// At reports whether a command from this origin was typed in the channel.
func (c *Channel) At(origin jobs.Origin) bool {
	return c.place.chat != "" && c.place == placeOf(origin)
}

// sharedSpec holds the keys that every channel takes, whatever its platform.
type sharedSpec struct {
	Language locale.Language  `yaml:"language"`
	Details  Details          `yaml:"details"`
	Template render.Templates `yaml:"template"`
}

// SharedKeys lists the keys that every channel takes besides those of its platform.
func SharedKeys() []string { return configs.Keys[sharedSpec]() }

func loadChannel(entry configs.Pair, env Env) *Channel {
	if strings.ContainsAny(entry.Name, " \t") {
		entry.Key.Errorf("a channel's name is typed in commands, so it cannot hold a space; use _ or -")
	}
	var own []string
	for _, pair := range entry.Value.Pairs() {
		if !slices.Contains(SharedKeys(), pair.Name) {
			own = append(own, pair.Name)
		}
	}
	spec := sharedSpec{Language: env.Language, Details: Attach}
	if entry.Value.IsMap() {
		entry.Value.Only(SharedKeys()...).Decode(&spec)
	}
	if spec.Details == Link && env.PublicURL == "" {
		entry.Value.Key("details").Errorf("`details: link` needs an address to link to; set `public_url`, or use attach or none")
	}
	c := &Channel{Name: entry.Name, Language: spec.Language, Details: spec.Details, Templates: spec.Template}
	if platform := platformOf(entry, own, env.Platforms); platform != nil {
		c.Channel = platform.Channel(entry.Value.Without(SharedKeys()...), env.People)
	}
	if c.Channel != nil {
		abilities := c.Abilities()
		c.place = place{abilities.Platform, abilities.Chat}
	}
	return c
}

// platformOf returns the one platform that a channel's keys name, or reports why there is none.
func platformOf(entry configs.Pair, keys []string, platforms []Platform) chat.Platform {
	var known, picked []string
	var found chat.Platform
	for _, p := range platforms {
		known = append(known, p.ChannelKeys...)
		if i := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(p.ChannelKeys, key) }); i >= 0 {
			found = p.Platform
			picked = append(picked, keys[i])
		}
	}
	switch {
	case len(picked) == 1:
		return found
	case len(picked) > 1:
		entry.Key.Errorf("the channel %q has both `%s` and `%s`; make a channel for each, and route to both", entry.Name, picked[0], picked[1])
	case len(keys) == 0:
		entry.Key.Errorf("the channel %q does not say where to post; add one of: %s", entry.Name, strings.Join(known, ", "))
	default:
		for _, key := range keys {
			entry.Value.Key(key).Unknown("key", key, slices.Concat(known, SharedKeys()))
		}
	}
	return nil
}

// DescribeChannel gives configs.Describe the keys that every channel takes.
func DescribeChannel(standIn configs.Node) { standIn.Decode(&sharedSpec{}) }
