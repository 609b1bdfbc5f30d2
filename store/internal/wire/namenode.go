package wire

// Requests and responses of ClientProtocol, which a NameNode serves. A response that says nothing has no type.

// GetFileInfoRequest asks for the status of a path.
type GetFileInfoRequest struct {
	Src string `pb:"1"`
}

// GetFileInfoResponse is empty if the path does not exist.
type GetFileInfoResponse struct {
	FS *HDFSFileStatus `pb:"1"`
}

// GetListingRequest asks for the page of a folder that follows a name.
type GetListingRequest struct {
	Src          string `pb:"1"`
	StartAfter   string `pb:"2"`
	NeedLocation bool   `pb:"3"`
}

// GetListingResponse is empty if the path does not exist.
type GetListingResponse struct {
	DirList *DirectoryListing `pb:"1"`
}

// GetBlockLocationsRequest asks for the blocks of a range, and needs the right to read the file.
type GetBlockLocationsRequest struct {
	Src    string `pb:"1"`
	Offset int64  `pb:"2"`
	Length int64  `pb:"3"`
}

// GetBlockLocationsResponse is empty if the path does not exist.
type GetBlockLocationsResponse struct {
	Locations *LocatedBlocks `pb:"1"`
}

// GetFSStatsResponse gives the cluster's capacity in bytes.
type GetFSStatsResponse struct {
	Capacity  uint64 `pb:"1"`
	Used      uint64 `pb:"2"`
	Remaining uint64 `pb:"3"`
}

// GetServerDefaultsResponse answers getServerDefaults.
type GetServerDefaultsResponse struct {
	ServerDefaults FSServerDefaults `pb:"1"`
}

// GetDataEncryptionKeyResponse gives the key for encrypted transfers to DataNodes.
type GetDataEncryptionKeyResponse struct {
	DataEncryptionKey Opaque `pb:"1,opt"`
}

// GetEZForPathRequest asks for the encryption zone of a path.
type GetEZForPathRequest struct {
	Src string `pb:"1"`
}

// GetEZForPathResponse is empty outside a zone.
type GetEZForPathResponse struct {
	Zone *EncryptionZone `pb:"1"`
}

// GetACLStatusRequest asks for the ACL of a path.
type GetACLStatusRequest struct {
	Src string `pb:"1"`
}

// GetACLStatusResponse answers GetACLStatusRequest.
type GetACLStatusResponse struct {
	Result ACLStatus `pb:"1"`
}

// GetQuotaUsageRequest asks for the quotas of a folder.
type GetQuotaUsageRequest struct {
	Path string `pb:"1"`
}

// GetQuotaUsageResponse answers GetQuotaUsageRequest.
type GetQuotaUsageResponse struct {
	Usage QuotaUsage `pb:"1"`
}

// GetContentSummaryResponse answers a request of the same form as GetQuotaUsageRequest.
type GetContentSummaryResponse struct {
	Summary ContentSummary `pb:"1"`
}

// ContentSummary counts all that is below a folder.
type ContentSummary struct {
	FileCount      int64 `pb:"2"`
	DirectoryCount int64 `pb:"3"`
	Quota          int64 `pb:"4"`
	SpaceConsumed  int64 `pb:"5"`
	SpaceQuota     int64 `pb:"6"`
}

// SetACLRequest replaces an ACL, and the mode with it.
type SetACLRequest struct {
	Src     string     `pb:"1"`
	ACLSpec []ACLEntry `pb:"2"`
}

// CheckAccessRequest fails unless the user has the rights in Mode, the three bits of a mode.
type CheckAccessRequest struct {
	Path string `pb:"1"`
	Mode int    `pb:"2"`
}

// SetOwnerRequest sets the names that are not empty.
type SetOwnerRequest struct {
	Src       string `pb:"1"`
	UserName  string `pb:"2,opt"`
	GroupName string `pb:"3,opt"`
}

// SetPermissionRequest sets the mode.
type SetPermissionRequest struct {
	Src        string       `pb:"1"`
	Permission FSPermission `pb:"2"`
}

// SetTimesRequest sets the times, in milliseconds, that are not -1.
type SetTimesRequest struct {
	Src   string `pb:"1"`
	MTime int64  `pb:"2"`
	ATime int64  `pb:"3"`
}

// MkdirsRequest makes a folder. Under a default ACL the mode is Unmasked, and otherwise Masked.
type MkdirsRequest struct {
	Src          string        `pb:"1"`
	Masked       FSPermission  `pb:"2"`
	CreateParent bool          `pb:"3"`
	Unmasked     *FSPermission `pb:"4"`
}

