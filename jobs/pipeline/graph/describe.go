package graph

import "github.com/sluicebot/sluice/configs"

// Describe reads a File of placeholder nodes in the same way that Load reads a real one, so that
// configs.Describe can record which keys exist.
func Describe(f File, o Options) {
	f.Jobs.WithVars(f.Vars)
	for _, job := range append(f.Jobs.Pairs(), configs.Pair{Value: f.Defaults}) {
		var s spec
		job.Value.Decode(&s)
		job.Value.WithVars(append(s.ForEach.Items(), s.Vars)...)
		o.Owners(s.Owners)
		o.Notify(s.Notify)
		o.Template(s.Template)
		for name, build := range o.Kinds {
			build(job.Value.Declare(name), o.Env)
		}
	}
}
