package webhdfs

import (
	"cmp"
	"context"
	"errors"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
)

// ACL implements store.Store. It asks only about a file that has one, because a cluster may have ACLs turned off.
func (s *Store) ACL(ctx context.Context, name string) (store.ACL, error) {
	info, err := s.Stat(ctx, name)
	if err != nil {
		return nil, err
	} else if !info.HasACL {
		return store.NewACL(info.Mode), nil
	}
	return hadoop.Lookup(s.root, "getfacl", name, func(full string) (store.ACL, error) {
		var reply struct {
			ACLStatus *struct{ Entries []store.ACLEntry }
		}
		if err := s.get(ctx, "GETACLSTATUS", full, &reply); err != nil {
			return nil, err
		} else if reply.ACLStatus == nil {
			return nil, errNoResult
		}
		return store.NewACL(info.Mode, reply.ACLStatus.Entries...), nil
	})
}

// Quotas implements store.Store.
func (s *Store) Quotas(ctx context.Context, name string) (store.Quotas, error) {
	return hadoop.Lookup(s.root, "count", name, func(full string) (store.Quotas, error) {
		var reply struct {
			QuotaUsage, ContentSummary *struct {
				FileAndDirectoryCount, FileCount, DirectoryCount int64
				Quota, SpaceConsumed, SpaceQuota                 int64
				TypeQuota                                        map[string]struct{ Quota, Consumed int64 }
			}
		}
		err := s.get(ctx, "GETQUOTAUSAGE", full, &reply)
		if unknownOp(err) || errors.Is(err, syscall.EIO) { // Hadoop 2.10 throws a NullPointerException for a missing folder.
			err = s.get(ctx, "GETCONTENTSUMMARY", full, &reply)
		}
		usage, quotas := cmp.Or(reply.QuotaUsage, reply.ContentSummary), store.Quotas{}
		if err != nil || usage == nil {
			return nil, cmp.Or(err, errNoResult)
		}
		quotas.Set("names", usage.Quota, cmp.Or(usage.FileAndDirectoryCount, usage.FileCount+usage.DirectoryCount))
		quotas.Set("space", usage.SpaceQuota, usage.SpaceConsumed)
		for kind, q := range usage.TypeQuota {
			quotas.Set(kind, q.Quota, q.Consumed)
		}
		return quotas, nil
	})
}
