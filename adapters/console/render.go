package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

//go:embed pages/*.html static
var files embed.FS

// templates holds each page in each language. They are parsed on first use, so that the other
// commands of the binary do not pay for them.
var templates = sync.OnceValue(func() map[templateKey]*template.Template {
	all := map[templateKey]*template.Template{}
	paths, _ := fs.Glob(files, "pages/[^_]*.html") // the pattern is valid
	for _, l := range []locale.Language{locale.English, locale.Chinese} {
		for _, path := range paths {
			all[templateKey{l, path}] = template.Must(template.New("_layout.html").Funcs(functions(l)).ParseFS(files, "pages/_*.html", path))
		}
	}
	return all
})

type templateKey struct {
	language locale.Language
	path     string
}

// version is part of each static file's address. It changes at every start, so browsers can cache
// the files and still get the new ones after an upgrade.
var version = rand.Text()[:8]

func serveStatic(c *gin.Context) {
	c.Header("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(c.Writer, c.Request, files, "static/"+c.Param("name"))
}

// page is what a template receives. Each file in the folder pages defines a title and a main part,
// and the layout adds the rest.
type page struct {
	Name string
	Data any
	Back string // the address that its buttons return to
	Room string // the room in which its commands are posted; empty if they are private

	Language            locale.Language
	Root, Version, User string
	FormToken, Once     string
	Answer              *chat.Reply
}

// refreshHeader marks the background requests that keep a page up to date.
const refreshHeader = "Sluice-Refresh"

func (v *visit) show(name string, data any) error {
	if err := v.Flow.Err(); err != nil {
		return err
	}
	return v.render(http.StatusOK, name, data)
}

func (v *visit) render(status int, name string, data any) error {
	p := page{Name: name, Data: data, Back: v.back, Room: v.room, Language: cmp.Or(v.language, locale.English), Root: v.root(), Version: version}
	if v.user != "" {
		p.User = nameOf(v.user)
		p.FormToken = v.csrfToken()
		p.Once = rand.Text()
		if answer, ok := v.console.answers.Get(v.secret); ok && v.GetHeader(refreshHeader) == "" {
			v.console.answers.Remove(v.secret)
			p.Answer = &answer
		}
	}
	var html bytes.Buffer
	if err := templates()[templateKey{p.Language, "pages/" + name + ".html"}].Execute(&html, p); err != nil {
		return err
	}
	v.Data(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}
