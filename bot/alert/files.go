package alert

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/render/chart"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
)

// files returns an attempt's files as the channel takes them. Problem with a file
// never holds the verdict back: the message says that it is missing.
func (w *writer) files(m *chat.Message, run jobs.Run) (files []chat.File) {
	can := w.channel.Abilities()
	if w.channel.Details != route.Attach || can.MaxFile == 0 || len(run.Files()) == 0 {
		return nil
	}
	apart := export.FewFiles
	if can.FilePerRule {
		apart = export.AllFiles
	} else if w.crowded {
		apart = export.OneFile
	}
	attachments, err := export.ForChat(run.Ref().FilesDir(w.DataDir), withFiles(run), can.MaxFile, apart, w.l)
	if err != nil {
		w.log.Error("cannot prepare a run's files", "job", run.Job, "run", run.ID, "error", err)
	}
	sent := 0
	for _, a := range attachments {
		sent += len(a.Rules)
		subject, about := render.Attachment(run, a.Rules, w.l)
		files = append(files, chat.File{Name: a.Name, Path: a.Path, Size: a.Size, Subject: subject, About: about})
	}
	if missing := len(run.Files()) - sent; missing > 0 {
		m.Foot = append(slices.Clip(m.Foot), w.l.Sprintf("Not attached, being gone or unreadable: %s. A rerun makes them again.", "%s已过期或无法读取，未能附上；重跑可重新生成。",
			render.Plural(missing, "file", "%d 个文件")))
	}
	return files
}

// withFiles returns an attempt's rules, and a nameless one for each file of its post.
func withFiles(run jobs.Run) []jobs.RuleResult {
	rules := slices.Clip(run.Rules)
	if run.Post != nil {
		for _, name := range run.Post.Files {
			rules = append(rules, jobs.RuleResult{File: name})
		}
	}
	return rules
}

func scratchDir(dataDir string) string { return filepath.Join(dataDir, "outgoing") }

// scratchFile makes a file that lasts for this try. The message goes without it if
// the channel or the disk has no room.
func (w *writer) scratchFile(name, subject string, data []byte) []chat.File {
	if int64(len(data)) > w.channel.Abilities().MaxFile {
		return nil
	}
	err := os.MkdirAll(scratchDir(w.DataDir), 0o700)
	if err == nil {
		w.scratch, err = os.MkdirTemp(scratchDir(w.DataDir), "")
	}
	path := filepath.Join(w.scratch, name)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		w.log.Error("cannot write an attachment", "error", err)
		return nil
	}
	return []chat.File{{Name: name, Path: path, Size: int64(len(data)), Subject: subject, Image: filepath.Ext(name) == ".png"}}
}

func (w *writer) chartTitle() string {
	return w.l.Sprintf("Runs by period: green passed first time, blue fixed, amber approved, grey rejected, red still open",
		"各周期运行数：绿色为首次通过，蓝色为重跑后通过，黄色为人工放行，灰色为已驳回，红色为未解决")
}

// chartFile draws a trend, where there is one and the channel shows pictures.
func (w *writer) chartFile(trend []jobs.Point) []chat.File {
	if !w.channel.Abilities().Images || !slices.ContainsFunc(trend, func(p jobs.Point) bool { return p.Ended > 0 }) {
		return nil
	}
	picture, err := chart.Runs(trend)
	if err != nil {
		w.log.Error("cannot draw a digest's chart", "error", err)
		return nil
	}
	return w.scratchFile("digest.png", w.chartTitle(), picture)
}
