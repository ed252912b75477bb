package tests

import (
	"fmt"
	"strings"
	"testing"
)

var (
	topFolders = []string{"d", "z", "e"}
	anyFolders = []string{"d", "z", "e", "d/sub", "z/sub", "e/sub"}
	folderWork = []string{
		"mv -T TOP TOP", "mv -T TOP TOP", "mv -T d z", "mv -T z d", "mv -T e z", "mv -T DIR DIR", "rm -r DIR", "find DIR -delete", "mkdir DIR", "chmod 700 DIR",
		"echo more >> FILE", "echo more >> FILE", "echo other > FILE", "mv FILE FILE", "rm FILE", "ln -sT TOP TOP",
		"mkdir -p DIR", "rm -r TOP",
	}
)

// folderLine renames and removes a few folders, and changes what is in them before and after.
func (m fileLines) folderLine() string {
	var line strings.Builder
	for range 1 + m.IntN(5) {
		words := strings.Fields(oneOf(m.Rand, folderWork))
		for i, word := range words {
			switch word {
			case "TOP":
				words[i] = m.anywhere(topFolders)
			case "DIR":
				words[i] = m.anywhere(anyFolders)
			case "FILE":
				words[i] = m.anywhere(anyFolders) + oneOf(m.Rand, []string{"/a", "/a", "/new"})
			}
		}
		fmt.Fprintf(&line, "%s; echo $?\n", strings.Join(words, " "))
	}
	return line.String()
}

func TestRandomWorkOnFoldersIsTakenBack(t *testing.T) {
	t.Parallel()
	for cover, apply := range covers {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				lines := newFileLines(t, seed)
				lines.hasLinks = cover != "watch alone"
				lines.onFolders = true
				playSession(apply(fileSystems["plain"](t)), apply(fileSystems["plain"](t)), lines)
			})
		})
	}
}
