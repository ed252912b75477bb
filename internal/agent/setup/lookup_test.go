package setup

import "testing"

// FuzzTOML checks that a first line is found whatever follows it.
func FuzzTOML(f *testing.F) {
	for _, seed := range []string{"", "[features]\nhooks = true", "features = {a = {b = 1}, hooks = 'x'}", "[[a.b]]\n'c'.d = [1]"} {
		f.Add(seed)
	}
	k := key{"features", "hooks"}
	f.Fuzz(func(t *testing.T, rest string) {
		_, _, _ = lookUpTOML([]byte(rest), k)
		if value, _, _ := lookUpTOML([]byte("features.hooks = false\n"+rest), k); value != "false" {
			t.Errorf("got %q", value)
		}
	})
}

// FuzzVariable checks that the last line counts, whatever stands before it.
func FuzzVariable(f *testing.F) {
	f.Add("export A='first' # why\r\n#A=2")
	f.Fuzz(func(t *testing.T, content string) {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			if value := lookUpVariable(content+end+"A=last"+end+"AB=other"+end, "A"); value != "last" {
				t.Errorf("with lines that end in %q, got %q", end, value)
			}
		}
	})
}
