package batch

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"tuskfs/decoders/record"
)

// The most digits of a decimal that takes 16 bytes, and of one that takes 32.
const maxDecimal128, maxDecimal256 = 38, 76

func (b *builder) addDecimal(t *record.Type, v record.Logical) {
	c := b.at
	if t.Scale != c.Type.Scale || c.Width > 16 || len(v.Data) > 16 {
		b.addScaled(v.Unscaled(), t.Scale)
		return
	}
	high, low := v.Int>>63, uint64(v.Int)
	if len(v.Data) > 0 {
		high = int64(int8(v.Data[0]) >> 7)
		low = uint64(high)
		for _, next := range v.Data {
			high, low = high<<8|int64(low>>56), low<<8|uint64(next)
		}
	}
	if !decimal128.New(high, low).FitsInPrecision(int32(c.Type.Precision)) {
		b.misfit()
	} else if b.admit(c.Width) {
		c.Data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(c.Data, low), uint64(high))
		c.Len++
	}
}

// addDigits adds a JSON number, which fits only if it has no exponent.
func (b *builder) addDigits(number []byte) {
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	if len(number) <= len("-0.")+maxDecimal256 {
		if n, ok := new(big.Int).SetString(string(whole)+string(fraction), 10); ok {
			b.addScaled(n, len(fraction))
			return
		}
	}
	b.misfit()
}

// addScaled adds any decimal, slowly. It changes n.
func (b *builder) addScaled(n *big.Int, scale int) {
	c := b.at
	zeros := c.Type.Scale - scale
	if zeros < 0 || zeros > maxDecimal256 || n.Mul(n, powerOfTen(zeros)).CmpAbs(powerOfTen(c.Type.Precision)) >= 0 {
		b.misfit()
		return
	}
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*c.Width)))
	}
	value := n.FillBytes(make([]byte, c.Width))
	slices.Reverse(value)
	b.addValues(c, value)
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
