package message

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"tuskfs/decoders/format"
	"tuskfs/decoders/formattest"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

const (
	orderFile = "testdata/shop/order.proto"
	fullOrder = `id: 18446744073709551615 state: SETTLED rating: 0 token: "\xff" placed {seconds: -1}
		items {sku_code: "北京" weight: 0.1 parts {}}
		prices {key: 10 value {cents: -5}} prices {key: -1} prices {key: 9 value {currency: "EUR"}}
		scores {key: "b" value: nan} scores {key: "a" value: 1}
		legacy {id: 1 Extra {flag: true}}`
	fullOrderJSON = `{"id":18446744073709551615,"state":"PAID","rating":0,` +
		`"items":[{"sku_code":"北京","weight":0.1,"parts":[{"sku_code":"","weight":0.0,"parts":[]}]}],` +
		`"prices":{"-1":{"currency":"","cents":0},"9":{"currency":"EUR","cents":0},"10":{"currency":"","cents":-5}},` +
		`"scores":{"a":1.0,"b":"NaN"},"email":null,"token":{"b64":"/w=="},"placed":{"seconds":-1,"nanos":0},` +
		`"legacy":{"id":1,"name":null,"extra":{"flag":true}}}`
)

func load(tb testing.TB, files ...string) *Registry {
	tb.Helper()
	registry, err := Load(tb.Context(), files)
	if err != nil {
		tb.Fatal(err)
	}
	return registry
}

