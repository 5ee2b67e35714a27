package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
)

var watchCommand = &spec{
	Command: syntax.Command{
		Name: "watch", Aliases: []string{"监控"}, Usage: "on|off SOURCE.SCHEMA", MaxArgs: 2,
		Flags: flags{projectFlag, yesFlag, confirmFlag},
	},
	help: "cmd_help:watch",
	act:  switchWatch,
	link: func(q *query) string { return q.view.Pages.At("health") },
}

var onOrOff = map[string]bool{"on": true, "开": true, "开启": true, "打开": true, "off": false, "关": false, "关闭": false}

func switchWatch(a *action) error {
	if err := a.line.SplitTarget(); err != nil {
		return err
	}
	on, known := onOrOff[strings.ToLower(a.line.Arg(0))]
	if !known || a.line.Arg(1) == "" {
		return a.line.Misuse("cmd_action:watch_needs_schema")
	}
	if err := a.rights.requireAnywhere(); err != nil {
		return err
	}
	schema, setting, err := schemaToSwitch(a.query, strings.TrimRight(chat.UnescapeName(a.line.Arg(1)), "."))
	if err != nil {
		return err
	}
	a.audit.about(schema)
	authorize := a.rights.check
	if a.line.Value(projectFlag) == schema.Project {
		authorize = a.rights.require // the sender typed the project, so a refusal may name it
	}
	if err := authorize(schema); err != nil {
		return err
	}
	setting.On = on
	setting.By = a.decision()
	switch {
	case on && schema.On:
		return reply.Conflict("cmd_action:already_watched", "schema", schema.Name)
	case on:
		watchOn(a, schema, setting)
		return nil
	case schema.On:
		return watchOff(a, schema, setting)
	default:
		return reply.Conflict("cmd_action:not_watched", "schema", schema.Name)
	}
}

func watchOn(a *action, schema *watch.Schema, setting jobs.WatchOverride) {
	a.done("cmd_action:watch_on_done", "who", a.sender(), "schema", schema.Name)
	if !hasChannel(a.query, schema.Spec) {
		a.reply.Tone = chat.Warn
		a.reply.AddLead("cmd_action:watch_has_no_channel", "project", schema.Project)
	}
	a.reply.Offer(chat.NewButton(chat.Health, chat.OnTable.Named(schema.Name)))
	storeSwitch(a, schema, setting)
}

func watchOff(a *action, schema *watch.Schema, setting jobs.WatchOverride) error {
	code := "0"
	if schema.Override != nil {
		code = decisionCode(&schema.Override.By)
	}
	return a.carryOut(change{
		code:   code,
		danger: true,
		preview: func() error {
			r := a.reply
			a.line.SetArg(1, chat.EscapeName(schema.Name))
			r.Title = r.Say("cmd_action:watch_off_question", "schema", schema.Name)
			if a.view.Sees(schema) {
				h := a.view.Tables.Health([]*watch.Schema{schema})
				r.AddLead("cmd_action:watch_off_tables", "tables", tableCount(len(h.Tables)), "unhealthy", h.Counts[watch.Unhealthy])
			}
			r.AddLead("cmd_action:watch_off_effect")
			return nil
		},
		apply: func() error {
			a.done("cmd_action:watch_off_done", "who", a.sender(), "schema", schema.Name)
			storeSwitch(a, schema, setting)
			return nil
		},
	})
}

// storeSwitch stores a schema's new setting, and sends the command's result to the schema's channels.
func storeSwitch(a *action, schema *watch.Schema, setting jobs.WatchOverride) {
	a.state.OverrideWatch(setting)
	a.state.Emit(jobs.Event{Kind: jobs.EventSchema, Subject: jobs.SchemaSubject{Schema: schema.Name}, By: &setting.By, Payload: jobs.Notice{Text: a.audit.result}})
}

// schemaToSwitch returns the schema that a name means, which may be a new one, and its setting.
func schemaToSwitch(q *query, typed string) (*watch.Schema, jobs.WatchOverride, error) {
	board := q.view.Board()
	name := typed
	if schema := board.Schema(typed); schema != nil {
		name = schema.Name
	} else if named := q.view.Tables.SchemasNamed(typed); len(named) == 1 && !strings.EqualFold(named[0].Source, typed) {
		name = named[0].Name
	}
	parts, err := warehouse.ParseName(name)
	if err != nil || len(parts) < 2 || board.Config.Sources[parts[0]] == nil {
		return nil, jobs.WatchOverride{}, reply.NotFound("cmd_action:bad_schema_name", "typed", chat.Clip(typed, maxName))
	}
	setting := jobs.WatchOverride{Source: parts[0], Schema: parts[1:].Map(func(part string) string { return warehouse.Enclose(`"`, part, `"`) }).String()}
	proposed, err := board.Config.Propose(setting)
	if err != nil {
		return nil, setting, reply.Invalid("cmd_action:cannot_watch", "error", err)
	}
	// Look it up again by its standard name. With quotes, the sender could have spelled the name of another project's schema.
	schema := board.Schema(proposed.Name)
	if schema == nil {
		return newSchema(q, setting)
	}
	if earlier := schema.Override; earlier != nil {
		setting.Project = earlier.Project
		setting.Owner = earlier.Owner
		setting.Notify = earlier.Notify
	}
	if project := q.line.Value(projectFlag); project != "" && project != schema.Project && q.rights.may(schema) {
		return nil, setting, reply.Conflict("cmd_action:schema_in_other_project", "schema", schema.Name, "project", schema.Project)
	}
	return schema, setting, nil
}

// newSchema sets up a schema that the config does not name. The sender becomes its owner.
// If no route would send its alerts anywhere, they go to the channel that the sender typed in.
func newSchema(q *query, setting jobs.WatchOverride) (*watch.Schema, jobs.WatchOverride, error) {
	project, err := projectOfNewSchema(q)
	if err != nil {
		return nil, setting, err
	}
	setting.Project = project
	setting.Owner = q.view.Person
	config := q.view.Board().Config
	proposed, err := config.Propose(setting)
	if here := q.view.Routes.At(q.req.Origin); err == nil && here != nil && !hasChannel(q, proposed) {
		setting.Notify = here.Name
		proposed, err = config.Propose(setting)
	}
	return &watch.Schema{Spec: proposed}, setting, err
}

// projectOfNewSchema returns the project in --project, or else the default project, or else the only one where the sender has the right.
func projectOfNewSchema(q *query) (string, error) {
	if q.line.Has(projectFlag) || q.view.Granted(q.line.Name, "default") {
		return cmp.Or(q.line.Value(projectFlag), "default"), nil
	}
	var projects []string
	for _, grant := range q.view.Grants[q.view.Person] {
		projects = append(projects, grant.Projects...)
	}
	slices.Sort(projects)
	projects = slices.DeleteFunc(slices.Compact(projects), func(project string) bool { return !q.view.Granted(q.line.Name, project) })
	if len(projects) != 1 {
		return "", reply.Invalid("cmd_action:which_project", "projects", locale.Names(projects...))
	}
	return projects[0], nil
}

func hasChannel(q *query, schema *watch.Spec) bool {
	return len(q.view.Routes.Now(schema.Profile(), route.Unhealthy)) > 0
}
