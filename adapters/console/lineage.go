package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// A neighbourhood is as much as a phone lays out at once, and a person takes in.
const (
	graphDepth   = 6
	graphSide    = 24 // nodes above, and nodes below
	graphEdges   = 200
	matchesShown = 30
	reachShown   = 12
)

type lineageData struct {
	Day     time.Time
	Query   string
	Matches []graphNode // where the search fits no one node

	Picked *graphNode
	Nodes  []graphNode
	Edges  string // pairs of positions in Nodes, such as "0>1 1>2"
	Hidden int
	More   bool

	Reach   *view.RerunPreview
	Left    int // runs of Reach that are not listed
	Buttons []chat.Button
	Makers  []graphNode // for a table: the jobs beside it, which is where a rerun can start
}

type graphNode struct {
	*lineage.Node
	Look, Standing string
	Address, Page  string // in the graph, and of its own page
	Run            jobs.RunID
}

func lineagePage(v *visit) (err error) {
	d := lineageData{Query: v.param("q")}
	if d.Day, err = v.day(); err != nil {
		return err
	}
	found, err := v.nodesAskedFor(d.Day)
	if err != nil {
		return err
	}
	if len(found) == 1 {
		err = v.fillGraph(&d, found[0])
	} else {
		d.Matches, err = v.graphNodes(found, d.Day)
	}
	if err != nil {
		return err
	}
	return v.show(page{name: "lineage", Tab: "lineage", Title: v.say("Lineage", "血缘"), Data: d})
}

// nodesAskedFor returns what the search fits, or the node that the address names, or else the job most worth a look.
func (v *visit) nodesAskedFor(day time.Time) ([]*lineage.Node, error) {
	job, table := v.param("job"), v.param("table")
	if typed := v.param("q"); typed != "" {
		return v.Lineage.Search(typed, matchesShown), nil
	} else if job+table == "" {
		return v.troubledNode(day)
	}
	found := slices.DeleteFunc(v.Lineage.Named(cmp.Or(job, chat.EscapeName(table))), func(n *lineage.Node) bool { return (n.Job != nil) != (job != "") })
	if i := slices.IndexFunc(found, func(n *lineage.Node) bool { return n.Name == table }); i >= 0 {
		return found[i : i+1], nil
	} else if len(found) == 0 {
		return nil, errNotFound
	}
	return firstOf(found, matchesShown), nil
}

func (v *visit) troubledNode(from time.Time) ([]*lineage.Node, error) {
	day, err := v.Summary.Day(from, func(*jobs.Job) bool { return true })
	if len(day.Jobs) == 0 {
		return v.Lineage.Search("", matchesShown), err
	}
	return firstOf(v.Lineage.Named(day.Jobs[0].Job.Name), 1), err
}

func (v *visit) fillGraph(d *lineageData, picked *lineage.Node) (err error) {
	n := v.Lineage.Neighbourhood(picked, graphDepth, graphSide)
	nodes := []*lineage.Node{picked}
	for _, step := range slices.Concat(n.Up.Steps, n.Down.Steps) {
		if !slices.Contains(nodes, step.Node) {
			nodes = append(nodes, step.Node)
		}
	}
	if d.Nodes, err = v.graphNodes(nodes, d.Day); err != nil {
		return err
	}
	var edges []string
	for _, edge := range firstOf(n.Edges, graphEdges) {
		edges = append(edges, strconv.Itoa(slices.Index(nodes, edge[0]))+">"+strconv.Itoa(slices.Index(nodes, edge[1])))
	}
	d.Picked, d.Edges = &d.Nodes[0], strings.Join(edges, " ")
	d.Hidden, d.More = n.Up.Hidden+n.Down.Hidden, n.Up.More || n.Down.More || len(n.Edges) > graphEdges
	if picked.Job != nil {
		return v.fillReach(d)
	}
	for _, node := range d.Nodes {
		if node.Job != nil && (slices.Contains(picked.Upstream, node.Node) || slices.Contains(picked.Downstream, node.Node)) {
			d.Makers = append(d.Makers, node)
		}
	}
	return nil
}

func (v *visit) graphNodes(nodes []*lineage.Node, day time.Time) (all []graphNode, err error) {
	for _, node := range nodes {
		g := graphNode{Node: node, Look: "none", Address: here.At("lineage", "table", node.Name, "date", v.param("date"))}
		if table := v.Lineage.TableAt(node); table != nil {
			g.Page = here.Table(table.Name)
			g.Look, g.Standing, err = v.tableOn(table, day)
		} else if node.Job != nil {
			err = v.colourJob(&g, day)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	return all, nil
}

func (v *visit) colourJob(g *graphNode, day time.Time) error {
	cells, err := v.Summary.Cells(g.Job, day, 1)
	g.Look, g.Standing, g.Run = briefLook(cells[0].Brief), briefWord(cells[0].Brief, v.language), cells[0].Ref.ID
	g.Address, g.Page = here.At("lineage", "job", g.Name, "date", v.param("date")), here.Job(g.Name)
	if g.Run != 0 {
		g.Page = here.Run(g.Run)
	}
	return err
}

// tableOn says how a table stands or, for an earlier day, how its loads of that day went.
func (v *visit) tableOn(t *watch.Table, day time.Time) (look, standing string, err error) {
	if day.Equal(jobs.DayStart(v.Now, 0)) {
		return tableLooks[t.State], render.TableStatus(t, v.language), nil
	}
	loads, err := v.Tables.Loads(t, 0)
	for _, d := range loads.Days {
		if d.Date.Equal(day) && d.Anomalies > 0 {
			return "bad", render.TableStateName(watch.Unhealthy, v.language), err
		} else if d.Date.Equal(day) && d.Loads > 0 {
			return "good", render.Plural(d.Loads, "load", "%d 次更新").In(v.language), err
		}
	}
	return "none", v.say("no load", "无更新"), err
}

// fillReach shows what rerunning all from the picked job down would do. The button
// carries the preview's token, so it does that or nothing.
func (v *visit) fillReach(d *lineageData) error {
	job := d.Picked.Job
	run, found := v.Runs.Get(jobs.Ref{ID: d.Picked.Run})
	if !found {
		if !d.Day.After(v.Now) {
			d.Buttons = []chat.Button{chat.NewButton(chat.Run, chat.Target{Kind: chat.OnJob, Name: job.Name, Slot: d.Day.Format(time.DateOnly)})}
		}
		return nil
	}
	reach, known, err := v.Runs.PreviewRerun(run)
	rerun := chat.NewButton(chat.Rerun, render.SlotTarget(job, run.Slot), chat.Downstream)
	if !known {
		d.Buttons = []chat.Button{rerun.Labelled(locale.Pair("Preview a rerun of everything below", "预览重跑全部下游"))}
		return err
	}
	if len(reach.Again) > 0 {
		rerun.Options = append(rerun.Options, chat.Option("--confirm "+reach.Token))
		d.Buttons = []chat.Button{rerun.Labelled(locale.Pair("Rerun everything below", "重跑全部下游"))}
	}
	d.Left = len(reach.Again) + len(reach.Pending) + len(reach.Stale)
	reach.Again, reach.Pending, reach.Stale = firstOf(reach.Again, reachShown), firstOf(reach.Pending, reachShown), firstOf(reach.Stale, reachShown)
	d.Left -= len(reach.Again) + len(reach.Pending) + len(reach.Stale)
	d.Reach = &reach
	return err
}
