// Package statistics counts traffic and keeps recent errors, for the log and for tuskfs status.
package statistics

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tuskfs/cache"
	"tuskfs/internal/panics"
)

// keptProblems is how many recent errors a Summary has.
const keptProblems = 32

// A Summary tells what a namespace has been doing.
type Summary struct {
	Cache cache.Stats `json:"cache"`
	// FetchedBytes and OpenedFiles count what was asked of the store.
	FetchedBytes int64 `json:"fetched_bytes"`
	OpenedFiles  int64 `json:"opened_files"`
	// Sizing lists the views whose size is being found.
	Sizing []Sizing `json:"sizing"`
	// Errors holds the latest, oldest first, and ErrorCount counts all.
	Errors     []Problem `json:"errors"`
	ErrorCount int64     `json:"error_count"`
}

// A Sizing is a pass over a view to learn its size.
type Sizing struct {
	Path    string    `json:"path"`
	Started time.Time `json:"started"`
	// Fetched tells how many of the SourceBytes have been read.
	Fetched     int64 `json:"fetched_bytes"`
	SourceBytes int64 `json:"source_bytes"`
}

// A Problem is an error whose cause a program that reads the mount cannot see.
type Problem struct {
	Time  time.Time `json:"time"`
	Path  string    `json:"path"`
	Cause string    `json:"cause"`
}

// A Recorder is safe for concurrent use.
type Recorder struct {
	FetchedBytes, OpenedFiles atomic.Int64

	log    *slog.Logger
	notify func(error)

	mu       sync.Mutex
	problems []Problem
	count    int64
	sizing   map[*Sizing]func() int64
}

// New returns a Recorder that logs each problem. notify, unless nil, is also told of each notice.
func New(log *slog.Logger, notify func(error)) *Recorder {
	return &Recorder{log: log, notify: notify, sizing: map[*Sizing]func() int64{}}
}

// Summary returns the present figures.
func (r *Recorder) Summary(c *cache.Cache) Summary {
	s := Summary{Cache: c.Stats(), FetchedBytes: r.FetchedBytes.Load(), OpenedFiles: r.OpenedFiles.Load()}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Sizing, s.Errors, s.ErrorCount = []Sizing{}, append([]Problem{}, r.problems...), r.count
	for pass, fetched := range r.sizing {
		s.Sizing = append(s.Sizing, Sizing{pass.Path, pass.Started, min(fetched(), pass.SourceBytes), pass.SourceBytes})
	}
	slices.SortFunc(s.Sizing, func(a, b Sizing) int { return strings.Compare(a.Path, b.Path) })
	return s
}

// StartSizing lists a pass until done is called. fetched tells how many of the source's bytes it has read.
func (r *Recorder) StartSizing(path string, sourceBytes int64, fetched func() int64) (done func()) {
	pass := &Sizing{Path: path, Started: time.Now(), SourceBytes: sourceBytes}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sizing[pass] = fetched
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.sizing, pass)
	}
}

// Failure records why a call failed.
func (r *Recorder) Failure(path string, err error) { r.add("problem", path, err) }

// Notice records a problem that fails no call, such as a record that @salvage skipped.
func (r *Recorder) Notice(path string, err error) {
	if r.add("notice", path, err); r.notify != nil {
		r.notify(err)
	}
}

// add logs a problem, unless the same one was logged a moment ago: readers retry.
func (r *Recorder) add(message, path string, err error) {
	problem := Problem{Time: time.Now(), Path: path, Cause: err.Error()}
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(r.problems, func(p Problem) bool {
		return p.Path == path && p.Cause == problem.Cause && time.Since(p.Time) < time.Minute
	}) {
		return
	}
	r.count++
	r.problems = append(r.problems[max(len(r.problems)+1-keptProblems, 0):], problem)
	if bug, ok := errors.AsType[*panics.Error](err); ok {
		r.log.Error(message, "path", path, "cause", problem.Cause, "stack", string(bug.Stack))
	} else {
		r.log.Warn(message, "path", path, "cause", problem.Cause)
	}
}
