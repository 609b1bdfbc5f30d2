// Package status is what a daemon reports of itself, as JSON, as text and as Prometheus metrics.
package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"

	"tuskfs/vfs/statistics"
)

// A Mount is what stays the same while a daemon runs.
type Mount struct {
	Source  string    `json:"source"`
	Dir     string    `json:"dir"`
	User    string    `json:"user"`
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	LogFile string    `json:"log_file,omitempty"`
}

// A Report is a daemon's state at one moment.
type Report struct {
	Mount
	statistics.Summary
	// HitRate is the share of the cache's answers, from 0 to 1, that needed no fetching or decoding.
	HitRate    float64 `json:"hit_rate"`
	Goroutines int     `json:"goroutines"`
	HeapBytes  int64   `json:"heap_bytes"`
	// OwnOnly means that the report is for one of several users, and lacks the figures of the cache and the process.
	OwnOnly bool `json:"own_only,omitempty"`
}

// Report adds the present figures of this process.
func (m Mount) Report(stats statistics.Summary) Report {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return Report{
		Mount: m, Summary: stats,
		HitRate:    share(stats.Cache.Hits, stats.Cache.Hits+stats.Cache.Misses),
		Goroutines: runtime.NumGoroutine(), HeapBytes: int64(heap[0].Value.Uint64()),
	}
}

// JSON returns the report as one line.
func (r Report) JSON() []byte {
	text, _ := json.Marshal(r) // it holds only strings, finite numbers and times
	return append(text, '\n')
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func size(bytes int64) string { return units.BytesSize(float64(bytes)) }

func since(t time.Time) time.Duration { return time.Since(t).Round(time.Second) }

// WriteText writes the report for a person. Each value passes through escape, since some hold files' names.
func (r Report) WriteText(w io.Writer, escape func(string) string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(label, format string, values ...any) {
		_, _ = fmt.Fprintf(table, "%s\t%s\n", label, escape(fmt.Sprintf(format, values...))) // Flush reports
	}
	row("source", "%s on %s", r.Source, r.Dir)
	row("user", "%s", cmp.Or(r.User, "not logged in"))
	row("daemon", "pid %d, version %s, up %v", r.PID, r.Version, since(r.Started))
	row("log", "%s", cmp.Or(r.LogFile, "standard error"))
	if !r.OwnOnly {
		row("memory cache", "%s of %s", size(r.Cache.MemoryBytes), size(r.Cache.MemoryLimit))
		row("disk cache", "%s of %s", size(r.Cache.DiskBytes), size(r.Cache.DiskLimit))
		row("hit rate", "%.0f%% (%d hits, %d misses)", 100*r.HitRate, r.Cache.Hits, r.Cache.Misses)
	}
	row("traffic", "%s fetched, %d files opened", size(r.FetchedBytes), r.OpenedFiles)
	for _, pass := range r.Sizing {
		row("sizing", "%s: %.0f%% of %s after %v",
			pass.Path, 100*share(pass.Fetched, pass.SourceBytes), size(pass.SourceBytes), since(pass.Started))
	}
	row("errors", "%d", r.ErrorCount)
	for _, problem := range r.Errors {
		row("  "+problem.Time.Local().Format(time.Stamp), "%s: %s", problem.Path, causeAlone(problem))
	}
	return table.Flush()
}

func causeAlone(p statistics.Problem) string { return strings.TrimPrefix(p.Cause, p.Path+": ") }
