package wire

// Messages that describe files, blocks and the cluster.

// HDFSFileStatus describes a file or folder.
type HDFSFileStatus struct {
	FileType           int                  `pb:"1"`
	Path               string               `pb:"2"` // its name, in the listing of a folder
	Length             int64                `pb:"3"`
	Permission         FSPermission         `pb:"4"`
	Owner              string               `pb:"5"`
	Group              string               `pb:"6"`
	ModificationTime   int64                `pb:"7"`
	AccessTime         int64                `pb:"8"`
	Symlink            []byte               `pb:"9,opt"`
	BlockReplication   int                  `pb:"10,opt"`
	BlockSize          int64                `pb:"11,opt"`
	Locations          *LocatedBlocks       `pb:"12"`
	FileID             uint64               `pb:"13,opt"`
	FileEncryptionInfo *FileEncryptionInfo  `pb:"15"`
	ECPolicy           *ErasureCodingPolicy `pb:"17"`
	Flags              uint32               `pb:"18,opt"`
}

// Values of HDFSFileStatus.FileType, and bits of its Flags.
const (
	TypeDir       = 1
	TypeFile      = 2
	FlagACL       = 1
	FlagEncrypted = 2
	FlagSnapshots = 8
)

// FSPermission holds a mode's bits.
type FSPermission struct {
	Perm uint32 `pb:"1"`
}

// FileEncryptionInfo holds a file's key, encrypted with the key of its zone.
type FileEncryptionInfo struct {
	Suite                 int    `pb:"1"`
	CryptoProtocolVersion int    `pb:"2"`
	Key                   []byte `pb:"3"`
	IV                    []byte `pb:"4"`
	KeyName               string `pb:"5"`
	EZKeyVersionName      string `pb:"6"`
}

// The Suite and the CryptoProtocolVersion that are supported.
const (
	SuiteAESCTR   = 2
	ProtocolZones = 2
)

// EncryptionZone describes the folder at the top of a zone.
type EncryptionZone struct {
	Path string `pb:"2"`
}

// ErasureCodingPolicy has only an ID if it is one of Hadoop's own.
type ErasureCodingPolicy struct {
	Schema   *ECSchema `pb:"2"`
	CellSize int64     `pb:"3,opt"`
	ID       int       `pb:"4"`
}

// ECSchema describes an erasure code.
type ECSchema struct {
	CodecName   string `pb:"1"`
	DataUnits   int    `pb:"2"`
	ParityUnits int    `pb:"3"`
}

// ACLStatus holds the entries of an ACL that the mode does not.
type ACLStatus struct {
	Entries []ACLEntry `pb:"4"`
}

// ACLEntry gives Permissions, the three bits of a mode, to one class, user or group.
type ACLEntry struct {
	Type        int    `pb:"1"`
	Scope       int    `pb:"2"`
	Permissions int    `pb:"3"`
	Name        string `pb:"4,opt"`
}

// ACLDefault is the ACLEntry.Scope of what a folder passes on. ACLEntry.Type is a store.ACLClass.
const ACLDefault = 1

// QuotaUsage tells a folder's quotas, each -1 if it is not set, and how much of them is taken.
type QuotaUsage struct {
	FileAndDirectoryCount int64                 `pb:"1"`
	Quota                 int64                 `pb:"2"`
	SpaceConsumed         int64                 `pb:"3"`
	SpaceQuota            int64                 `pb:"4"`
	TypeQuotaInfos        StorageTypeQuotaInfos `pb:"5,opt"`
}

// StorageTypeQuotaInfos lists the quotas for types of storage.
type StorageTypeQuotaInfos struct {
	TypeQuotaInfo []StorageTypeQuotaInfo `pb:"1"`
}

// StorageTypeQuotaInfo is the quota for one type of storage.
type StorageTypeQuotaInfo struct {
	Type     int   `pb:"1,opt"`
	Quota    int64 `pb:"2"`
	Consumed int64 `pb:"3"`
}

// DirectoryListing is one page of a folder. The listing of a file is the file itself, without a name.
type DirectoryListing struct {
	PartialListing   []HDFSFileStatus `pb:"1"`
	RemainingEntries int              `pb:"2"`
}

// LocatedBlocks lists a file's blocks.
type LocatedBlocks struct {
	FileLength          int64          `pb:"1"`
	Blocks              []LocatedBlock `pb:"2"`
	UnderConstruction   bool           `pb:"3"`
	LastBlock           *LocatedBlock  `pb:"4"`
	IsLastBlockComplete bool           `pb:"5"`
}

// LocatedBlock is a block, its offset in the file, and its DataNodes, nearest first.
type LocatedBlock struct {
	Block        ExtendedBlock  `pb:"1"`
	Offset       int64          `pb:"2"`
	Locs         []DatanodeInfo `pb:"3"`
	Corrupt      bool           `pb:"4"`
	BlockToken   Token          `pb:"5"`
	StorageTypes []int          `pb:"7"`
	StorageIDs   []string       `pb:"8"`
	BlockIndices []byte         `pb:"9,opt"` // under erasure coding, the unit that each DataNode keeps
	BlockTokens  []Token        `pb:"10"`    // and the token for it
}

// End returns the offset in the file at which the block ends.
func (b *LocatedBlock) End() int64 { return b.Offset + b.Block.NumBytes }

// ExtendedBlock names one version of a block.
type ExtendedBlock struct {
	PoolID          string `pb:"1"`
	BlockID         uint64 `pb:"2"`
	GenerationStamp uint64 `pb:"3"`
	NumBytes        int64  `pb:"4,opt"`
}

// DatanodeInfo is a DataNode and its rack.
type DatanodeInfo struct {
	ID       DatanodeID `pb:"1"`
	Location string     `pb:"8,opt"`
}

// DatanodeID names a DataNode and its ports.
type DatanodeID struct {
	IPAddr         string `pb:"1"`
	HostName       string `pb:"2"`
	DatanodeUUID   string `pb:"3"`
	XferPort       int    `pb:"4"`
	InfoPort       int    `pb:"5"`
	IPCPort        int    `pb:"6"`
	InfoSecurePort int    `pb:"7,opt"`
}

// FSServerDefaults holds the NameNode's settings for its clients.
type FSServerDefaults struct {
	BlockSize           int64  `pb:"1"`
	BytesPerChecksum    int    `pb:"2"`
	WritePacketSize     int    `pb:"3"`
	Replication         int    `pb:"4"`
	FileBufferSize      int    `pb:"5"`
	EncryptDataTransfer bool   `pb:"6,opt"`
	TrashInterval       int64  `pb:"7,opt"`
	KeyProviderURI      string `pb:"9,opt"`
	// SnapshotTrashRootEnabled gives each folder that allows snapshots a trash of its own.
	SnapshotTrashRootEnabled bool `pb:"11,opt"`
}

// Token proves the right to a block. It is empty on a cluster that has no block tokens.
type Token struct {
	Identifier []byte `pb:"1"`
	Password   []byte `pb:"2"`
	Kind       string `pb:"3"`
	Service    string `pb:"4"`
}
