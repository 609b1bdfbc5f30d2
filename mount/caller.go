package mount

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/mount/session"
)

// signalPoll is how often a caller that got a harmless signal is checked for one that asks it to end.
// The kernel interrupts a request only once.
const signalPoll = 20 * time.Millisecond

// unseenPatience is how long a request goes on after a signal that cannot be seen, as in a container whose callers
// are outside. Any shorter wait ends well whatever the signal was, and a caller that was killed still gets away.
const unseenPatience = 5 * time.Second

// A call is the context of one request. It ends when its caller is told to stop, and not on a harmless
// signal. Most requests never wait, so nothing watches for signals until Done is called.
type call struct {
	context.Context
	caller fuse.Caller
	// user is the session of uid, in a call that has logged in. There is no other way to the store.
	user      *session.Session
	uid       uint32
	interrupt <-chan struct{}
	cancel    context.CancelFunc
	watching  sync.Once
}

// begin returns the context of a request. The handler defers its end.
func begin(request context.Context) *call {
	r := request.(*fuse.Context)
	ctx, cancel := context.WithCancel(context.Background())
	return &call{Context: ctx, caller: r.Caller, interrupt: r.Cancel, cancel: cancel}
}

func (c *call) end() {
	if c.cancel(); c.user != nil {
		c.user.Release()
	}
}

func (c *call) Done() <-chan struct{} {
	c.watching.Do(func() { go c.watch() })
	return c.Context.Done()
}

func (c *call) watch() {
	select {
	case <-c.interrupt:
	case <-c.Context.Done():
		return
	}
	for since := time.Now(); !c.toldToStop(since); {
		select {
		case <-time.After(signalPoll):
		case <-c.Context.Done():
			return
		}
	}
	c.cancel()
}

// toldToStop tells whether the caller has a signal pending that asks it to end. Any fatal one shows as SIGKILL.
func (c *call) toldToStop(signalled time.Time) bool {
	const stopping = 1<<(syscall.SIGKILL-1) | 1<<(syscall.SIGINT-1) | 1<<(syscall.SIGTERM-1) |
		1<<(syscall.SIGQUIT-1) | 1<<(syscall.SIGHUP-1)
	status := c.status()
	mask := func(name string) uint64 {
		bits, _ := strconv.ParseUint(status[name], 16, 64)
		return bits
	}
	if len(status) == 0 {
		return time.Since(signalled) > unseenPatience
	}
	return (mask("SigPnd")|mask("ShdPnd"))&^mask("SigBlk")&stopping != 0
}

// status returns the fields of the caller's /proc/PID/status, or none if it cannot be seen.
func (c *call) status() map[string]string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.caller.Pid))
	fields := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	return fields
}

// program returns the file name of the caller's executable, or "" if it cannot be seen.
func (c *call) program() string { return linkedName(fmt.Sprintf("/proc/%d/exe", c.caller.Pid)) }

// arguments returns the caller's command line, each word ended by a NUL.
func (c *call) arguments() []byte {
	words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", c.caller.Pid))
	return words
}

// hasOpen tells whether the caller has a file of some name open, in any folder.
func (c *call) hasOpen(name string) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", c.caller.Pid))
	return slices.ContainsFunc(descriptors, func(link string) bool { return linkedName(link) == name })
}

// linkedName returns the name of the file behind a link in /proc, without asking its file system.
func linkedName(link string) string {
	target, _ := os.Readlink(link)
	_, name := filepath.Split(strings.TrimSuffix(target, " (deleted)"))
	return name
}

// UID returns the caller's user id.
func (c *call) UID() uint32 { return c.caller.Uid }

// Groups returns the caller's own group and its supplementary ones. If the process cannot be seen, those are its account's.
func (c *call) Groups() []uint32 {
	listed, seen := c.status()["Groups"]
	numbers := strings.Fields(listed)
	if !seen {
		if account, err := user.LookupId(strconv.FormatUint(uint64(c.caller.Uid), 10)); err == nil {
			numbers, _ = account.GroupIds() // Then its own group must do.
		}
	}
	groups := []uint32{c.caller.Gid}
	for _, field := range numbers {
		if gid, err := strconv.ParseUint(field, 10, 32); err == nil {
			groups = append(groups, uint32(gid))
		}
	}
	return groups
}
