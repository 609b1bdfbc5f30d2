package mount

// Programs are known by the file name of their executable. One that is not listed here gets the safe answer,
// and a program joins a list only with a test.

import (
	"regexp"
	"slices"
	"strings"
)

// BareNamesNote tells the user of a writable mount how to name views.
const BareNamesNote = "The mount is writable, so FILE.jsonl is a view only to cat, less, head, grep and the like. " +
	"For other programs, write FILE@.jsonl or .views/FILE.jsonl."

// A process is what the rules can find out about a caller.
type process interface {
	program() string
	arguments() []byte
	hasOpen(name string) bool
}

// onlyReads tells whether a caller never creates the files that it looks up, nor tests for them on a script's behalf.
func onlyReads(p process) bool {
	return slices.Contains([]string{
		"cat", "less", "more", "head", "tail", "tac", "nl", "od", "cut", "grep", "rg", "wc", "jq",
	}, p.program())
}

// A need is what a caller must be told of a view's size to give the right result.
type need int

const (
	exactSize need = iota
	whetherEmpty
	// noSize is for a caller that reads to the end whatever it is told.
	noSize
	// refusal fails the fstat of Python on a @stream: open() ignores that, and libraries would trust a guess.
	refusal
)

// needOf tells what a caller needs to know of the view with a name. stream means that the name has @stream.
func needOf(p process, name string, stream bool) need {
	switch program := p.program(); program {
	case "cat", "less", "more", "grep", "awk", "gawk", "mawk", "sed", "jq", "cut", "ls":
		return noSize
	case "head":
		if !leavesOffEnd(p) {
			return noSize
		}
	case "bash", "dash":
		if !p.hasOpen(name) { // The shell's source command reads as many bytes as fstat says.
			return whetherEmpty
		}
	default:
		if stream && program == "wc" {
			return noSize
		} else if stream && strings.HasPrefix(program, "python") {
			return refusal
		}
	}
	return exactSize
}

// needWithExactSizes is needOf under Options.ExactSizes. Only the programs that read a @stream as they would a pipe
// get a guess. A shell does not: an old kernel would keep its size of 1, and end a copy_file_range there.
func needWithExactSizes(p process, name string, stream bool) need {
	if stream {
		if needs := needOf(p, name, stream); needs != whetherEmpty {
			return needs
		}
	}
	return exactSize
}

var negativeCount = regexp.MustCompile(`\x00-[a-z-]+[=\x00]?-\d`)

// leavesOffEnd tells whether the caller is head -n -5 or the like, which goes by the size and may never read the end.
func leavesOffEnd(p process) bool { return p.program() == "head" && negativeCount.Match(p.arguments()) }

var followOption = regexp.MustCompile(`\x00(-\w*[fF]|--f)`)

// follows tells whether the caller is tail -f, which waits for the size to change.
func follows(p process) bool { return p.program() == "tail" && followOption.Match(p.arguments()) }

// readsOn tells whether a caller whose read was cut short by damage is sure to read again, and so to get the error.
// It may stop if it has skipped ahead to this offset, or has asked for exactly the view's size, which leaves one of
// the bytes that it wanted unmet. tac reads backwards.
func readsOn(p process, skipped bool, unmet int) bool {
	return needOf(p, "", false) == noSize || !skipped && unmet != 1 && p.program() != "tac"
}