// Rename2Request moves a file or folder atomically.
type Rename2Request struct {
	Src           string `pb:"1"`
	Dst           string `pb:"2"`
	OverwriteDest bool   `pb:"3"`
	MoveToTrash   bool   `pb:"4,opt"`
}

// DeleteRequest removes a path. Its Result is false if the path does not exist.
type DeleteRequest struct {
	Src       string `pb:"1"`
	Recursive bool   `pb:"2"`
}

// Result stands for each response that only says yes or no.
type Result struct {
	Result bool `pb:"1"`
}

// CreateRequest makes a file, and gives ClientName its lease.
type CreateRequest struct {
	Src                   string        `pb:"1"`
	Masked                FSPermission  `pb:"2"`
	ClientName            string        `pb:"3"`
	CreateFlag            int           `pb:"4"`
	CreateParent          bool          `pb:"5"`
	Replication           int           `pb:"6"`
	BlockSize             int64         `pb:"7"`
	CryptoProtocolVersion []int         `pb:"8"`
	Unmasked              *FSPermission `pb:"9"`
}

// Bits of CreateRequest.CreateFlag and AppendRequest.Flag.
const (
	FlagCreate   = 0x01
	FlagAppend   = 0x04
	FlagNewBlock = 0x20
)

// CreateResponse describes the new file.
type CreateResponse struct {
	FS HDFSFileStatus `pb:"1"`
}

// AppendRequest gives ClientName the lease of a file.
type AppendRequest struct {
	Src        string `pb:"1"`
	ClientName string `pb:"2"`
	Flag       int    `pb:"3"`
}

// AppendResponse has no Block if the file is empty or its last block is full. Hadoop 2.6 sends no Stat.
type AppendResponse struct {
	Block *LocatedBlock   `pb:"1"`
	Stat  *HDFSFileStatus `pb:"2"`
}

// AddBlockRequest commits the Previous block and asks for another.
type AddBlockRequest struct {
	Src          string         `pb:"1"`
	ClientName   string         `pb:"2"`
	Previous     *ExtendedBlock `pb:"3"`
	ExcludeNodes []DatanodeInfo `pb:"4"`
	FileID       uint64         `pb:"5,opt"`
}

// AddBlockResponse gives the new block and the DataNodes for it.
type AddBlockResponse struct {
	Block LocatedBlock `pb:"1"`
}

// AbandonBlockRequest takes the last block out of a file.
type AbandonBlockRequest struct {
	Block  ExtendedBlock `pb:"1"`
	Src    string        `pb:"2"`
	Holder string        `pb:"3"`
	FileID uint64        `pb:"4,opt"`
}

// UpdateBlockForPipelineRequest asks for a new generation stamp and token for the last block.
type UpdateBlockForPipelineRequest struct {
	Block      ExtendedBlock `pb:"1"`
	ClientName string        `pb:"2"`
}

// UpdateBlockForPipelineResponse gives the stamp and the token.
type UpdateBlockForPipelineResponse struct {
	Block LocatedBlock `pb:"1"`
}

// UpdatePipelineRequest tells which DataNodes have moved the last block to its new generation.
type UpdatePipelineRequest struct {
	ClientName string        `pb:"1"`
	OldBlock   ExtendedBlock `pb:"2"`
	NewBlock   ExtendedBlock `pb:"3"`
	NewNodes   []DatanodeID  `pb:"4"`
	StorageIDs []string      `pb:"5"`
}

// CompleteRequest closes a file. Its Result is false until a DataNode has reported the Last block.
type CompleteRequest struct {
	Src        string         `pb:"1"`
	ClientName string         `pb:"2"`
	Last       *ExtendedBlock `pb:"3"`
	FileID     uint64         `pb:"4,opt"`
}

// RenewLeaseRequest keeps other clients from taking over the files that ClientName is writing.
type RenewLeaseRequest struct {
	ClientName string `pb:"1"`
}

// FsyncRequest saves a file's list of blocks. It fails unless Client has the lease.
type FsyncRequest struct {
	Src    string `pb:"1"`
	Client string `pb:"2"`
}

// RecoverLeaseRequest has the DataNodes settle the last block, whoever is writing it. Its Result tells if it is closed.
type RecoverLeaseRequest struct {
	Src        string `pb:"1"`
	ClientName string `pb:"2"`
}

// IsFileClosedRequest has the Result true if nobody has the file's lease.
type IsFileClosedRequest struct {
	Src string `pb:"1"`
}

// TruncateRequest shortens a closed file. If its Result is false, ClientName has the lease until the DataNodes are done.
type TruncateRequest struct {
	Src        string `pb:"1"`
	NewLength  int64  `pb:"2"`
	ClientName string `pb:"3"`
}
