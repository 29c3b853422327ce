// Package private makes files and folders that only their owner can read.
package private

import (
	"errors"
	"os"
	"path/filepath"
)

// Dir creates the folder if need be, and closes it to other users.
func Dir(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm() == 0o700 {
		return err
	}
	if info.Mode()&os.ModeSticky != 0 {
		return errors.New(path + " is shared among users: name a folder of its own, such as " + filepath.Join(path, "cepd-data"))
	}
	return os.Chmod(path, 0o700)
}

// WriteFile replaces the file in one step, so that a reader sees the old or the new.
func WriteFile(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
