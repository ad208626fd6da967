package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

type figure struct {
	value float64
	text  string
}

func perSecond(rate float64) figure { return figure{rate, fmt.Sprintf("%.0f/s", rate)} }
func kilobytes(size float64) figure { return figure{size, fmt.Sprintf("%.1f kB", size)} }
func megabytes(size float64) figure { return figure{size, fmt.Sprintf("%.0f MB", size)} }

func latency(took time.Duration) figure {
	return figure{took.Seconds(), fmt.Sprintf("%.1f ms", took.Seconds()*1000)}
}

// results are the rows of a Markdown table, as the manual prints it.
type results []string

func (r *results) atLeast(work string, ours figure, against string, theirs figure, target float64) {
	r.add(work, ours, against, theirs, fmt.Sprintf("≥ %g", target), ours.value >= target*theirs.value)
}

func (r *results) atMost(work string, ours figure, against string, theirs figure, target float64) {
	r.add(work, ours, against, theirs, fmt.Sprintf("≤ %g", target), ours.value <= target*theirs.value)
}

func (r *results) add(work string, ours figure, against string, theirs figure, target string, met bool) {
	if !met {
		target += ", **missed**"
	}
	*r = append(*r, fmt.Sprintf("| %s | %s | %s: %s | %.2f | %s |\n", work, ours.text, against, theirs.text, ours.value/theirs.value, target))
}

func (r results) print(to io.Writer) error {
	_, err := io.WriteString(to, "| Work | Inbox | Against | Ratio | Target |\n|---|--:|---|--:|---|\n"+strings.Join(r, ""))
	return err
}
