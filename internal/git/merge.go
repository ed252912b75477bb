package git

import "fmt"

// MergeText returns a text with the changes that two others have made to a base. It fails if
// they touch the same lines, or if one of the three is not text.
func MergeText(base, ours, theirs []byte) ([]byte, error) {
	c := Command{Dir: "/", Args: []string{"merge-file", "--stdout", "--quiet", "/dev/fd/3", "/dev/fd/4", "/dev/fd/5"}}
	for _, content := range [][]byte{ours, base, theirs} {
		file, err := namelessFile()
		if err == nil {
			defer file.Close()
			_, err = file.WriteAt(content, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("handing a text to git: %w", err)
		}
		c.files = append(c.files, file)
	}
	return c.Output()
}
