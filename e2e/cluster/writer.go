package cluster

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// A javaClient is a program of testdata that uses Hadoop's Java client, and answers each message with one byte.
type javaClient struct {
	cmd     *exec.Cmd
	input   io.Writer
	answers io.Reader
	stderr  bytes.Buffer
}

// startJava returns once the program has printed its first byte.
func (c *Cluster) startJava(t testing.TB, source string, args ...string) *javaClient {
	t.Helper()
	j := &javaClient{cmd: c.Command("java", append([]string{filepath.Join(packageDir(), "testdata", source)}, args...)...)}
	j.cmd.Stderr = &j.stderr
	var err error
	j.input, err = j.cmd.StdinPipe()
	check(t, err)
	j.answers, err = j.cmd.StdoutPipe()
	check(t, err)
	check(t, j.cmd.Start())
	t.Cleanup(j.Kill)
	j.step(t, nil)
	return j
}

// A Writer is Hadoop's Java client holding a file open. It is not safe for concurrent use.
type Writer struct{ *javaClient }

// Create makes a file and keeps it under construction until Close, or until the test ends.
func (c *Cluster) Create(t testing.TB, path string, blockSize int) *Writer {
	t.Helper()
	return &Writer{c.startJava(t, "Flusher.java", path, fmt.Sprint(blockSize))}
}

// Flush appends data and returns once hflush has made it visible to new readers.
func (w *Writer) Flush(t testing.TB, data []byte) {
	t.Helper()
	w.step(t, withLength(data))
}

// Close completes the file.
func (w *Writer) Close(t testing.TB) {
	t.Helper()
	w.step(t, binary.BigEndian.AppendUint32(nil, math.MaxUint32))
}

// A Rival is Hadoop's Java client appending to files that others write too. It is not safe for concurrent use.
type Rival struct{ *javaClient }

// An Outcome tells what became of an append.
type Outcome byte

const (
	// Appended means that the file was closed with all the bytes.
	Appended Outcome = 'a'
	// Refused means that the file could not be opened, and is unchanged.
	Refused Outcome = 'r'
	// Failed means that the file may have some of the bytes. It has been closed by a recovery of its lease.
	Failed Outcome = 'f'
)

// Rival starts a client.
func (c *Cluster) Rival(t testing.TB) Rival {
	t.Helper()
	return Rival{c.startJava(t, "Rival.java")}
}

// Append makes one try. With seize it first takes the lease from whoever has it, as `hdfs debug recoverLease` does.
func (r Rival) Append(path string, data []byte, seize bool) (Outcome, error) {
	answer, err := r.ask(slices.Concat(withLength([]byte(path)), withLength(data), withLength(fmt.Append(nil, seize))))
	return Outcome(answer), err
}

func withLength(data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

// Kill ends the client as a crash would, and leaves its lease behind.
func (j *javaClient) Kill() {
	_ = j.cmd.Process.Kill() // it may have ended already
	_ = j.cmd.Wait()
}

func (j *javaClient) step(t testing.TB, message []byte) {
	t.Helper()
	_, err := j.ask(message)
	check(t, err)
}

func (j *javaClient) ask(message []byte) (byte, error) {
	var answer [1]byte
	_, err := j.input.Write(message)
	if err == nil {
		_, err = io.ReadFull(j.answers, answer[:])
	}
	if err != nil {
		j.Kill()
		return 0, fmt.Errorf("the Java client failed: %w\n%s", err, &j.stderr)
	}
	return answer[0], nil
}
