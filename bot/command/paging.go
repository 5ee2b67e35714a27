package command

import (
	"fmt"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// page returns how many items the page that was asked for skips.
func (c *call) page() (skip int, err error) {
	n, err := c.number(pageFlag, 1, 1)
	return (n - 1) * pageSize, err
}

// offerNext adds the button for the page after this one.
func (c *call) offerNext(skip int) {
	c.offer(chat.Button{Typed: fmt.Sprintf("%s --page %d", c.kept(pageFlag), skip/pageSize+2), Caption: locale.Pair("Next page", "下一页")})
}

// listPage shows one page of total items, wording only those on it.
func (c *call) listPage(total int, item func(i int) string) error {
	skip, err := c.page()
	if err != nil {
		return err
	}
	pages := (total + pageSize - 1) / pageSize
	if skip > 0 && skip >= total {
		return invalid("There is no page %d; the last is %d.", "没有第 %d 页，共 %d 页。", skip/pageSize+1, max(pages, 1))
	}
	m := &c.reply.Message
	for i := skip; i < min(total, skip+pageSize); i++ {
		m.Items = append(m.Items, item(i))
	}
	if pages > 1 {
		m.Foot = append(m.Foot, c.say("Page %d of %d (%d in all).", "第 %d/%d 页（共 %d 条）。", skip/pageSize+1, pages, total))
	}
	if skip+pageSize < total {
		c.offerNext(skip)
	}
	return nil
}
