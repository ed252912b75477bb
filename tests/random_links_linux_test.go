package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Random lines seldom write through a hard link more than once. These do little else.
func TestRandomWritesThroughLinksAreTakenBack(t *testing.T) {
	t.Parallel()
	commands := []string{"ln -f A B", "ln -f A B", "echo N >>A", "echo N >A", "truncate -s 2 A", "chmod 700 A", "rm A", "mv A B", "sed -i 1iN A"}
	names := []string{"a", "c", "twin", "new", "d/a"}
	for _, cover := range []string{"watched", "unwatched"} {
		t.Run(cover, func(t *testing.T) {
			forEachSeed(t, *randomSessions, func(t *testing.T, seed int) {
				w, random := covers[cover](fileSystems["plain"](t)), rand.New(rand.NewPCG(uint64(seed), 12))
				before := w.tree()
				for n := range 4 + random.IntN(6) {
					var line []string
					for range 1 + random.IntN(2) {
						fill := strings.NewReplacer("A", oneOf(random, names), "B", oneOf(random, names), "N", fmt.Sprint(n))
						line = append(line, fill.Replace(oneOf(random, commands)))
					}
					safeshLogged(w, "-c", strings.Join(line, "; "))
				}
				undoAllAndRedo(w, before)
			})
		})
	}
}
