package graph

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluicebot/sluice/configs"
)

// The limits of a config.
const (
	MaxJobs    = 200_000
	MaxForEach = 20_000
	MaxName    = 128
	MaxRetries = 100
)

// File is the part of one config file that holds jobs.
type File struct {
	Vars     configs.Node `yaml:"vars"`
	Defaults configs.Node `yaml:"defaults"`
	Jobs     configs.Node `yaml:"jobs"`
}

var (
	validName  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.\-]*$`)
	notForName = regexp.MustCompile(`[^\pL\pN_.\-]+`)
)

// entry is one job as written, with its file's defaults and its variables.
type entry struct {
	name   string
	family string // the name as written, if for_each made this job from it
	key    configs.Node
	node   configs.Node
}

// entries lists the jobs of all files. The first file's vars apply to all of them.
func (l *loader) entries(files []File) []entry {
	var all []entry
	for _, f := range files {
		defaults := l.knownKeys(f.Defaults)
		scope := f.Jobs.WithVars(files[0].Vars, f.Vars)
		for _, pair := range scope.Pairs() {
			if !pair.Value.IsMap() {
				pair.Key.Errorf("the job %q needs a kind on the lines below it, one of: %s", pair.Name, strings.Join(l.kindNames, ", "))
				l.broken[pair.Name] = true
				continue
			}
			node := pair.Value
			if defaults.Exists() {
				// A kind's defaults apply only to the jobs that already have that kind.
				own := pair.Value.Pairs()
				node = node.Over(defaults.Without(slices.DeleteFunc(slices.Clone(l.kindNames), func(kind string) bool {
					return slices.ContainsFunc(own, func(p configs.Pair) bool { return p.Name == kind })
				})...))
			}
			node = node.WithVars(node.Key("vars"))
			if each := node.Key("for_each"); each.Exists() {
				all = append(all, expand(pair, node, each)...)
			} else if node.Repeat(1) {
				all = append(all, entry{name: pair.Key.Inheriting(node).Text(), key: pair.Key, node: node})
			}
			if len(all) > MaxJobs {
				pair.Key.Errorf("the config has more than %d jobs; split it between services", MaxJobs)
				return nil
			}
		}
	}
	return all
}

// expand makes one job for each set of variables. If the name uses none of them, their values are
// appended to it. Secrets are left out, because a name is shown and stored.
func expand(pair configs.Pair, node, each configs.Node) []entry {
	sets := each.Items()
	if len(sets) > MaxForEach {
		each.Errorf("for_each has %d sets of vars; the limit is %d", len(sets), MaxForEach)
		return nil
	}
	if !node.Without("for_each").Repeat(len(sets)) {
		return nil
	}
	var entries []entry
	for _, set := range sets {
		if !set.IsMap() || !each.IsList() {
			set.Errorf("for_each takes a list with one set of vars per job, such as [{region: cn}, {region: us}]")
			continue
		}
		e := entry{family: pair.Name, key: set, node: node.WithVars(set)}
		e.name = pair.Key.Inheriting(e.node).Text()
		if e.name == pair.Name {
			for _, v := range set.Pairs() {
				if !v.Value.HoldsSecret() {
					e.name += "_" + notForName.ReplaceAllString(v.Value.Source(), "_")
				}
			}
		}
		entries = append(entries, e)
	}
	return entries
}

func checkName(n configs.Node, what, name string) {
	if length := utf8.RuneCountInString(name); length > MaxName {
		n.Errorf("this %s name has %d characters; the limit is %d", what, length, MaxName)
	} else if !validName.MatchString(name) {
		n.Errorf("%q cannot name a %s; use letters, Chinese, digits, _ . and -, and start with none of the last two", name, what)
	}
}
