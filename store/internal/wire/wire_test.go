package wire

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	_ "github.com/colinmarc/hdfs/v2" // registers Hadoop's own definitions
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// sent and received hold each message that is not part of another.
var (
	sent = []any{
		RPCRequestHeader{}, RequestHeader{}, RPCResponseHeader{}, IPCConnectionContext{}, RPCSASL{},
		GetFileInfoRequest{}, GetFileInfoResponse{}, GetListingRequest{}, GetBlockLocationsRequest{},
		GetBlockLocationsResponse{}, GetServerDefaultsResponse{}, GetDataEncryptionKeyResponse{}, GetEZForPathRequest{},
		GetACLStatusRequest{}, SetACLRequest{}, CheckAccessRequest{}, SetOwnerRequest{}, SetPermissionRequest{},
		SetTimesRequest{}, MkdirsRequest{}, Rename2Request{}, DeleteRequest{}, CreateRequest{}, CreateResponse{},
		AppendRequest{}, AddBlockRequest{}, AddBlockResponse{}, AbandonBlockRequest{}, UpdateBlockForPipelineRequest{},
		UpdateBlockForPipelineResponse{}, UpdatePipelineRequest{}, CompleteRequest{}, RenewLeaseRequest{},
		FsyncRequest{}, RecoverLeaseRequest{}, IsFileClosedRequest{}, TruncateRequest{}, OpWriteBlock{},
		PacketHeader{}, ClientReadStatus{}, BlockOpResponse{}, GetQuotaUsageRequest{},
	}
	received = []any{
		GetListingResponse{}, GetFSStatsResponse{}, GetEZForPathResponse{}, GetACLStatusResponse{}, AppendResponse{},
		OpReadBlock{}, PipelineAck{}, GetQuotaUsageResponse{}, GetContentSummaryResponse{},
	}
)

// fill gives each field of a struct a value of its own, and the same to the field of that name in Hadoop's message.
func fill(t *testing.T, ours reflect.Value, theirs protoreflect.Message) {
	for number, f := range schemaOf(ours.Type()).fields {
		if f == nil {
			continue
		}
		name, v := strings.ToLower(ours.Type().Field(f.index).Name), ours.Field(f.index)
		d := theirs.Descriptor().Fields().ByNumber(protoreflect.FieldNumber(number))
		if name == "snapshottrashrootenabled" {
			continue // The library's definitions are older. TestKerberos gets it from a NameNode.
		}
		if d == nil || d.IsList() != f.repeated ||
			strings.ToLower(strings.ReplaceAll(string(d.Name()), "_", "")) != name && d.Name() != "b" {
			t.Fatalf("%s.%s is %v in Hadoop", ours.Type(), name, d)
		}
		if f.repeated {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			list := theirs.Mutable(d).List()
			list.Append(fillValue(t, v.Index(0), d, list.NewElement()))
		} else {
			theirs.Set(d, fillValue(t, v, d, theirs.NewField(d)))
		}
	}
}

func fillValue(t *testing.T, v reflect.Value, d protoreflect.FieldDescriptor, zero protoreflect.Value) protoreflect.Value {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	var value any = 200 + int(d.Number())
	switch d.Kind() {
	case protoreflect.MessageKind:
		if v.Kind() == reflect.Struct {
			fill(t, v, zero.Message())
		} else {
			v.SetBytes(opaque(t, zero.Message()))
		}
		return zero
	case protoreflect.EnumKind:
		value = d.Enum().Values().Get(d.Enum().Values().Len() - 1).Number()
	case protoreflect.BoolKind:
		value = true
	case protoreflect.StringKind, protoreflect.BytesKind:
		value = strings.Repeat(string(d.Name()), 20)
	}
	v.Set(reflect.ValueOf(value).Convert(v.Type()))
	return protoreflect.ValueOf(reflect.ValueOf(value).Convert(reflect.TypeOf(zero.Interface())).Interface())
}

// opaque sets a message's required fields, and encodes it.
func opaque(t *testing.T, m protoreflect.Message) []byte {
	for i := range m.Descriptor().Fields().Len() {
		if d := m.Descriptor().Fields().Get(i); d.Cardinality() == protoreflect.Required {
			m.Set(d, m.NewField(d))
		}
	}
	b, err := proto.Marshal(m.Interface())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestMessagesMatchHadoops(t *testing.T) {
	types := map[string]protoreflect.MessageType{}
	protoregistry.GlobalTypes.RangeMessages(func(m protoreflect.MessageType) bool {
		types[strings.ToLower(string(m.Descriptor().Name()))] = m
		return true
	})
	for i, message := range append(sent, received...) {
		goType := reflect.TypeOf(message)
		ours, theirs := reflect.New(goType), types[strings.ToLower(goType.Name())+"proto"].New()
		fill(t, ours.Elem(), theirs)
		partial, decoded := i >= len(sent), theirs.New().Interface()
		err := proto.UnmarshalOptions{AllowPartial: partial}.Unmarshal(Append(nil, ours.Interface()), decoded)
		if err != nil || !proto.Equal(decoded, theirs.Interface()) {
			t.Errorf("%s reaches Hadoop as %v: %v", goType, decoded, err)
		}
		encoded, _ := proto.MarshalOptions{AllowPartial: true}.Marshal(theirs.Interface())
		back := reflect.New(goType).Interface()
		if err := Decode(encoded, back); err != nil || !reflect.DeepEqual(back, ours.Interface()) {
			t.Errorf("Hadoop's %s arrives as %+v: %v", goType, back, err)
		}
		if err := proto.Unmarshal(Append(nil, message), decoded); err != nil && !partial {
			t.Errorf("a zero %s: %v", goType, err)
		}
	}
}

func TestPackedListsAndDamage(t *testing.T) {
	var ack PipelineAck
	if err := Decode([]byte("\x08\x01\x12\x02\x00\x02\x10\x03"), &ack); err != nil ||
		!reflect.DeepEqual(ack, PipelineAck{SeqNo: -1, Reply: []int{0, 2, 3}}) {
		t.Errorf("%+v, %v", ack, err)
	}
	for _, damaged := range []string{"", "\x10\x00", "\x08", "\x0a\x00", "\x08\x01\x12\x05\x00", "\x08\x01\x12\x01\x80"} {
		if Decode([]byte(damaged), new(PipelineAck)) == nil {
			t.Errorf("%q passes", damaged)
		}
	}
}

func FuzzDecode(f *testing.F) {
	blocks := &LocatedBlocks{Blocks: []LocatedBlock{{Locs: make([]DatanodeInfo, 2), StorageTypes: []int{1, 2}}}}
	f.Add(Append(nil, DirectoryListing{PartialListing: []HDFSFileStatus{{Path: "a", Locations: blocks}, {}}}))
	f.Fuzz(func(t *testing.T, b []byte) {
		var first, second DirectoryListing
		if Decode(b, &first) != nil {
			return
		}
		again := Append(nil, first)
		if err := Decode(again, &second); err != nil || !bytes.Equal(Append(nil, second), again) {
			t.Errorf("%+v comes back as %+v: %v", first, second, err)
		}
	})
}
