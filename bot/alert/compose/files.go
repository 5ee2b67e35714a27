package compose

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
)

// runFiles returns an attempt's files in the form that the channel takes. A missing file never
// stops the message, which then says that the file is missing.
func runFiles(w *writer, m *message, run jobs.Run) (files []chat.File) {
	missing := len(run.Files())
	if w.channel.Details != route.Attach || w.can.MaxFile == 0 || missing == 0 {
		return nil
	}
	layout := export.FewFiles
	if w.can.FilePerRule {
		layout = export.AllFiles
	} else if w.can.OneFile || w.Load == outbox.Flood {
		layout = export.OneFile
	}
	rules := slices.Clip(run.Rules)
	if run.Post != nil {
		for _, name := range run.Post.Files {
			rules = append(rules, jobs.RuleResult{File: name}) // a post's file is exported like that of a rule without a name
		}
	}
	attachments, err := export.ForChat(run.Ref().FilesDir(w.DataDir), rules, w.can.MaxFile, layout, w.l)
	if err != nil {
		w.log.Error("cannot prepare a run's files", "job", run.Job, "run", run.ID, "error", err)
	}
	for _, a := range attachments {
		missing -= len(a.Rules)
		subject, about := render.Attachment(run, a.Rules, w.l)
		files = append(files, chat.File{Name: a.Name, Path: a.Path, Size: a.Size, Subject: subject, About: about})
	}
	if missing > 0 {
		m.Foot = append(slices.Clip(m.Foot), w.l.Say("alert:files_missing", "count", missing))
	}
	return files
}

func scratchDir(dataDir string) string { return filepath.Join(dataDir, "outgoing") }

// scratchFile writes a file that lasts for this try. If the channel or the disk has no room
// for it, the message goes without it.
func scratchFile(w *writer, name, subject string, data []byte) []chat.File {
	size := int64(len(data))
	if size > w.can.MaxFile {
		return nil
	}
	w.scratch = filepath.Join(scratchDir(w.DataDir), rand.Text())
	path := filepath.Join(w.scratch, name)
	if err := errors.Join(os.MkdirAll(w.scratch, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		w.log.Error("cannot write an attachment", "error", err)
		return nil
	}
	return []chat.File{{Name: name, Path: path, Size: size, Subject: subject, Image: filepath.Ext(name) == ".png"}}
}

// picture draws a chart if the channel shows pictures. If that fails, the message goes without it.
func picture(w *writer, name, caption string, draw func() ([]byte, error)) []chat.File {
	if !w.can.Images {
		return nil
	}
	png, err := draw()
	if err != nil {
		w.log.Error("cannot draw a chart", "chart", caption, "error", err)
		return nil
	}
	return scratchFile(w, name, caption, png)
}
