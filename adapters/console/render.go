package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

//go:embed pages/*.html static
var files embed.FS

// templates holds each page in each language. They are parsed on first use, so that
// the other commands of the binary do not pay for them.
var templates = sync.OnceValue(func() map[locale.Language]map[string]*template.Template {
	all := map[locale.Language]map[string]*template.Template{}
	names, _ := fs.Glob(files, "pages/[^_]*.html") // the pattern is valid
	for _, l := range []locale.Language{locale.English, locale.Chinese} {
		all[l] = map[string]*template.Template{}
		for _, name := range names {
			t := template.New("_layout.html").Funcs(functions(l))
			all[l][strings.TrimSuffix(path.Base(name), ".html")] = template.Must(t.ParseFS(files, "pages/_*.html", name))
		}
	}
	return all
})

// version changes whenever a static file does, so that browsers can cache the files for ever.
var version = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:4])
})

func serveStatic(c *gin.Context) {
	c.Header("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(c.Writer, c.Request, files, "static/"+c.Param("name"))
}

// page is what a handler passes to the layout.
type page struct {
	name  string // its template
	Tab   string // the entry of the menu that it belongs to
	Title string
	Back  string // the address that its buttons return to; by default, the page itself
	Room  string // the room in which its commands are posted; empty if they are private
	Data  any
}

// frame is the data of the layout template.
type frame struct {
	page
	Language            locale.Language
	Root, Version, User string
	FormToken, Once     string
	Answer              *chat.Reply
}

// refreshHeader marks the background requests that keep a page up to date.
const refreshHeader = "Sluice-Refresh"

func (v *visit) show(p page) error {
	if err := v.Flow.Err(); err != nil {
		return err
	}
	return v.render(http.StatusOK, p)
}

func (v *visit) render(status int, p page) error {
	if p.Back == "" && v.Request.Method != http.MethodPost {
		p.Back = v.address()
	}
	f := frame{page: p, Language: cmp.Or(v.language, locale.English), Root: v.root(), Version: version()}
	if v.user != "" {
		f.User = nameOf(v.user)
		f.FormToken = v.csrfToken()
		f.Once = rand.Text()
		if answer, ok := v.console.answers.Get(v.secret); ok && v.GetHeader(refreshHeader) == "" {
			v.console.answers.Remove(v.secret)
			f.Answer = &answer
		}
	}
	var html bytes.Buffer
	if err := templates()[f.Language][p.name].Execute(&html, f); err != nil {
		return err
	}
	v.Data(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}
