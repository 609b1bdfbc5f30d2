// Package hadoop holds what HDFS means, whichever protocol carries it: its exceptions, paths and file ids.
package hadoop

import (
	"errors"
	"strings"
	"syscall"

	"tuskfs/store/internal/retry"
)

// An Exception is an error that a Hadoop server reported. It wraps the errno that stands for it.
type Exception struct {
	// Class is the Java class, with its package.
	Class string
	// Message is the first line of the message.
	Message string
}

// NewException returns the error for a Java exception, marked for retry if it is temporary.
func NewException(class, message string) error {
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	e := &Exception{Class: class, Message: message}
	if e.errno() == passing {
		return retry.Transient(e)
	}
	return e
}

func (e *Exception) Error() string { return e.Message + " (" + e.Name() + ")" }

// Name returns the class without its package or outer class.
func (e *Exception) Name() string { return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] }

func (e *Exception) Unwrap() error {
	if errno := e.errno(); errno != passing {
		return errno
	}
	return retry.ErrBusy
}

const noActiveNodes = "No active nodes contain this block"

// LacksDataNode tells whether err is a NameNode's refusal to redirect a WebHDFS read, as no DataNode is left for it.
func LacksDataNode(err error) bool {
	e, ok := errors.AsType[*Exception](retry.Cause(err))
	return ok && strings.Contains(e.Message, noActiveNodes)
}

// FromObserver tells whether err is an observer NameNode's refusal of what only the active one may do.
func FromObserver(err error) bool {
	e, ok := errors.AsType[*Exception](retry.Cause(err))
	return ok && strings.Contains(e.Message, "is not supported in state observer")
}

// passing stands for the exceptions that are retried.
const passing = syscall.EAGAIN

// exceptions gives the errno of each class. The first row that fits counts. A row with a phrase fits only a message
// that holds it, because Hadoop reuses some classes for unrelated faults. "^" and "$" stand for the message's ends,
// and keep a file's name from matching the phrase.
var exceptions = [...]struct {
	class, phrase string
	errno         syscall.Errno
}{
	{"FileNotFoundException", "^Path is not a file", syscall.EISDIR},
	{"FileNotFoundException", "", syscall.ENOENT},
	{"PathNotFoundException", "", syscall.ENOENT},
	{"NoLocationException", "", syscall.ENOENT},
	{"RouterResolveException", "^Cannot find locations", syscall.ENOENT},
	{"AccessControlException", "(is not a directory)$", syscall.ENOTDIR},
	{"AccessControlException", "^SIMPLE authentication is not enabled", syscall.ENOKEY},
	{"AccessControlException", "", syscall.EACCES},
	{"AuthorizationException", "", syscall.EACCES},
	{"SecurityException", "StandbyException", passing},
	{"SecurityException", "RetriableException", passing},
	{"SecurityException", "InvalidToken", syscall.EKEYEXPIRED},
	{"SecurityException", "", syscall.EACCES},
	{"InvalidToken", "", syscall.EKEYEXPIRED},
	{"SaslException", "", syscall.EKEYREJECTED},
	{"SnapshotAccessControlException", "", syscall.EROFS},
	{"SnapshotException", "", syscall.EPERM},
	{"ParentNotDirectoryException", "", syscall.ENOTDIR},
	{"PathIsNotDirectoryException", "", syscall.ENOTDIR},
	{"PathIsDirectoryException", "", syscall.EISDIR},
	{"PathIsNotEmptyDirectoryException", "", syscall.ENOTEMPTY},
	{"FileAlreadyExistsException", "", syscall.EEXIST},
	{"UnresolvedPathException", "", syscall.ELOOP},
	{"InvalidPathException", "", syscall.EINVAL},
	{"HadoopIllegalArgumentException", "", syscall.EINVAL},
	{"IllegalArgumentException", "", syscall.EINVAL},
	{"QueryParamException", "", syscall.EINVAL},
	{"PathComponentTooLongException", "", syscall.ENAMETOOLONG},
	{"MaxDirectoryItemsExceededException", "", syscall.ENOSPC},
	{"QuotaExceededException", "", syscall.EDQUOT},
	{"NSQuotaExceededException", "", syscall.EDQUOT},
	{"DSQuotaExceededException", "", syscall.EDQUOT},
	{"QuotaByStorageTypeExceededException", "", syscall.EDQUOT},
	{"DiskOutOfSpaceException", "", syscall.ENOSPC},
	{"AlreadyBeingCreatedException", "", syscall.EBUSY},
	{"LeaseExpiredException", "", syscall.ESTALE},
	{"UnsupportedOperationException", "", syscall.ENOTSUP},
	{"UnsupportedActionException", "", syscall.ENOTSUP},
	{"RpcNoSuchMethodException", "", syscall.ENOSYS},
	{"RpcNoSuchProtocolException", "", syscall.EPROTO},
	{"StandbyException", "", passing},
	{"ObserverRetryOnActiveException", "", passing},
	{"RetriableException", "", passing},
	{"SafeModeException", "", passing},
	{"RecoveryInProgressException", "", passing},
	{"NotReplicatedYetException", "", passing},
	{"NoNamenodesAvailableException", "", passing},
	{"CallQueueOverflowException", "", passing},
	{"BlockMissingException", "", passing},
	{"ConnectException", "", passing},
	{"ConnectTimeoutException", "", passing},
	{"SocketTimeoutException", "", passing},
	{"EOFException", "", passing},
	{"IOException", "still not started", passing},
	{"IOException", "in startup mode", passing},
	{"IOException", "Failed to find datanode", passing},
	{"IOException", noActiveNodes, passing},
	{"IOException", "^rename destination directory is not empty", syscall.ENOTEMPTY},
	{"IOException", "must both be directories$", syscall.EISDIR},
	{"IOException", "is a directory or file under source", syscall.EINVAL},
	{"IOException", "^File has reached the limit on maximum number of blocks", syscall.ENOTSUP},
	{"IOException", "could only be written to", syscall.ENOSPC},
	{"IOException", "could only be replicated to", syscall.ENOSPC},
	{"IOException", "^Access time for hdfs is not configured", syscall.ENOTSUP},
	{"IOException", "is in a read only mount point$", syscall.EROFS},
	{"IOException", "locations for both source and target should be same.$", syscall.EXDEV},
	{"IOException", "The remote location should be exactly one.$", syscall.EXDEV},
	{"IOException", "no eligible destination in the same namespace", syscall.EXDEV},
	{"IOException", "encryption zone", syscall.EXDEV},
}

func (e *Exception) errno() syscall.Errno {
	name := e.Name()
	for _, row := range exceptions {
		if row.class == name && strings.Contains("^"+e.Message+"$", row.phrase) {
			return row.errno
		}
	}
	return syscall.EIO
}
