package store

import (
	"math"
	"strings"
)

// Quotas holds the limits that are set on a folder itself. Its keys are "names" for files and folders, "space" for
// the bytes of all replicas, and a type of storage such as "ssd" for the bytes on that.
type Quotas map[string]Quota

// A Quota is a limit, and how much of it is taken.
type Quota struct {
	Limit int64 `json:"limit"`
	Used  int64 `json:"used"`
}

// Set adds a quota as HDFS reports it, where a limit that is negative or the greatest number means none.
func (q Quotas) Set(kind string, limit, used int64) {
	if limit >= 0 && limit != math.MaxInt64 {
		q[strings.ToLower(kind)] = Quota{limit, used}
	}
}
