package git

import "os"

// namelessFile returns an empty file that goes when it is closed, as its content may be secret.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "safesh-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // only its owner can read it in any case
	return file, nil
}
