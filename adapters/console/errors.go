package console

import (
	"errors"
	"io/fs"
	"net/http"
	"strconv"

	"github.com/sluicebot/sluice/jobs/locale"
)

// problem is an error whose text is safe to show on a page.
type problem struct {
	status int
	text   locale.Text
}

func (p *problem) Error() string { return p.text.String() }

var (
	// errNotFound does not reveal whether a thing is hidden or does not exist.
	errNotFound = &problem{http.StatusNotFound, locale.Pair("There is no such thing that you may look at. It may be of another project, or past its retention.", "没有你可查看的相关内容：它可能属于其他项目，或已过保留期。")}
	errForged   = &problem{http.StatusForbidden, locale.Pair("Nothing was done: that did not come from a current page of the console. Load the page again, and retry.", "未执行：该请求并非来自控制台的当前页面。请刷新后重试。")}
)

// fail shows an error page, and stops the remaining handlers.
func (v *visit) fail(err error) {
	v.Abort()
	p, shown := errors.AsType[*problem](err)
	if errors.Is(err, fs.ErrNotExist) {
		p = errNotFound
	} else if !shown {
		if v.Request.Context().Err() == nil {
			v.console.Log.Error("a page could not be served", "path", v.Request.URL.Path, "error", err)
		}
		p = &problem{http.StatusServiceUnavailable, locale.Pair("Sluice could not do that; its log has the cause.", "Sluice 未能完成该请求，原因见日志。")}
	}
	text := p.text.In(v.language)
	if v.render(p.status, page{name: "problem", Title: v.say("Error %s", "错误 %s", strconv.Itoa(p.status)), Data: text}) != nil {
		http.Error(v.Writer, text, p.status)
	}
}
