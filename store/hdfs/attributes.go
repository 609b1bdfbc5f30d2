package hdfs

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/wire"
)

// ACL implements store.Store.
func (s *Store) ACL(ctx context.Context, name string) (store.ACL, error) {
	info, err := s.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return hadoop.Lookup(s.root, "getfacl", name, func(full string) (store.ACL, error) { return s.acl(ctx, full, info) })
}

// acl asks only about a file that has one, because a cluster may have ACLs turned off.
func (s *Store) acl(ctx context.Context, full string, info store.Info) (store.ACL, error) {
	if !info.HasACL {
		return store.NewACL(info.Mode), nil
	}
	var response wire.GetACLStatusResponse
	if err := s.namenode.Call(ctx, "getAclStatus", wire.GetACLStatusRequest{Src: full}, &response); err != nil {
		return nil, err
	}
	var entries []store.ACLEntry
	for _, e := range response.Result.Entries {
		entries = append(entries, store.ACLEntry{
			Default: e.Scope == wire.ACLDefault, Class: store.ACLClass(e.Type), Name: e.Name, Rights: uint8(e.Permissions),
		})
	}
	return store.NewACL(info.Mode, entries...), nil
}

// setACL gives a file, which has no default entries, an ACL and the mode that goes with it.
func (s *Store) setACL(ctx context.Context, full string, acl store.ACL) error {
	request := wire.SetACLRequest{Src: full}
	for _, e := range acl {
		request.ACLSpec = append(request.ACLSpec, wire.ACLEntry{Type: int(e.Class), Name: e.Name, Permissions: int(e.Rights)})
	}
	return s.call(ctx, "setAcl", request)
}

// CheckAccess implements store.Checker.
func (s *Store) CheckAccess(ctx context.Context, name string, rights uint8) error {
	_, err := hadoop.Lookup(s.root, "access", name, func(full string) (struct{}, error) {
		return struct{}{}, s.call(ctx, "checkAccess", wire.CheckAccessRequest{Path: full, Mode: int(rights)})
	})
	return err
}

// Quotas implements store.Store.
func (s *Store) Quotas(ctx context.Context, name string) (store.Quotas, error) {
	return hadoop.Lookup(s.root, "count", name, func(full string) (store.Quotas, error) {
		var response wire.GetQuotaUsageResponse
		err := s.namenode.Call(ctx, "getQuotaUsage", wire.GetQuotaUsageRequest{Path: full}, &response)
		if errors.Is(err, syscall.ENOSYS) || errors.Is(err, syscall.EIO) {
			// Hadoop 2.7 lacks the call, a Router may have it turned off, and 2.10 fails it for a missing folder.
			var older wire.GetContentSummaryResponse
			err = s.namenode.Call(ctx, "getContentSummary", wire.GetQuotaUsageRequest{Path: full}, &older)
			c := older.Summary
			response.Usage = wire.QuotaUsage{
				FileAndDirectoryCount: c.FileCount + c.DirectoryCount, Quota: c.Quota,
				SpaceConsumed: c.SpaceConsumed, SpaceQuota: c.SpaceQuota,
			}
		}
		usage, quotas := response.Usage, store.Quotas{}
		quotas.Set("names", usage.Quota, usage.FileAndDirectoryCount)
		quotas.Set("space", usage.SpaceQuota, usage.SpaceConsumed)
		for _, q := range usage.TypeQuotaInfos.TypeQuotaInfo {
			quotas.Set(storageType(q.Type), q.Quota, q.Consumed)
		}
		return quotas, err
	})
}

// storageType names a value of StorageTypeProto. One that is left out is a disk.
func storageType(number int) string {
	if names := []string{"disk", "disk", "ssd", "archive", "ram_disk", "provided", "nvdimm"}; uint(number) < uint(len(names)) {
		return names[number]
	}
	return fmt.Sprint("type_", number)
}