func write(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func serializedOrder(tb testing.TB) []byte {
	tb.Helper()
	order := dynamicpb.NewMessage(load(tb, orderFile).messages["shop.Order"][0])
	if err := prototext.Unmarshal([]byte(fullOrder), order); err != nil {
		tb.Fatal(err)
	}
	return formattest.Must(proto.Marshal(order))
}

func line(payload format.Payload, serialized []byte) (string, error) {
	var out strings.Builder
	err := jsonl.Write(&out, func(sink record.Sink) error {
		if err := payload.Emit(sink, serialized); err != nil {
			return err
		}
		return sink.EndRecord()
	})
	return strings.TrimSuffix(out.String(), "\n"), err
}

func TestRendering(t *testing.T) {
	registry := load(t, orderFile)
	const unset = `"rating":null,"items":[],"prices":{},"scores":{},` +
		`"email":null,"token":null,"placed":null,"legacy":null}`
	for _, c := range []struct{ what, name, serialized, want string }{
		{"every kind", "shop.Order", string(serializedOrder(t)), fullOrderJSON},
		{"nothing set", ".shop.Order", "", `{"id":0,"state":"OPEN",` + unset},
		{"no such symbol", "shop.Order", "\x08\x07", `{"id":0,"state":"7",` + unset},
		{"unknown fields", "shop.Order.Item", "\x28\x01\x1a\x00\x1a\x02\x30\x02",
			`{"sku_code":"","weight":0.0,"parts":[{"sku_code":"","weight":0.0,"parts":[]},` +
				`{"sku_code":"","weight":0.0,"parts":[]}],` +
				`"@unknown":{"$":{"b64":"KAE="},"$.parts[1]":{"b64":"MAI="}}}`},
		{"an extension, and text that is not UTF-8", "shop.Legacy", "\x12\x01\xff\xa0\x06\x01",
			`{"id":null,"name":{"b64":"/w=="},"extra":null,"@unknown":{"$":{"b64":"oAYB"}}}`},
	} {
		got, err := line(formattest.Must(registry.Payload(c.name)), []byte(c.serialized))
		if err != nil || got != c.want {
			t.Errorf("%s: %v\n got %s\nwant %s", c.what, err, got, c.want)
		}
	}
}

func TestBadMessages(t *testing.T) {
	item := formattest.Must(load(t, orderFile).Payload("shop.Order.Item"))
	var deep []byte
	for range record.MaxDepth / 2 {
		deep = protowire.AppendBytes([]byte{0x1a}, deep)
	}
	for _, serialized := range [][]byte{[]byte("\x0a\x05cut"), deep} {
		if got, err := line(item, serialized); got != "" || err == nil || !strings.Contains(err.Error(), "Order.Item") {
			t.Errorf("%.10q gives %.40q, %v", serialized, got, err)
		}
	}
}

func TestMapEntriesLoseNothing(t *testing.T) {
	order := formattest.Must(load(t, orderFile).Payload("shop.Order"))
	for _, entry := range []string{"\x18\x01", "\x10\x01", "\x08\x01\x0a\x00"} {
		got, err := line(order, protowire.AppendString([]byte{0x22}, entry))
		if err == nil || !strings.Contains(err.Error(), "PricesEntry does not fit") {
			t.Errorf("%q gives %s, %v", entry, got, err)
		}
	}
}

func TestExamplesAreBuiltIn(t *testing.T) {
	shadow := write(t, "example.proto", "syntax = 'proto3'; package tensorflow; message Example {}")
	for _, registry := range []*Registry{{}, load(t), load(t, shadow)} {
		example := formattest.Must(registry.Payload("tensorflow.Example"))
		got, err := line(example, []byte("\n\x0c\n\n\n\x01x\x12\x05\x1a\x03\n\x01\x07"))
		if err != nil || got != `{"x":[7]}` {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestDescriptorSet(t *testing.T) {
	var set descriptorpb.FileDescriptorSet
	messages := load(t, orderFile).messages
	for _, name := range []string{"shop.Order", "shop.Legacy", "shop.common.Money"} {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(messages[name][0].ParentFile()))
	}
	registry := load(t, write(t, "shop.pb", string(formattest.Must(proto.Marshal(&set)))), orderFile)
	got, err := line(formattest.Must(registry.Payload("shop.Order")), serializedOrder(t))
	if err != nil || got != fullOrderJSON {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFileThatIsAlsoImported(t *testing.T) {
	if _, err := load(t, orderFile, "testdata/shop/common/money.proto").Payload("shop.common.Money"); err != nil {
		t.Error(err)
	}
}

func TestDigest(t *testing.T) {
	const source = "syntax = 'proto3';\nmessage M {\n  int32 a = 1;\n}\n"
	digest := func(source string) string { return load(t, write(t, "m.proto", source)).Digest() }
	if digest(source) != digest("\ufeff// A comment.\r\n"+strings.ReplaceAll(source, "\n", "\r\n")) {
		t.Error("a BOM, CRLF or a comment changes the digest")
	}
	if digest(source) == digest(strings.Replace(source, "int32", "sint32", 1)) {
		t.Error("a field's type does not change the digest")
	}
	imported := write(t, "m.proto", source)
	importer := write(t, "n.proto", "syntax = 'proto3'; import 'm.proto';")
	if err := os.Rename(imported, filepath.Join(filepath.Dir(importer), "m.proto")); err != nil {
		t.Fatal(err)
	}
	before := load(t, importer).Digest()
	if err := os.WriteFile(filepath.Join(filepath.Dir(importer), "m.proto"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if load(t, importer).Digest() == before {
		t.Error("an import's content does not change the digest")
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	other := write(t, "other.proto", "syntax = 'proto3'; package shop; message Order {}")
	for _, c := range []struct {
		files      []string
		name, want string
	}{
		{nil, "shop.Order", "give its definition with --proto"},
		{[]string{orderFile}, "shop.Ordr", "the nearest are shop.Order,"},
		{[]string{orderFile}, "money", "the nearest are shop.common.Money,"},
		{[]string{orderFile, other}, "shop.Order", "different definitions in order.proto and other.proto"},
		{[]string{"testdata/absent.proto"}, "", "absent.proto: no such file"},
		{[]string{write(t, "a.proto", "syntax = 'proto3';\nmessage {")}, "", "a.proto:2:9: syntax error"},
		{[]string{write(t, "a.proto", "import 'absent.proto';")}, "", `"absent.proto" is not beside the file`},
	} {
		registry, err := Load(t.Context(), c.files)
		if err == nil {
			_, err = registry.Payload(c.name)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzEmit(f *testing.F) {
	order := formattest.Must(load(f, orderFile).Payload("shop.Order"))
	f.Add(serializedOrder(f))
	f.Add([]byte("\x22\x04\x08\x01\x0a\x00")) // a map entry on which the library panics
	f.Fuzz(func(t *testing.T, serialized []byte) {
		first, err := line(order, serialized)
		second, _ := line(order, serialized)
		if first != second || err == nil && !json.Valid([]byte(first)) {
			t.Fatalf("got %s and then %s", first, second)
		}
	})
}

func BenchmarkEmit(b *testing.B) {
	order, serialized := formattest.Must(load(b, orderFile).Payload("shop.Order")), serializedOrder(b)
	b.SetBytes(int64(len(serialized)))
	b.ReportAllocs()
	for b.Loop() {
		if err := order.Emit(record.Discard, serialized); err != nil {
			b.Fatal(err)
		}
	}
}
