package config

import "testing"

func TestSkipReviewPatterns(t *testing.T) {
	const dir = "/home/build/app"
	for _, c := range []struct {
		pattern, root string
		want          bool
	}{
		{"build", dir + "/build", true},
		{"build", dir + "/lib/build/obj", true},
		{"build", dir + "/src", false}, // a folder above the working directory does not count
		{"build", "/home/other/build", false},
		{"./build", dir + "/lib/build", false},
		{"./build/", dir + "/build", true},
		{"lib/*.egg", dir + "/lib/a.egg", true},
		{"lib/*", dir + "/lib", false},
		{"lib/**", dir + "/lib", false},
		{"**/cache", dir + "/a/b/cache", true},
		{"**/cache", "/srv/cache", true},
		{"**/build", "/home/build/photos", false},
		{"/tmp/*", "/tmp/a/b", true},
		{"/tmp/a", "/tmp/ab", false},
		{"/tmp/**/out", "/tmp/out", true},
	} {
		if got := covers(c.pattern, dir, c.root); got != c.want {
			t.Errorf("%s on %s: %v", c.pattern, c.root, got)
		}
	}
}
