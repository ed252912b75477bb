package setup

import "testing"

// FuzzTOML checks that a first line is found whatever follows it.
func FuzzTOML(f *testing.F) {
	for _, seed := range []string{"", "[features]\nhooks = true", "features = {a = {b = 1}, hooks = 'x'}", "[[a.b]]\n'c'.d = [1]"} {
		f.Add(seed)
	}
	k := key{"features", "hooks"}
	f.Fuzz(func(t *testing.T, rest string) {
		lookUpTOML([]byte(rest), k)
		if value, _ := lookUpTOML([]byte("features.hooks = false\n"+rest), k); value != "false" {
			t.Errorf("got %q", value)
		}
	})
}
