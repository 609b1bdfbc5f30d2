package parquet

import (
	"errors"
	"strings"
	"testing"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
)

func TestDamagedVariantEndsTheRows(t *testing.T) {
	noKeys, seven, cut := prefixed([]byte{1, 0, 0}), prefixed([]byte{12, 7}), prefixed([]byte{12})
	data := build(field(group("v", required, 2, &spec.VariantType{}),
		scalar("metadata", required, spec.ByteArray), scalar("value", required, spec.ByteArray)), 2,
		pages(dataPage(2, spec.Plain, noKeys, noKeys)), pages(dataPage(2, spec.Plain, seven, cut)))
	view, err := formattest.JSON(Format, formattest.Source(data), format.Request{})
	formattest.Equal(t, "the view", view, []byte(`{"v":7}`+"\n"))
	if !errors.Is(err, format.ErrMalformed) || !strings.Contains(err.Error(), `column "v`) {
		t.Errorf("the error is %v", err)
	}
	reports := 0
	_, err = formattest.JSON(Format, formattest.Source(data), format.Request{Salvage: func(*format.Error) { reports++ }})
	if err != nil || reports != 1 {
		t.Errorf("salvaging gives %d reports and %v", reports, err)
	}
}
