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

// These limits keep the graph small enough for a phone to lay out, and for a person to read.
const (
	graphDepth   = 6
	graphSide    = 24 // the most nodes upstream, and the most downstream
	graphEdges   = 200
	matchesShown = 30
	previewShown = 12
)

type lineageData struct {
	Day     time.Time
	Query   string
	Matches []graphNode // used when the search does not match exactly one node

	Selected *graphNode
	Nodes    []graphNode
	Edges    string // pairs of positions in Nodes, such as "0>1 1>2"
	Hidden   int
	More     bool

	Preview *view.RerunPreview
	Left    int // runs of the preview that are not listed
	Buttons []chat.Button
	Jobs    []graphNode // for a table: the jobs that write or read it, from which a rerun can start
}

type graphNode struct {
	*lineage.Node
	Style, Status string
	Address, Page string // the address of the graph centred on it, and of its own page
	Run           jobs.RunID
}

func lineagePage(v *visit) (err error) {
	d := lineageData{Query: v.query("q")}
	if d.Day, err = v.day(); err != nil {
		return err
	}
	found, err := findNodes(v, d.Day)
	if err != nil {
		return err
	}
	if len(found) == 1 {
		err = d.fillGraph(v, found[0])
	} else {
		d.Matches, err = graphNodes(v, found, d.Day)
	}
	if err != nil {
		return err
	}
	return v.show("lineage", d)
}

// findNodes returns the nodes that match the search, or the node that the address names, or else
// the job that most needs attention.
func findNodes(v *visit, day time.Time) ([]*lineage.Node, error) {
	job, table := v.query("job"), v.query("table")
	if typed := v.query("q"); typed != "" {
		return v.Lineage.Search(typed, matchesShown), nil
	} else if job+table == "" {
		return mostUrgentNode(v, day)
	}
	found := slices.DeleteFunc(v.Lineage.Named(cmp.Or(job, chat.EscapeName(table))), func(n *lineage.Node) bool { return (n.Job != nil) != (job != "") })
	if i := slices.IndexFunc(found, func(n *lineage.Node) bool { return n.Name == table }); i >= 0 {
		return found[i : i+1], nil
	} else if len(found) == 0 {
		return nil, errNotFound
	}
	return firstOf(found, matchesShown), nil
}

func mostUrgentNode(v *visit, from time.Time) ([]*lineage.Node, error) {
	day, err := v.Summary.Day(from, func(*jobs.Job) bool { return true })
	if len(day.Jobs) == 0 {
		return v.Lineage.Search("", matchesShown), err
	}
	return firstOf(v.Lineage.Named(day.Jobs[0].Job.Name), 1), err
}

func (d *lineageData) fillGraph(v *visit, selected *lineage.Node) (err error) {
	n := v.Lineage.Neighbourhood(selected, graphDepth, graphSide)
	if d.Nodes, err = graphNodes(v, n.Nodes, d.Day); err != nil {
		return err
	}
	var edges []string
	for _, edge := range firstOf(n.Edges, graphEdges) {
		edges = append(edges, strconv.Itoa(slices.Index(n.Nodes, edge[0]))+">"+strconv.Itoa(slices.Index(n.Nodes, edge[1])))
	}
	d.Selected = &d.Nodes[0]
	d.Edges = strings.Join(edges, " ")
	d.Hidden = n.Up.Hidden + n.Down.Hidden
	d.More = n.Up.More || n.Down.More || len(n.Edges) > graphEdges
	if selected.Job != nil {
		return d.fillPreview(v)
	}
	for _, node := range d.Nodes {
		if node.Job != nil && (slices.Contains(selected.Upstream, node.Node) || slices.Contains(selected.Downstream, node.Node)) {
			d.Jobs = append(d.Jobs, node)
		}
	}
	return nil
}

func graphNodes(v *visit, nodes []*lineage.Node, day time.Time) (all []graphNode, err error) {
	for _, node := range nodes {
		g := graphNode{Node: node, Style: "none", Address: here.At("lineage", "table", node.Name, "date", v.query("date"))}
		if table := v.Lineage.TableAt(node); table != nil {
			g.Page = here.Table(table.Name)
			g.Style, g.Status, err = tableStatusOn(v, table, day)
		} else if node.Job != nil {
			err = g.describeJob(v, day)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	return all, nil
}

func (g *graphNode) describeJob(v *visit, day time.Time) error {
	cells, err := v.Summary.Cells(g.Job, day, 1)
	g.Style = summaryStyle(cells[0].RunSummary)
	g.Status = summaryStatus(cells[0].RunSummary, v.language)
	g.Run = cells[0].Ref.ID
	g.Address = here.At("lineage", "job", g.Name, "date", v.query("date"))
	g.Page = here.Job(g.Name)
	if g.Run != 0 {
		g.Page = here.Run(g.Run)
	}
	return err
}

// tableStatusOn returns a table's current status or, for an earlier day, the result of that day's loads.
func tableStatusOn(v *visit, t *watch.Table, day time.Time) (style, status string, err error) {
	if day.Equal(jobs.DayStart(v.Now, 0)) {
		return tableStyles[t.State], render.TableStatus(t, v.language), nil
	}
	loads, err := v.Tables.Loads(t, 0)
	for _, d := range loads.Days {
		if d.Date.Equal(day) && d.Anomalies > 0 {
			return "bad", render.TableStateName(watch.Unhealthy, v.language), err
		} else if d.Date.Equal(day) && d.Loads > 0 {
			return "good", v.say("console:load_count", "count", d.Loads), err
		}
	}
	return "none", v.say("console:no_load"), err
}

// fillPreview previews a rerun of the selected job and everything downstream. The button carries
// the preview's token, so it does exactly what is shown, or nothing.
func (d *lineageData) fillPreview(v *visit) error {
	job := d.Selected.Job
	run, found := v.Runs.Get(jobs.Ref{ID: d.Selected.Run})
	if !found {
		if !d.Day.After(v.Now) {
			d.Buttons = []chat.Button{chat.NewButton(chat.Run, chat.Target{Kind: chat.OnJob, Name: job.Name, Slot: d.Day.Format(time.DateOnly)})}
		}
		return nil
	}
	preview, known, err := v.Runs.PreviewRerun(run)
	rerun := chat.NewButton(chat.Rerun, render.SlotTarget(job, run.Slot), chat.Downstream).Labelled(locale.New("console:rerun_downstream"))
	if !known {
		d.Buttons = []chat.Button{rerun} // without a token, the command answers with a preview
		return err
	}
	if len(preview.ToRun) > 0 {
		rerun.Options = append(rerun.Options, chat.Option("--confirm "+preview.Token))
		d.Buttons = []chat.Button{rerun}
	}
	d.Left = cutTo(&preview.ToRun, previewShown) + cutTo(&preview.Pending, previewShown) + cutTo(&preview.Stale, previewShown)
	d.Preview = &preview
	return err
}
