//go:build cuda

package device

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// An entry is the path of a cached kernel, or empty with the cache off. The file holds a checksum, then the
// symbol, the log and the cubin with NULs between them. The cache only saves time, so none of its failures is an error.
type entry string

// cacheEntry names the entry for everything that a binary depends on.
func cacheEntry(dir string, inputs []string) entry {
	if dir == "" {
		return ""
	}
	return entry(filepath.Join(dir, fmt.Sprintf("%x.kernel", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))))
}

func (e entry) read() (Binary, bool) {
	data, err := os.ReadFile(string(e))
	if err != nil || len(data) < sha256.Size || [sha256.Size]byte(data) != e.checksum(data[sha256.Size:]) {
		return Binary{}, false
	}
	symbol, rest, _ := strings.Cut(string(data[sha256.Size:]), "\x00")
	log, cubin, _ := strings.Cut(rest, "\x00")
	return Binary{Cubin: cubin, Symbol: symbol, Log: log}, true
}

// write renames a finished file into place, so readers and other writers never see part of one.
func (e entry) write(built Binary) {
	dir := filepath.Dir(string(e))
	if e == "" || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(dir, "*.partial")
	if err != nil {
		return
	}
	body := []byte(built.Symbol + "\x00" + built.Log + "\x00" + built.Cubin)
	sum := e.checksum(body)
	_, err = file.Write(append(sum[:], body...))
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), string(e)) != nil {
		_ = os.Remove(file.Name())
	}
}

// checksum covers the file's name too, so a sound entry under another's name counts as corrupt.
func (e entry) checksum(body []byte) [sha256.Size]byte {
	return sha256.Sum256(append([]byte(filepath.Base(string(e))), body...))
}
