package setup

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

// meaning returns what a reader of JSON with comments finds in a document.
func meaning(t *testing.T, d *document) (settings map[string]any) {
	plain, err := hujson.Standardize([]byte(d.src + "\n"))
	if err != nil {
		t.Fatalf("%q: %v", d.src, err)
	}
	decoder := json.NewDecoder(strings.NewReader(string(plain)))
	decoder.UseNumber()
	if err := decoder.Decode(&settings); err != nil {
		t.Fatalf("%q: %v", d.src, err)
	}
	return settings
}

// FuzzDocument checks that adding and removing a setting touches no other.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		"", "{}", `{"a":1,"b":[2]}`, "{\n\t\"a\": 1, // why\n}", "{ // open\n}", "{\"a\": 1 /* c */ , \"b\": 2 // d\n}",
		"{\r\n  // first\r\n  \"a\": {},\r\n  \"b\": null\r\n}", "{\"a\":1, // c\n\"b\":2}", "{// c\n\"b\":2,\"c\":3}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) {
		d, err := parseDocument([]byte(src))
		if err != nil || d.find(key{"added"}) != nil {
			return
		}
		original, _ := parseDocument([]byte(src))
		want, standard := meaning(t, d), d.root.IsStandard()
		check := func(step string) {
			t.Helper()
			if d.err != nil || !reflect.DeepEqual(meaning(t, d), want) || standard && !d.root.IsStandard() {
				t.Fatalf("%s: %q became %q (%v)", step, src, d.src, d.err)
			}
		}
		k := key{"added", "inner"}
		want["added"] = map[string]any{"inner": "x"}
		d.set(k, `"x"`)
		check("set")
		delete(want, "added")
		d.unset(k, original)
		check("unset")
		for _, comment := range []string{"//", "/*"} {
			if strings.Count(d.src, comment) != strings.Count(original.src, comment) {
				t.Fatalf("%q lost a comment: %q", src, d.src)
			}
		}
		if list := entries(&d.root); len(list) == len(want) { // no name is there twice
			for _, e := range list {
				delete(want, e.name)
				d.unset(key{e.name}, original)
				check("unset " + e.name)
			}
		}
	})
}
