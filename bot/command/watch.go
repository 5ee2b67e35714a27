package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
)

var watchCommand = &spec{
	name: "watch", aliases: []string{"监控"}, usage: "on|off SOURCE.SCHEMA", args: 2, who: granted, stored: true,
	flags: []*flag{projectFlag, yesFlag, confirmFlag},
	help:  locale.Pair("start or stop watching every table of a schema; this outlasts reloads", "开启或关闭对整个 schema 的监控，重新加载配置后仍然有效"),
	run:   switchWatch,
	link:  func(c *call) string { return c.Pages.At("health") },
}

var switchWords = map[string]bool{"on": true, "开": true, "开启": true, "打开": true, "off": false, "关": false, "关闭": false}

func switchWatch(c *call) error {
	on, known := switchWords[strings.ToLower(c.arg(0))]
	if !known || c.arg(1) == "" {
		return c.misuse("On or off, and which schema?", "请指明 on 或 off，以及 schema。")
	}
	if err := c.requireAnywhere(); err != nil {
		return err
	}
	schema, to, err := c.schemaToSwitch(strings.TrimRight(chat.UnescapeName(c.arg(1)), "."))
	if err != nil {
		return err
	}
	c.about(schema)
	if err := c.requireWithoutNaming(c.spec, schema); err != nil {
		return err
	}
	switch to.On, to.By = on, c.decision(); {
	case on && schema.On:
		return conflict("%s is already watched.", "%s 已在监控中。", schema.Name)
	case !on && !schema.On:
		return conflict("%s is not being watched.", "%s 未在监控中。", schema.Name)
	case on:
		c.switchedOn(schema)
	case c.has(yesFlag) || c.flags[confirmFlag] == switchToken(schema):
		c.changed("%s stopped watching %s. What was learned is kept for 30 days.", "%s 已关闭对 %s 的监控，已学到的基线保留 30 天。", c.who(), schema.Name)
	default:
		return c.previewOff(schema)
	}
	c.state.Switch(to)
	c.state.Emit(jobs.Event{Kind: jobs.EventSchema, By: &to.By, Subject: jobs.SchemaSubject{Schema: schema.Name}, Payload: jobs.Notice{Text: c.outcome}})
	return nil
}

// schemaToSwitch returns the schema that a name means, which may be new, and the switch for it.
func (c *call) schemaToSwitch(typed string) (*watch.Schema, jobs.Switch, error) {
	board := c.Board()
	schema := board.Schema(typed)
	if named := c.SchemasNamed(typed); schema == nil && len(named) == 1 && !strings.EqualFold(named[0].Source, typed) {
		schema = named[0]
	}
	parts, err := warehouse.ParseName(typed)
	if schema != nil {
		parts, err = warehouse.ParseName(schema.Name)
	}
	if err != nil || len(parts) < 2 || board.Config.Sources[parts[0]] == nil {
		return nil, jobs.Switch{}, notFound("%q is not SOURCE.SCHEMA, with a database from `sources`. On Trino, write SOURCE.CATALOG.SCHEMA.",
			"%q 不是 数据源.schema 的形式，或数据源不是 sources 中的数据库；Trino 请写 数据源.catalog.schema。", chat.Clip(typed, 140))
	}
	to := jobs.Switch{Source: parts[0], Schema: parts[1:].Map(func(part string) string { return warehouse.Enclose(`"`, part, `"`) }).String()}
	proposed, err := board.Config.Propose(to)
	if err != nil {
		return nil, to, invalid("That cannot be watched: %v.", "无法监控：%v。", err)
	}
	// Asked again, since quotes can spell a name that is already another project's.
	if schema = board.Schema(proposed.Name); schema == nil {
		return c.newSchema(to)
	}
	if was := schema.Switched; was != nil {
		to.Project, to.Owner, to.Notify = was.Project, was.Owner, was.Notify
	}
	if project := c.flags[projectFlag]; project != "" && project != schema.Project && c.may(c.spec, schema) {
		return nil, to, conflict("%s belongs to the project %s. To move it, list it under `watch` in the config.", "%s 属于项目 %s；如需更改，请在配置的 watch 中列出它。", schema.Name, schema.Project)
	}
	return schema, to, nil
}

// newSchema gives a schema that the config does not name to the sender, in their
// project, and to the channel they typed in if no route would take it.
func (c *call) newSchema(to jobs.Switch) (*watch.Schema, jobs.Switch, error) {
	var projects []string
	for _, grant := range c.Grants[c.Person] {
		projects = append(projects, grant.Projects...)
	}
	slices.Sort(projects)
	projects = slices.DeleteFunc(slices.Compact(projects), func(project string) bool { return !c.Granted(c.spec.name, project) })
	switch to.Project, to.Owner = c.flags[projectFlag], c.Person; {
	case to.Project != "" || c.Granted(c.spec.name, "default"):
		to.Project = cmp.Or(to.Project, "default")
	case len(projects) == 1:
		to.Project = projects[0]
	default:
		return nil, to, invalid("For which project? Add --project with one of: %s.", "属于哪个项目？请加 --project，可选：%s。", strings.Join(projects, ", "))
	}
	spec, err := c.Board().Config.Propose(to)
	if here := c.Routes.At(c.req.Origin); err == nil && here != nil && !c.heard(spec) {
		to.Notify = here.Name
		spec, err = c.Board().Config.Propose(to)
	}
	return &watch.Schema{Spec: spec}, to, err
}

func (c *call) heard(spec *watch.Spec) bool {
	return len(c.Routes.Now(spec.Profile(), route.Unhealthy)) > 0
}

func (c *call) switchedOn(schema *watch.Schema) {
	if m := &c.reply.Message; !c.heard(schema.Spec) {
		m.Tone, m.Lead = chat.Warn, []string{c.say("No channel will hear of its tables; add a route for the project %s.", "没有频道会收到它的告警，请为项目 %s 添加 route。", schema.Project)}
	}
	c.changed("%s started watching %s. A table alerts once it has learned, from its own history or its next loads.",
		"%s 已开启对 %s 的监控。各表从自身历史或之后的更新中学习完毕后开始告警。", c.who(), schema.Name)
	c.offer(chat.NewButton(chat.Health, chat.OnTable.Named(schema.Name)))
}

// switchToken changes each time that a schema is switched, which makes an old Confirm button stale.
func switchToken(schema *watch.Schema) string {
	if schema.Switched == nil {
		return "0"
	}
	return schema.Switched.By.At.UTC().Format("20060102150405")
}

func (c *call) previewOff(schema *watch.Schema) error {
	m := &c.reply.Message
	m.Title = c.say("Stop watching %s?", "关闭对 %s 的监控？", schema.Name)
	if c.Sees(schema) {
		h := c.Health([]*watch.Schema{schema})
		m.Lead = []string{c.say("It has %s, %d of them unhealthy.", "共 %s，其中 %d 张异常。", render.Plural(len(h.Tables), "table", "%d 张表"), h.Counts[watch.Unhealthy])}
	}
	m.Lead = append(m.Lead, c.say("While it is off, nothing is collected or sent. Nothing happens until you confirm.", "关闭期间不采集、不告警。确认后才会执行。"))
	m.Buttons = []chat.Button{{Caption: locale.Pair("Confirm", "确认"), Typed: "watch off " + chat.EscapeName(schema.Name) + " --confirm " + switchToken(schema), Danger: true}}
	if c.has(confirmFlag) {
		return conflict("Nothing was done: it has been switched since that preview.", "未执行：预览之后它已被切换过。")
	}
	return nil
}
