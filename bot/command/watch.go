package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
)

// ownerFlag is --project for `watch`. Unlike projectFlag, it may name a project that has no jobs.
var ownerFlag = syntax.NewFlag("project", "项目", "P")

var watchCommand = &spec{
	Command: syntax.New("watch on|off SOURCE.SCHEMA", 2, "监控", ownerFlag, yesFlag, confirmFlag),
	help:    "cmd_help:watch",
	act:     switchWatch,
	stops:   true,
}

var (
	onWords  = strings.Fields("on 开 开启 打开")
	offWords = strings.Fields("off 关 关闭")
)

func switchWatch(a *action) error {
	err := a.line.SplitTarget()
	word := strings.ToLower(a.line.Arg(0))
	on := slices.Contains(onWords, word)
	if !on && !slices.Contains(offWords, word) || a.line.Arg(1) == "" {
		return a.line.Misuse("cmd_action:watch_needs_schema")
	}
	if err = cmp.Or(err, a.rights.requireAnywhere()); err != nil {
		return err
	}
	setting := jobs.WatchOverride{On: on, By: a.decision()}
	schema, err := schemaToSwitch(a, &setting)
	if err != nil {
		return err
	}
	a.audit.about(schema)
	a.page = a.view.Pages.At("health")
	project := a.line.Given[ownerFlag]
	switch err := a.rights.check(schema); {
	case err != nil && project == schema.Project:
		return a.rights.refuse(schema) // the sender typed the project, so the refusal may name it
	case err != nil:
		return err
	case project != "" && project != schema.Project:
		return conflict("cmd_action:schema_in_other_project", "schema", schema.Name, "project", schema.Project)
	case on && schema.On:
		return conflict("cmd_action:already_watched", "schema", schema.Name)
	case on:
		a.done("cmd_action:watch_on_done", "who", a.sender, "schema", schema.Name)
		if !hasChannel(a, schema.Spec) {
			a.reply.Tone = chat.Warn
			a.reply.addLead("cmd_action:watch_has_no_channel", "project", schema.Project)
		}
		a.reply.offer(chat.Health, chat.OnTable.Named(schema.Name))
	case !schema.On:
		return conflict("cmd_action:not_watched", "schema", schema.Name)
	case previewsWatchOff(a, schema):
		return nil
	default:
		a.done("cmd_action:watch_off_done", "who", a.sender, "schema", schema.Name)
	}
	a.state.OverrideWatch(setting)
	a.emit(jobs.EventSchema, jobs.SchemaSubject{Schema: schema.Name}, jobs.Notice{Text: a.audit.result})
	return nil
}

func previewsWatchOff(a *action, schema *watch.Schema) bool {
	code := "0"
	if schema.Override != nil {
		code = decisionCode(&schema.Override.By)
	}
	a.line.SetArg(1, chat.EscapeName(schema.Name))
	if !a.previews(code, unlessYes) {
		return false
	}
	r := a.reply
	r.setTitle("cmd_action:watch_off_question", "schema", schema.Name)
	if a.view.Sees(schema) {
		h := a.view.Tables.Health([]*watch.Schema{schema})
		r.addLead("cmd_action:watch_off_tables", "tables", tableCount(len(h.Tables)), "unhealthy", h.Counts[watch.Unhealthy])
	}
	r.addLead("cmd_action:watch_off_effect")
	return true
}

// schemaToSwitch returns the schema in the second argument, which may be a new one, and completes its setting.
func schemaToSwitch(a *action, setting *jobs.WatchOverride) (*watch.Schema, error) {
	board := a.view.Board()
	typed := strings.TrimRight(chat.UnescapeName(a.line.Arg(1)), ".")
	name := typed
	if schema := board.Schema(typed); schema != nil {
		name = schema.Name
	} else if named := a.view.Tables.SchemasNamed(typed); len(named) == 1 && !strings.EqualFold(named[0].Source, typed) {
		name = named[0].Name
	}
	parts, err := warehouse.ParseName(name)
	if err != nil || len(parts) < 2 || board.Config.Sources[parts[0]] == nil {
		return nil, notFound("cmd_action:bad_schema_name", "typed", typed)
	}
	setting.Source = parts[0]
	setting.Schema = parts[1:].Map(func(part string) string { return warehouse.Enclose(`"`, part, `"`) }).String()
	proposed, err := board.Config.Propose(*setting)
	if err != nil {
		return nil, invalid("cmd_action:cannot_watch", "error", err)
	}
	// Look it up again by its standard name. With quotes, the sender could have spelled the name of another project's schema.
	schema := board.Schema(proposed.Name)
	if schema == nil {
		return newSchema(a, setting)
	}
	if earlier := schema.Override; earlier != nil {
		setting.Project = earlier.Project
		setting.Owner = earlier.Owner
		setting.Notify = earlier.Notify
	}
	return schema, nil
}

// newSchema sets up a schema that the config does not name. The sender becomes its owner.
// If no route would send its alerts anywhere, they go to the channel that the sender typed in.
func newSchema(a *action, setting *jobs.WatchOverride) (*watch.Schema, error) {
	v := a.view
	setting.Owner = v.Person
	// Without --project, it joins the default project, or else the only one in which the sender has the right.
	setting.Project = cmp.Or(a.line.Given[ownerFlag], "default")
	if !a.line.Has(ownerFlag) && !v.Granted(a.line.Name, setting.Project) {
		projects := v.Grants.Projects(v.Person, a.line.Name)
		if len(projects) != 1 {
			return nil, invalid("cmd_action:which_project", "projects", locale.Names(projects...))
		}
		setting.Project = projects[0]
	}
	proposed, err := v.Board().Config.Propose(*setting)
	if here := v.Routes.At(v.Origin); err == nil && here != nil && !hasChannel(a, proposed) {
		setting.Notify = here.Name
		proposed, err = v.Board().Config.Propose(*setting)
	}
	return &watch.Schema{Spec: proposed}, err
}

func hasChannel(a *action, schema *watch.Spec) bool {
	return len(a.view.Routes.Now(schema.Profile(), route.Unhealthy)) > 0
}
