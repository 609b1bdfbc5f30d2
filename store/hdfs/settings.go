package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"tuskfs/store/hdfs/datanode"
	"tuskfs/store/internal/kms"
	"tuskfs/store/internal/wire"
	"tuskfs/store/webhdfs"
)

// currentSettings asks the NameNode once, and again after a failed transfer has cleared them, since their key expires.
func (s *Store) currentSettings(ctx context.Context) (*datanode.Settings, error) {
	if known := s.settings.Load(); known != nil {
		return known, nil
	}
	var defaults wire.GetServerDefaultsResponse
	var key wire.GetDataEncryptionKeyResponse
	err := s.namenode.Call(ctx, "getServerDefaults", nil, &defaults)
	if err == nil && defaults.ServerDefaults.EncryptDataTransfer {
		err = s.namenode.Call(ctx, "getDataEncryptionKey", nil, &key)
	}
	if err != nil {
		return nil, err
	}
	settings := &datanode.Settings{FSServerDefaults: defaults.ServerDefaults, Key: key.DataEncryptionKey}
	s.settings.Store(settings)
	return settings, nil
}

// web returns the WebHDFS store, unless using it would strip the data of the protection that the cluster asks for.
func (s *Store) web(ctx context.Context) (*webhdfs.Store, error) {
	if s.config.Web == nil {
		return nil, s.config.NoWeb
	}
	c, err := s.currentSettings(ctx)
	if err != nil {
		return nil, err
	}
	if c.EncryptDataTransfer && !s.config.Web.UsesTLS() {
		return nil, webhdfs.ErrUnprotected
	}
	return s.config.Web, nil
}

// cipher asks the key server for the key of a file in an encryption zone.
func (s *Store) cipher(ctx context.Context, info *wire.FileEncryptionInfo) (*kms.Cipher, error) {
	if info == nil || info.Suite != wire.SuiteAESCTR || info.CryptoProtocolVersion != wire.ProtocolZones {
		return nil, fmt.Errorf("%w: the file is not encrypted with AES", errors.ErrUnsupported)
	}
	c, err := s.currentSettings(ctx)
	if err != nil {
		return nil, err
	}
	provider := cmp.Or(c.KeyProviderURI, s.config.KeyProvider)
	return s.config.KMS.Decrypt(ctx, provider, kms.EncryptedKey{
		Name: info.KeyName, Version: info.EZKeyVersionName, Material: info.Key, IV: info.IV,
	})
}
