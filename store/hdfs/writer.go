package hdfs

import (
	"context"
	"errors"
	"io"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/hdfs/datanode"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

// A writer holds the lease on one file, and adds blocks to it.
type writer struct {
	store *Store
	full  string
	// client names the lease. Each writer has its own, so that an abandoned one is never renewed.
	client string
	status *wire.HDFSFileStatus
	cipher *kms.Cipher
	// appending marks a file that was there before. It may be too large to upload again for a later Sync.
	appending bool
	// size counts the bytes in finished blocks, and last is the latest of those, if the NameNode needs it.
	size int64
	last *wire.ExtendedBlock
	stop context.CancelFunc
}

// begin takes on the file whose lease the NameNode has just granted. The caller then calls Close.
func (w *writer) begin(ctx context.Context, status *wire.HDFSFileStatus) (err error) {
	w.status, w.size = status, status.Length
	w.stop = w.store.keepLease(ctx, w.client)
	if status.FileEncryptionInfo != nil {
		w.cipher, err = w.store.cipher(ctx, status.FileEncryptionInfo)
	}
	return err
}

// Close stops renewing the lease.
func (w *writer) Close() { w.stop() }

// persist is Policy.Do with a timeout that counts from the first fault, however long the first try took until then.
func (s *Store) persist(ctx context.Context, try func() error) error {
	if err := try(); retry.Cause(err) == nil {
		return err
	}
	return s.config.Policy.Do(ctx, try)
}

// send writes the rest of the content into new blocks, and closes the file.
func (w *writer) send(ctx context.Context, content io.ReaderAt) error {
	for {
		if n, err := content.ReadAt(make([]byte, 1), w.size); n == 0 {
			if errors.Is(err, io.EOF) {
				return w.complete(ctx)
			}
			return err
		}
		if err := w.store.persist(ctx, func() error { return w.tryBlock(ctx, content) }); err != nil {
			return err
		}
	}
}

// tryBlock fills one new block. After a fault it gives the block up, and the next try avoids the DataNode to blame.
func (w *writer) tryBlock(ctx context.Context, content io.ReaderAt) error {
	s := w.store
	settings, err := s.currentSettings(ctx)
	if err != nil {
		return err
	}
	located, err := w.addBlock(ctx, s.datanodes.Avoided())
	if err != nil {
		return err
	}
	located.Offset = w.size
	p := s.datanodes.NewPipeline(settings, located, w.client, w.status.BlockSize)
	out, err := p.Create(ctx)
	if err == nil {
		err = w.fill(out, located.Offset, content, !s.datanodes.UsesSASL(settings))
	}
	if retry.Cause(err) == nil || ctx.Err() != nil {
		return err
	}
	s.settings.Store(nil) // The key for encrypted transfers may have expired.
	p.Blame(ctx)
	request := wire.AbandonBlockRequest{Block: p.Block(), Src: w.full, Holder: w.client, FileID: w.status.FileID}
	if err := s.call(ctx, "abandonBlock", request); err != nil {
		return err
	}
	return err
}

// addBlock asks for a new block. It goes back to the avoided DataNodes if there are no others.
func (w *writer) addBlock(ctx context.Context, avoided []wire.DatanodeInfo) (*wire.LocatedBlock, error) {
	var response wire.AddBlockResponse
	err := w.store.namenode.Call(ctx, "addBlock", wire.AddBlockRequest{
		Src: w.full, ClientName: w.client, Previous: w.last, ExcludeNodes: avoided, FileID: w.status.FileID,
	}, &response)
	if errors.Is(err, syscall.ENOSPC) && len(avoided) > 0 {
		return w.addBlock(ctx, nil)
	}
	return &response.Block, err
}

// fill writes the block that starts at an offset, and closes out. Only a DataNode's fault is transient.
//
// A later Sync can reach a block only by reopening it, which a full one never allows. So an append syncs
// those blocks at once.
func (w *writer) fill(out *datanode.Writer, start int64, content io.ReaderAt, canReopen bool) error {
	defer out.Close()
	full, err := out.Fill(encrypter{content, w.cipher})
	if err != nil {
		return err
	}
	sync := store.WantsSync(content) || w.appending && (full || !canReopen)
	block, err := out.Finish(sync)
	if err != nil {
		return err
	}
	w.size, w.last = start+block.NumBytes, &block
	w.store.unsynced.note(w.status.FileID, start, sync)
	return nil
}

// An encrypter reads content as it is to be stored. Its cipher is nil outside an encryption zone.
type encrypter struct {
	content io.ReaderAt
	cipher  *kms.Cipher
}

func (e encrypter) ReadAt(p []byte, off int64) (int, error) {
	n, err := e.content.ReadAt(p, off)
	if e.cipher != nil {
		e.cipher.At(off).XORKeyStream(p[:n], p[:n])
	}
	return n, err
}

// complete closes the file, which the NameNode does once a DataNode has told it of the last block.
func (w *writer) complete(ctx context.Context) error {
	request := wire.CompleteRequest{Src: w.full, ClientName: w.client, Last: w.last, FileID: w.status.FileID}
	if closed, err := w.store.poll(ctx, w.store.config.Policy.Timeout, "complete", request); closed || err != nil {
		return err
	}
	return errStaysOpen
}
