package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"safesh/intercept"
)

const sample = `ttl = "90s" # short
max_entries = 20_000
guard = "recursive"
approve = 'person'
protect = [
  "~/photos/",
]
keep = "7d"
keep_max = "1.5GB"

[[rule]]
id = "push"
command = "git  push"
flags = [["-f", "--force"]]
`

func load(t *testing.T, user, project string) Settings {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", "/home/dev")
	t.Setenv("SAFESH_CONFIG", dir+"/config.toml")
	for name, content := range map[string]string{"config.toml": user, projectFile: project} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	settings := Load(dir + "/sub")
	settings.visited, settings.home = nil, ""
	return settings
}

func TestOrdinaryVariationsReadTheSame(t *testing.T) {
	want := load(t, sample, "")
	if want.Fault != nil || want.TTL != 90*time.Second || want.MaxEntries != 20_000 || want.Guard != GuardRecursive || want.Approve != ApprovePerson ||
		want.Protect[0] != "/home/dev/photos" || want.Keep != 168*time.Hour || want.KeepMax != 1.5e9 || want.Rules[1].Command != "git push" {
		t.Fatalf("%+v", want)
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	head, _, _ := strings.Cut(sample, "[[rule]]")
	for name, content := range map[string]string{
		"BOM": "\ufeff" + sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "CR": strings.ReplaceAll(sample, "\n", "\r"),
		"UTF-16": string(wide), "no last newline": strings.TrimSpace(sample), "indented": strings.ReplaceAll(sample, "\n", " \n\t"),
		"capitals": strings.Replace(sample, "person", "Person", 1), "quoted number": strings.Replace(sample, "20_000", `"20000"`, 1),
		"inline": head + `rule = [{id = "push", command = "git push", flags = [["-f", "--force"]]}]`,
	} {
		if got := load(t, content, ""); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestFaultsNameTheLineAndCause(t *testing.T) {
	for content, want := range map[string]string{
		"tll = 1":                        `:2: unknown key "tll"`,
		"ttl = 5":                        `:2: ttl must be a duration`,
		`ttl = "0s"`:                     `:2: ttl must be longer`,
		`ttl = "5m`:                      `:2: not valid TOML`,
		"protect = [\n":                  `:2: not valid TOML`,
		"max_entries = -1":               `:2: max_entries must be a whole number above 0, not -1`,
		`guard = "all"`:                  `:2: guard must be one of ["final" "recursive-force" "recursive"], not "all"`,
		`keep_max = "lots"`:              `:2: keep_max must be a size`,
		`protect = "/a"`:                 `:2: protect must be a list`,
		`protect = ["a"]`:                `:2: protect needs paths that start with /`,
		`skip_review = ["[a"]`:           `:2: skip_review has "[a"`,
		`packs = ["svn"]`:                `:2: packs has "svn"`,
		"strict = false":                 `:2: strict is set twice`,
		"[rule]":                         `:2: unknown table`,
		"[[rule]]\nid = 'a'":             `:2: rule "a" has no command`,
		"[[rule]]\nflags = ['-f']":       `:3: flags must be a list of lists`,
		"[[rule]]\nid = 'a'\nttl = '1m'": `:4: ttl is inside a [[rule]]`,
	} {
		got := load(t, "strict = true\n"+content, "")
		if got.Fault == nil || !strings.Contains(got.Fault.Error(), "config.toml"+want) {
			t.Errorf("%q: %v, want %s", content, got.Fault, want)
		}
		if !got.Strict {
			t.Errorf("%q took strict away", content)
		}
	}
}

func TestProjectCanOnlyTighten(t *testing.T) {
	const (
		loose = "ttl = '1h'\nmax_entries = 99999\nguard = 'recursive-force'\napprove = 'retry'\ndynamic = 'runtime'\nstrict = false\nskip_review = ['*']\n"
		tight = "ttl = '1m'\nmax_entries = 9\nguard = 'recursive'\napprove = 'person'\ndynamic = 'deny'\nstrict = true\nskip_review = []\n"
	)
	want := load(t, tight, "")
	loosened := load(t, tight, loose+"keep = '0s'\nkeep_max = 1")
	if len(loosened.Ignored) != 9 {
		t.Errorf("ignored: %v", loosened.Ignored)
	}
	if loosened.Ignored = nil; !reflect.DeepEqual(loosened, want) {
		t.Errorf("loosened to %+v", loosened)
	}
	if got := load(t, loose, tight); !reflect.DeepEqual(got, want) {
		t.Errorf("tightened to %+v", got)
	}
}

// Every single slip in a file leaves each tightening that the slip is not part of, and no loosening.
func TestATypoKeepsTheTightenings(t *testing.T) {
	const good = `guard = "final"
dynamic = "runtime"
skip_review = ["*"]
ttl = "1h"
approve = "person"
protect = [
  "~/photos",
  "/srv/data",
]
packs = ["git"]

[[rule]]
id = "push"
command = "deploy push"
flags = [["-f", "--force"]]
action = "review"
`
	hasRule := func(s Settings, command string) bool {
		return slices.ContainsFunc(s.Rules, func(r intercept.Rule) bool { return r.Command == command })
	}
	broken := 0
	for at := range len(good) {
		for _, slip := range []string{"", "x" + good[at:at+1]} {
			content := good[:at] + slip + good[at+1:]
			got := load(t, content, "")
			if got.Fault == nil {
				continue
			}
			broken++
			for text, holds := range map[string]bool{
				`approve = "person"`: got.Approve == ApprovePerson,
				`"~/photos"`:         slices.Contains(got.Protect, "/home/dev/photos"),
				`"/srv/data"`:        slices.Contains(got.Protect, "/srv/data"),
				`"git"`:              hasRule(got, "git reset"),
				`= "deploy push"`:    hasRule(got, "deploy push"),
			} {
				if strings.Contains(content, text) && !holds {
					t.Errorf("%s is lost in:\n%s", text, content)
				}
			}
			if got.Guard == GuardFinal || got.Dynamic == DynamicRuntime || got.SkipReview != nil || got.TTL > defaults().TTL {
				t.Errorf("a loosening holds in:\n%s", content)
			}
		}
	}
	if broken < len(good) {
		t.Errorf("only %d files were broken", broken)
	}
}

func TestWhatABrokenFileStillShows(t *testing.T) {
	for _, content := range []string{
		`protect = "/a b"`, `protect = ["relative", "/a b"]`, `protect = [1, "/a b"]`, `protect: ['/a b']`,
		`protect = [“/a b”]`, `protect = ["/a b]`, `Protected = ["/a b"]`, "[settings]\nprotect = ['/a b']",
		"protect = ['/c']\nprotect = ['/a b']", "[[rule]]\nid = 'a'\ncommand = 'b'\nprotect = ['/a b']",
	} {
		if got := load(t, content, ""); got.Fault == nil || !slices.Contains(got.Protect, "/a b") {
			t.Errorf("%q: protects %q, with the fault %v", content, got.Protect, got.Fault)
		}
	}
	want := intercept.Rule{ID: "a", Command: "git push", Flags: [][]string{{"-f"}}, Action: intercept.ActionDeny}
	for _, content := range []string{
		"[rule]\nid = 'a'\ncommand = 'git push -f'", "[[rules]]\nid = a\ncommand = git push\nflags = ['-f']",
		"rule = [{id = 'a', comand = 'git push', flags = [['-f']], action = 'block'}]",
	} {
		if got := load(t, content, "").Rules; !reflect.DeepEqual(got[len(got)-1], want) {
			t.Errorf("%q: %+v", content, got)
		}
	}
	if got := load(t, "", "tll = 1\nprotect = ['data']").Protect; len(got) != 1 || filepath.Base(got[0]) != "data" {
		t.Errorf("a project's file protects %q", got)
	}
}

func TestALostQuoteLosesNothingElse(t *testing.T) {
	const good = `protect = ["~/a b", '/c', "/d"] # both "homes"
packs = ["git", "system"]
[[rule]]
id = "all"
command = "deploy drop"
flags = [["-A", "--all"], ["-y"]]
`
	want := load(t, good, "")
	for at := range len(good) {
		if good[at] != '"' && good[at] != '\'' {
			continue
		}
		content := good[:at] + good[at+1:]
		if got := load(t, content, ""); !slices.Equal(got.Protect, want.Protect) || !reflect.DeepEqual(got.Rules, want.Rules) {
			t.Errorf("%s\nprotects %q, and its last rule is %+v", content, got.Protect, got.Rules[len(got.Rules)-1])
		}
	}
}

func TestAMisspeltValueStillTightens(t *testing.T) {
	got := load(t, "guard = 'recusive'\napprove = 'persn'", "")
	if got.Fault == nil || got.Guard != GuardRecursive || got.Approve != ApprovePerson {
		t.Errorf("read as %+v", got)
	}
	if got = load(t, "guard = 'finl'\napprove = 'retyr'", ""); got.Guard != GuardRecursiveForce || got.Approve != ApproveRetry {
		t.Errorf("read as %+v", got)
	}
	if got = load(t, "dynamic = 'runtime'", "dynamic = 'denny'"); got.Dynamic != DynamicDeny {
		t.Errorf("a project's file read as %+v", got)
	}
}

func TestADanglingLinkIsAFault(t *testing.T) {
	for _, link := range []string{"config/safesh/config.toml", "config/safesh", "app/" + projectFile} {
		dir := t.TempDir()
		path := filepath.Join(dir, link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink("moved", path)); err != nil {
			t.Fatal(err)
		}
		got := LoadFrom(dir+"/config/safesh/config.toml", dir, dir+"/app")
		if got.Fault == nil || !strings.Contains(got.Fault.Error(), "is a link to moved") {
			t.Errorf("%s: %v", link, got.Fault)
		}
	}
}
