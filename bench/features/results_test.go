//go:build bench

package features

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bench/large"
)

type cell struct {
	table, row string
	size       int
}

// results holds every sample. A table's first row is its floor.
type results struct {
	sizes   []int
	order   []cell
	samples map[cell][]sample
}

func (r *results) add(c cell, s sample) {
	if r.samples[c] == nil && c.size == r.sizes[0] {
		r.order = append(r.order, c)
	}
	r.samples[c] = append(r.samples[c], s)
}

// median returns a row's figures at the nth largest size.
func (r *results) median(table, row string, nth int) sample {
	var wall, processor []time.Duration
	for _, s := range r.samples[cell{table, row, r.sizes[max(len(r.sizes)-nth, 0)]}] {
		wall, processor = append(wall, s.wall), append(processor, s.processor)
	}
	return sample{large.Median(wall), large.Median(processor)}
}

func (r *results) rows(table string) (rows []string) {
	for _, c := range r.order {
		if c.table == table {
			rows = append(rows, c.row)
		}
	}
	return rows
}

func (r *results) tables() string {
	var text strings.Builder
	var seen, ways []string
	for _, c := range r.order {
		if slices.Contains(seen, c.table) {
			continue
		}
		seen = append(seen, c.table)
		isWay := slices.Contains(wayNames, c.table)
		if isWay {
			ways = append(ways, c.table)
		}
		if *full || !isWay || len(ways) == 1 {
			text.WriteString(r.bySize(c.table))
		}
	}
	if len(ways) > 1 {
		text.WriteString(r.byWay(ways))
	}
	return text.String()
}

// bySize gives growth from the second largest size to the largest, and the rest at the largest.
func (r *results) bySize(table string) string {
	head := []string{table}
	for _, size := range r.sizes {
		head = append(head, fmt.Sprint(size, " jobs"))
	}
	text, rows := header(append(head, "Growth", "To the floor", "Processor", "Its growth")), r.rows(table)
	for _, row := range rows {
		cells := []string{row}
		for nth := len(r.sizes); nth > 0; nth-- {
			cells = append(cells, duration(r.median(table, row, nth).wall))
		}
		last, before, floor := r.median(table, row, 1), r.median(table, row, 2), r.median(table, rows[0], 1)
		text += line(append(cells, ratio(last.wall, before.wall), ratio(last.wall, floor.wall), duration(last.processor), ratio(last.processor, before.processor)))
	}
	return text
}

func (r *results) byWay(ways []string) string {
	text := header(append([]string{fmt.Sprintf("At %d jobs (growth)", r.sizes[len(r.sizes)-1])}, ways...))
	for _, row := range r.rows(ways[0]) {
		cells := []string{row}
		for _, way := range ways {
			last := r.median(way, row, 1).wall
			cells = append(cells, fmt.Sprintf("%s (%s)", duration(last), ratio(last, r.median(way, row, 2).wall)))
		}
		text += line(cells)
	}
	return text
}

func header(cells []string) string {
	return "\n" + line(cells) + "|---|" + strings.Repeat("--:|", len(cells)-1) + "\n"
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func duration(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return number(1000*d.Seconds()) + " ms"
}

func ratio(a, b time.Duration) string { return number(float64(a)/float64(max(b, 1))) + "×" }

func number(x float64) string {
	if x < 10 {
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}
