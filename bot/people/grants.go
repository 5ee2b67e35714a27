package people

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
)

// All means every command in a grant's `can`, and every project in its `projects`.
const All = "all"

// Grant lets a person use some commands in some projects.
type Grant struct {
	Can      []string
	Projects []string // nil for every project
}

func (g Grant) covers(project string) bool {
	return g.Projects == nil || slices.Contains(g.Projects, project)
}

func (g Grant) includes(command string) bool {
	return slices.Contains(g.Can, command) || slices.Contains(g.Can, All)
}

// Grants is the config's `grants`, by the name of the person.
type Grants map[string][]Grant

// LoadGrants reads `grants`.
func LoadGrants(n configs.Node, d *Directory, commands, projects []string) Grants {
	grants := Grants{}
	for _, item := range n.Items() {
		var spec struct {
			Who      configs.Node `yaml:"who,required"`
			Can      configs.Node `yaml:"can,required"`
			Projects configs.Node `yaml:"projects"`
		}
		item.Decode(&spec)
		grant := Grant{Projects: readProjects(item, spec.Projects, projects)}
		for _, can := range spec.Can.Items() {
			name := strings.ToLower(can.Text())
			if name != All && !slices.Contains(commands, name) {
				can.Unknown("command", can.Text(), append(slices.Clone(commands), All))
			}
			grant.Can = append(grant.Can, name)
		}
		for _, person := range d.Resolve(spec.Who) {
			grants[person.Name] = append(grants[person.Name], grant)
		}
	}
	return grants
}

func readProjects(grant, list configs.Node, known []string) []string {
	// If an empty list meant every project, emptying it by mistake would widen the grant.
	if len(list.Items()) == 0 && slices.ContainsFunc(grant.Pairs(), func(p configs.Pair) bool { return p.Name == "projects" }) {
		list.Errorf("projects is empty; name some, or remove the key to grant this in every project")
	}
	var projects []string
	for _, item := range list.Items() {
		switch name := item.Text(); {
		case slices.Contains(known, name):
		case name == All:
			return nil
		default:
			// This is only a warning, because a project whose jobs were removed still has history to view.
			if near, ok := configs.Nearest(name, known); ok {
				item.Warnf("no job is in the project %q; did you mean %q?", name, near)
			} else {
				item.Warnf("no job is in the project %q", name)
			}
		}
		projects = append(projects, item.Text())
	}
	return projects
}

// Allows reports whether a person was granted a command in a project.
func (g Grants) Allows(person, command, project string) bool {
	return slices.ContainsFunc(g[person], func(grant Grant) bool { return grant.covers(project) && grant.includes(command) })
}

// Holders returns the sorted names of the people who were granted a command in a project.
func (g Grants) Holders(command, project string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g)), func(person string) bool { return !g.Allows(person, command, project) })
}

// Anywhere reports whether a person was granted a command in some project.
func (g Grants) Anywhere(person, command string) bool {
	return slices.ContainsFunc(g[person], func(grant Grant) bool { return grant.includes(command) })
}

// Projects returns the sorted projects that a person's grants of a command name.
func (g Grants) Projects(person, command string) (projects []string) {
	for _, grant := range g[person] {
		if grant.includes(command) {
			projects = append(projects, grant.Projects...)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}

// In reports whether a person has any grant in a project.
func (g Grants) In(person, project string) bool {
	return slices.ContainsFunc(g[person], func(grant Grant) bool { return grant.covers(project) })
}
