package envelope_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"tuskfs/store/local"
	"tuskfs/store/storetest"
	"tuskfs/vfs/indexshare/envelope"
)

func secretOf(t *testing.T, data []byte) envelope.Secret {
	t.Helper()
	dir := t.TempDir()
	storetest.Folder(dir).Put(t, "/f", data)
	st, err := local.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	file, err := st.Open(t.Context(), "/f")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	secret, err := envelope.SecretOf(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestOnlyTheSameSourceOpensAnEntry(t *testing.T) {
	index := bytes.Repeat([]byte("the text of a checkpoint "), 100)
	for _, size := range []int{1, 20 << 10, 20<<10 + 1, 1 << 20} {
		source := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(source)
		secret := secretOf(t, source)
		name := secret.Name([]byte("key"))
		entry := secret.Seal(name, index)
		if got := secretOf(t, source).Open(name, entry); !bytes.Equal(got, index) || bytes.Contains(entry, index[:8]) {
			t.Errorf("size %d: the entry does not open, or is not encrypted", size)
		}
		for _, at := range []int{0, size / 2, size - 1} {
			other := bytes.Clone(source)
			other[at]++
			if guess := secretOf(t, other); guess.Open(name, entry) != nil || guess.Name([]byte("key")) == name {
				t.Errorf("size %d: a source that differs at %d finds or opens the entry", size, at)
			}
		}
	}
}

func TestAChangedEntryDoesNotOpen(t *testing.T) {
	secret := secretOf(t, []byte("source"))
	entry := secret.Seal("name", []byte("index"))
	if secret.Open("another name", entry) != nil {
		t.Error("a renamed entry opens")
	}
	for at := range entry {
		changed := bytes.Clone(entry)
		changed[at] ^= 1
		if secret.Open("name", changed) != nil || secret.Open("name", entry[:at]) != nil {
			t.Fatalf("an entry that is changed or cut at %d opens", at)
		}
	}
}
