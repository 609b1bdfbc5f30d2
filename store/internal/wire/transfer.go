package wire

// Messages of the data transfer protocol, which a DataNode serves.

// A request starts with the protocol's version and an operation. Its message follows, after its length.
const (
	StartWriteBlock = "\x00\x1c\x50"
	StartReadBlock  = "\x00\x1c\x51"
)

// Values of a Status.
const (
	StatusSuccess    = 0
	StatusChecksumOK = 6
)

// OpReadBlock asks for a range of a block.
type OpReadBlock struct {
	Offset int64 `pb:"2"`
	Len    int64 `pb:"3"`
}

// OpWriteBlock sets up a pipeline: the DataNode that gets it, and then the Targets.
type OpWriteBlock struct {
	Header                ClientOperationHeader `pb:"1"`
	Targets               []DatanodeInfo        `pb:"2"`
	Stage                 int                   `pb:"4"`
	PipelineSize          int                   `pb:"5"`
	MinBytesRcvd          int64                 `pb:"6"`
	MaxBytesRcvd          int64                 `pb:"7"`
	LatestGenerationStamp uint64                `pb:"8"`
	RequestedChecksum     Checksum              `pb:"9"`
	StorageType           int                   `pb:"11"`
	TargetStorageTypes    []int                 `pb:"12"`
	StorageID             string                `pb:"16"`
	TargetStorageIDs      []string              `pb:"17"`
}

// Values of OpWriteBlock.Stage.
const (
	// StageAppend reopens finished replicas.
	StageAppend = 0
	// StageAppendRecovery also takes replicas that were reopened and have got no bytes since.
	StageAppendRecovery = 1
	// StageStreamingRecovery takes replicas that are being written, and cuts off what was not acknowledged.
	StageStreamingRecovery = 3
	// StageCreate makes new replicas.
	StageCreate = 6
)

// StorageDisk is the default storage type.
const StorageDisk = 1

// ClientOperationHeader says who asks.
type ClientOperationHeader struct {
	BaseHeader BaseHeader `pb:"1"`
	ClientName string     `pb:"2"`
}

// BaseHeader names a block, and proves the right to it.
type BaseHeader struct {
	Block ExtendedBlock `pb:"1"`
	Token Token         `pb:"2"`
}

// Checksum says how data is summed.
type Checksum struct {
	Type             int    `pb:"1"`
	BytesPerChecksum uint32 `pb:"2"`
}

// Values of Checksum.Type.
const (
	ChecksumNone   = 0
	ChecksumCRC32C = 2
)

// BlockOpResponse accepts or refuses a request.
type BlockOpResponse struct {
	Status             int                 `pb:"1"`
	FirstBadLink       string              `pb:"2,opt"`
	ReadOpChecksumInfo *ReadOpChecksumInfo `pb:"4"`
	Message            string              `pb:"5,opt"`
}

// ReadOpChecksumInfo gives the offset of the first packet, which is at the start of a chunk.
type ReadOpChecksumInfo struct {
	Checksum    Checksum `pb:"1"`
	ChunkOffset int64    `pb:"2"`
}

// PacketHeader comes before a packet's checksums and data.
type PacketHeader struct {
	OffsetInBlock     int64 `pb:"1,fixed"`
	SeqNo             int64 `pb:"2,fixed"`
	LastPacketInBlock bool  `pb:"3"`
	DataLen           int32 `pb:"4,fixed"`
	SyncBlock         bool  `pb:"5,opt"`
}

// PipelineAck gives each DataNode's status for a packet.
type PipelineAck struct {
	SeqNo int64 `pb:"1,zigzag"`
	Reply []int `pb:"2"`
}

// ClientReadStatus ends a read, after which the connection can take another request.
type ClientReadStatus struct {
	Status int `pb:"1"`
}
