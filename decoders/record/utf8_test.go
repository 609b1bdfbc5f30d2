package record

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestIsTextEqualsTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	edges := []byte{0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xff}
	for lead := 0x80; lead <= 0xff; lead++ {
		for n := range len(edges) * 16 {
			filler := []string{"a", "é", "北", "😀", "plain text, for a while"}[r.IntN(5)]
			character := []byte{byte(lead), edges[n/16], 0x80 - byte(n>>2&1), 0xbf + byte(n>>3&1)}[:1+n%4]
			v := slices.Concat([]byte(strings.Repeat(filler, r.IntN(20))), character,
				[]byte(strings.Repeat(filler, r.IntN(20))))
			if IsText(v) != utf8.Valid(v) {
				t.Fatalf("IsText is %v for %q", IsText(v), v)
			}
		}
	}
}
