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
	// refusal is for Python on a @stream. Its open does without the size, but its libraries would trust a guess.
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
		if !p.hasOpen(name) { // source reads as many bytes as fstat says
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

var negativeCount = regexp.MustCompile(`\x00-[a-z-]+[=\x00]?-\d`)

// leavesOffEnd tells whether the caller is head -n -5 or the like, which goes by the size and may never read the end.
func leavesOffEnd(p process) bool { return p.program() == "head" && negativeCount.Match(p.arguments()) }

var followOption = regexp.MustCompile(`\x00(-\w*[fF]|--f)`)

// follows tells whether the caller is tail -f, which waits for the size to change.
func follows(p process) bool { return p.program() == "tail" && followOption.Match(p.arguments()) }

// readsOn tells whether a caller whose read falls short of damage by some bytes will read again, and so meet the
// error. One that has skipped to there, or has asked for exactly what the size promises, may not. Nor does tac.
func readsOn(p process, skipped bool, unmet int) bool {
	return needOf(p, "", false) == noSize || !skipped && unmet != 1 && p.program() != "tac"
}
