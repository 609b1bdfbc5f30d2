package spell

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"tuskfs/decoders/record"
)

func check(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// anyInt returns integers of every length equally often.
func anyInt(r *rand.Rand) int64 { return int64(r.Uint64()) >> r.IntN(64) }

func TestIntegersEqualStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	values := []int64{0, math.MinInt64, math.MaxInt64}
	for _, digits := range []int64{1e1, 1e4, 1e7, 1e8, 1e9, 1e16, 1e18} {
		values = append(values, digits-1, digits, -digits)
	}
	for range 50_000 {
		values = append(values, anyInt(r))
	}
	for _, v := range values {
		check(t, AppendInt([]byte("x"), v), "x"+strconv.FormatInt(v, 10))
		check(t, AppendUint(nil, uint64(v)), strconv.FormatUint(uint64(v), 10))
	}
}

func TestTimestampsEqualPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for day := int64(-719528); day < 2932897; day += 1 + r.Int64N(60) {
		seconds, unit := day*86400+r.Int64N(86400), uint32(math.Pow10(r.IntN(10)))
		nanos := r.Uint32N(1e9) / unit * unit
		want := time.Unix(seconds, int64(nanos)).UTC().Format(time.RFC3339Nano)
		check(t, AppendTimestamp(nil, seconds, nanos, true), want)
	}
}

func TestTimesOutOfTheOrdinary(t *testing.T) {
	check(t, AppendDate(nil, -719529), "-0001-12-31")
	check(t, AppendDate(nil, 2932897), "+10000-01-01")
	check(t, AppendDate(nil, math.MaxInt32), "+5881580-07-11")
	check(t, AppendDate(nil, math.MinInt32), "-5877641-06-23")
	check(t, AppendDate(nil, math.MaxInt64), "+25252734927768524-07-27")
	check(t, AppendTimestamp(nil, math.MaxInt64, 0, false), "+292277026596-12-04T15:30:07")
	check(t, AppendTimestamp(nil, math.MinInt64, 0, false), "-292277022657-01-27T08:29:52")
	check(t, AppendTimestamp(nil, -1, 2_500_000_000, false), "1970-01-01T00:00:01.5")
	check(t, appendTime(nil, 0, 1e9), "00:00:00")
	check(t, appendTime(nil, 86400e9, 1e9), "24:00:00")
	check(t, appendTime(nil, -1, 1e9), "23:59:59.999999999")
	check(t, appendTime(nil, -13_899_000, 1e3), "20:08:21")
	check(t, appendTime(nil, math.MinInt64, 1e9), "00:12:43.145224192")
}

func TestDecimalsEqualPackageBig(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		stored, scale := make([]byte, r.IntN(22)), r.IntN(45)
		for i := range stored {
			stored[i] = []byte{0, 0xff, 0x80, byte(r.Uint32())}[r.IntN(4)]
		}
		n := new(big.Int).SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		want := "x" + new(big.Rat).SetFrac(n, unit).FloatString(scale)
		check(t, AppendBigDecimal([]byte("x"), stored, scale), want)
		if n.IsInt64() {
			check(t, AppendDecimal([]byte("x"), n.Int64(), scale), want)
		}
	}
}

func TestDecimalsWithOddScales(t *testing.T) {
	check(t, AppendDecimal(nil, -12, -10), "-120000000000")
	check(t, AppendDecimal(nil, 0, -3), "0")
	check(t, AppendDecimal(nil, 5, math.MaxInt32), "5e-2147483647")
	check(t, AppendDecimal(nil, 5, math.MinInt32), "5e+2147483648")
}

func TestUUID(t *testing.T) {
	check(t, AppendUUID(nil, []byte("0123456789abcdef")), "30313233-3435-3637-3839-616263646566")
	check(t, AppendUUID(nil, []byte{1, 0xfe}), "01fe")
}

func TestNameKeys(t *testing.T) {
	check(t, []byte(JSONKey(record.NewName("a \"quoted\" name\\\n\x01<é>"))), `"a \"quoted\" name\\\n\u0001<é>":`)
	check(t, []byte(JSONKey(record.NewName("\xff"))), `"{\"b64\":\"/w==\"}":`)
}
