package datanode

import (
	"context"
	"net"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"tuskfs/store/internal/link"
	"tuskfs/store/internal/wire"
)

// A saslSender is a sender that speaks SASL, through a library client of its own. It can only make a new block.
type saslSender struct {
	library *gohdfs.Client
	file    *gohdfs.FileWriter
	// hangUp closes the connection, which the library forgets to after a failure.
	hangUp context.CancelFunc
}

func (p *Pipeline) newSASLSender(ctx context.Context) (_ sender, err error) {
	ctx, hangUp := context.WithCancel(ctx)
	s := &saslSender{hangUp: hangUp}
	s.library, err = p.client.newLibraryClient(p.settings, map[string]any{
		"create":                 wire.CreateResponse{FS: wire.HDFSFileStatus{FileType: wire.TypeFile}},
		"addBlock":               wire.AddBlockResponse{Block: p.located},
		"updateBlockForPipeline": wire.UpdateBlockForPipelineResponse{Block: p.located},
		"complete":               wire.Result{Result: true},
	}, func(_ context.Context, _, addr string) (net.Conn, error) {
		conn, err := link.Dial(ctx, addr, p.client.config.Policy.Patience())
		if err == nil {
			link.Interrupt(ctx, conn)
		}
		return conn, err
	})
	if err == nil {
		s.file, err = s.library.CreateFile(blockPath, 1, p.blockSize, 0)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *saslSender) write(p []byte) error {
	_, err := s.file.Write(p)
	return err
}

func (s *saslSender) finish(sync bool) error {
	if sync {
		// After Flush, Sync sends an empty packet. A DataNode that is interrupted while it syncs a packet with data
		// loses count of the bytes on its disk.
		if err := s.file.Flush(); err != nil {
			return err
		}
		if err := s.file.Sync(); err != nil {
			return err
		}
	}
	return s.file.Close()
}

func (s *saslSender) close() {
	s.hangUp()
	if s.file != nil {
		_ = s.file.Abandon() // It ends the library's goroutines, if finish has not.
	}
	if s.library != nil {
		_ = s.library.Close() // Its only connection is a bridge.
	}
}
