package console

import (
	"strconv"
	"strings"
)

// pager holds the links between the pages of a long list.
type pager struct {
	From, To, Total int // counted from 1; Total is zero where it is not known
	Previous, Next  string
}

// skip returns how many items of a list come before the page that ?page= names.
func (r request) skip(size int) int {
	n, _ := strconv.ParseUint(r.query("page"), 10, 20) // anything else is the first page
	return (max(int(n), 1) - 1) * size
}

func (r request) pager(skip, shown, size int, more bool) pager {
	p := pager{From: skip + 1, To: skip + shown}
	if skip > 0 {
		p.Previous = r.withQuery("page", strconv.Itoa(skip/size))
	}
	if more {
		p.Next = r.withQuery("page", strconv.Itoa(skip/size+2))
	}
	return p
}

// pageOf returns the part of a list that ?page= names, or its last page.
func pageOf[T any](r request, all []T, size int) ([]T, pager) {
	skip := min(r.skip(size), max(len(all)-1, 0)/size*size)
	shown := firstOf(all[skip:], size)
	p := r.pager(skip, len(shown), size, skip+size < len(all))
	p.Total = len(all)
	return shown, p
}

func firstOf[T any](all []T, n int) []T { return all[:min(len(all), n)] }

// cutTo shortens a list to n items, and returns how many it removed.
func cutTo[T any](list *[]T, n int) int {
	removed := max(len(*list)-n, 0)
	*list = firstOf(*list, n)
	return removed
}

// contains reports whether a text matches what was typed in a search box.
func contains(text, typed string) bool {
	return typed == "" || strings.Contains(strings.ToLower(text), strings.ToLower(typed))
}
