package spell

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

var everyFloat32 = flag.Bool("every-float32", false, "compare every positive float32 with strconv, which takes minutes")

// repr lays out strconv's digits as Python does.
func repr(dst []byte, v float64, width int) []byte {
	switch {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case width == 32 && math.Abs(v) == 0x1p-12:
		// Two candidates are equally near. NumPy takes the even one, as strconv does for every other tie.
		return strconv.AppendFloat(dst, math.Copysign(0.00024414062, v), 'f', -1, 64)
	}
	least := 1e-4
	if width == 32 {
		least = float64(float32(least))
	}
	if abs := math.Abs(v); abs != 0 && (abs < least || abs >= 1e16) {
		return strconv.AppendFloat(dst, v, 'e', -1, width)
	}
	if dst = strconv.AppendFloat(dst, v, 'f', -1, width); bytes.IndexByte(dst, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func checkFloat(t *testing.T, v float64) {
	t.Helper()
	check(t, AppendFloat64([]byte("x"), v), string(repr([]byte("x"), v, 64)))
	check(t, AppendFloat32([]byte("x"), float32(v)), string(repr([]byte("x"), float64(float32(v)), 32)))
}

func TestFloatsAreLaidOutAsInPython(t *testing.T) {
	for v, want := range map[float64]string{
		1: "1.0", 0.1: "0.1", 1e-4: "0.0001", 1e-5: "1e-05", 1e15: "1000000000000000.0", 1e16: "1e+16",
		-1.5e-7: "-1.5e-07", math.Copysign(0, -1): "-0.0", math.Inf(-1): "-Infinity", math.NaN(): "NaN",
	} {
		check(t, AppendFloat64(nil, v), want)
		check(t, AppendFloat32(nil, float32(v)), want)
	}
}

func TestFloatsEqualStrconv(t *testing.T) {
	withNeighbours := func(v float64) {
		for _, toward := range []float64{0, v, math.Inf(1)} {
			checkFloat(t, math.Nextafter(v, toward))
			checkFloat(t, float64(math.Nextafter32(float32(v), float32(toward))))
		}
	}
	for e := -1074; e <= 1024; e++ {
		withNeighbours(math.Ldexp(1, e))
		withNeighbours(math.Pow10(e / 3))
	}
	r := rand.New(rand.NewPCG(4, 4))
	for i := range 30_000 {
		checkFloat(t, math.Float64frombits(uint64(i)))
		checkFloat(t, math.Float64frombits(r.Uint64()))
		checkFloat(t, float64(math.Float32frombits(r.Uint32())))
		checkFloat(t, float64(anyInt(r))/math.Pow10(r.IntN(25)))
		checkFloat(t, math.Ldexp(float64(anyInt(r)), r.IntN(120)-60))
	}
}

func TestEveryFloat32EqualsStrconv(t *testing.T) {
	if !*everyFloat32 {
		t.Skip("needs -every-float32")
	}
	var got, want []byte
	for stored := range uint32(0x7f800001) {
		v := math.Float32frombits(stored)
		if got, want = AppendFloat32(got[:0], v), repr(want[:0], float64(v), 32); !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func FuzzFloatsEqualStrconv(f *testing.F) {
	f.Add(math.Float64bits(0.3))
	f.Fuzz(func(t *testing.T, stored uint64) {
		checkFloat(t, math.Float64frombits(stored))
		checkFloat(t, float64(math.Float32frombits(uint32(stored))))
	})
}

func BenchmarkFloat(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	var values [1 << 16]float64
	for i := range values {
		values[i] = r.NormFloat64()
	}
	run := func(name string, spell func([]byte, float64) []byte) {
		b.Run(name, func(b *testing.B) {
			buf := make([]byte, 0, 64)
			for i := uint16(0); b.Loop(); i++ {
				spell(buf, values[i])
			}
		})
	}
	run("32", func(dst []byte, v float64) []byte { return AppendFloat32(dst, float32(v)) })
	run("32/strconv", func(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'f', -1, 32) })
	run("64", AppendFloat64)
	run("64/strconv", func(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'f', -1, 64) })
}
