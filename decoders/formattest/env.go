package formattest

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// Python returns the interpreter that has the real readers and writers, or skips the test.
func Python(tb testing.TB) string {
	tb.Helper()
	return envOrSkip(tb, "TUSKFS_TEST_PYTHON")
}

// Classpath returns the Java class path of Hadoop's jars, or skips the test.
func Classpath(tb testing.TB) string {
	tb.Helper()
	return envOrSkip(tb, "TUSKFS_TEST_CLASSPATH")
}

// TableJars returns the folder with the jars by which Spark writes Delta Lake and Iceberg tables, or skips the test.
func TableJars(tb testing.TB) string {
	tb.Helper()
	return envOrSkip(tb, "TUSKFS_TEST_TABLE_JARS")
}

func envOrSkip(tb testing.TB, name string) string {
	tb.Helper()
	value := os.Getenv(name)
	if value == "" {
		Lacking(tb, "$"+name+", which scripts/test sets")
	}
	return value
}

// Lacking skips a test for want of a tool or a right, except in CI, where that is a failure.
func Lacking(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatal("CI needs " + what)
	}
	tb.Skip("needs " + what)
}

// NeedPrograms calls Lacking unless all the programs are on the PATH.
func NeedPrograms(tb testing.TB, names ...string) {
	tb.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			Lacking(tb, name)
		}
	}
}

// CPUTime returns the processor time that the test has used, which a busy machine disturbs less than the clock.
func CPUTime(tb testing.TB) time.Duration {
	tb.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
