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
		want.Protect[0] != "/home/dev/photos" || want.Keep != 168*time.Hour || want.KeepMax != 1.5e9 || want.Rules[0].Command != "git push" {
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
		"tll = 1":                       `:2: unknown key "tll"`,
		"ttl = 5":                       `:2: ttl must be a duration`,
		`ttl = "0s"`:                    `:2: ttl must be longer`,
		`ttl = "5m`:                     `:2: not valid TOML`,
		"protect = [\n":                 `:2: not valid TOML`,
		"max_entries = -1":              `:2: max_entries must be a whole number above 0, not -1`,
		`guard = "all"`:                 `:2: guard must be one of ["final" "recursive-force" "recursive"], not "all"`,
		`keep_max = "lots"`:             `:2: keep_max must be a size`,
		`protect = "/a"`:                `:2: protect must be a list`,
		`protect = ["a"]`:               `:2: protect needs paths that start with /`,
		`skip_review = ["[a"]`:          `:2: skip_review has "[a"`,
		`checkpoint = "no"`:             `:2: checkpoint must be true or false, not "no"`,
		`checkpoint_skip = "*.iso"`:     `:2: checkpoint_skip must be a list`,
		`checkpoint_skip = [""]`:        `:2: checkpoint_skip has "", which is not a path pattern`,
		`checkpoint_skip = ["a*/[b"]`:   `:2: checkpoint_skip has "a*/[b", which is not a path pattern`,
		`checkpoint_skip = ["!a"]`:      `:2: checkpoint_skip has "!a", but there are no exceptions`,
		`checkpoint_skip = ["*.{a,b}"]`: `:2: checkpoint_skip has "*.{a,b}", but braces are not expanded`,
		"[settings]":                    `:2: unknown key "settings"`,
		"[[rule]]\nid = 'a'\ncommand = 'b'\n[[rule]]\nid = 1": `:6: id must be text`,
		`packs = ["svn"]`:                `:2: packs has "svn"`,
		"strict = false":                 `:2: not valid TOML: key strict is already defined`,
		"[rule]":                         `:2: write each rule as a [[rule]] table`,
		"[[rule]]\nid = 'a'":             `:2: rule "a" has no command`,
		"[[rule]]\nflags = ['-f']":       `:3: flags must be a list of lists`,
		"[[rule]]\nid = 'a'\nttl = '1m'": `:4: ttl is inside a [[rule]]`,
	} {
		got := load(t, "strict = true\n"+content, "")
		if got.Fault == nil || !strings.Contains(got.Fault.Error(), "config.toml"+want) {
			t.Errorf("%q: %v, want %s", content, got.Fault, want)
		}
	}
}

func TestProjectCanOnlyTighten(t *testing.T) {
	const (
		loose = "ttl = '1h'\nmax_entries = 99999\nguard = 'recursive-force'\napprove = 'retry'\ndynamic = 'runtime'\nstrict = false\nskip_review = ['*']\n"
		tight = "ttl = '1m'\nmax_entries = 9\nguard = 'recursive'\napprove = 'person'\ndynamic = 'deny'\nstrict = true\nskip_review = []\n"
	)
	want := load(t, tight, "")
	loosened := load(t, tight, loose+"keep = '0s'\nkeep_max = 1\ncheckpoint = false\ncheckpoint_skip = ['*']")
	if len(loosened.Ignored) != 11 {
		t.Errorf("ignored: %v", loosened.Ignored)
	}
	if loosened.Ignored = nil; !reflect.DeepEqual(loosened, want) {
		t.Errorf("loosened to %+v", loosened)
	}
	if got := load(t, loose, tight); !reflect.DeepEqual(got, want) {
		t.Errorf("tightened to %+v", got)
	}
}

func TestCheckpointsAreTheUsersChoice(t *testing.T) {
	if got := load(t, "", ""); !got.Checkpoint || got.CopyMax != 1<<30 {
		t.Errorf("the defaults are %+v", got)
	}
	got := load(t, "checkpoint = false\ncheckpoint_skip = ['*.key', '~/vault']", "checkpoint = true\ncheckpoint_skip = []")
	if got.Checkpoint || !slices.Equal(got.CheckpointSkip, []string{"*.key", "/home/dev/vault"}) {
		t.Errorf("read as %+v", got)
	}
}

func TestNothingOfABrokenFileApplies(t *testing.T) {
	const broken = "guard = 'final'\nskip_review = ['*']\nprotect = ['/a']\ntll = 1"
	const good = "strict = true\npacks = []\ncheckpoint = true"
	want := load(t, good, "")
	want.Packs = PackNames()
	want.Checkpoint = false
	for name, got := range map[string]Settings{"user": load(t, broken, good), "project": load(t, good, broken)} {
		if got.Fault == nil {
			t.Errorf("%s: no fault", name)
		}
		got.Fault = nil
		got.Ignored = nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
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

func TestATildeWithoutAHomeIsRead(t *testing.T) {
	path := t.TempDir() + "/config.toml"
	if err := os.WriteFile(path, []byte("checkpoint_skip = ['~']"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := LoadFrom(path, "", ""); got.Fault != nil || Covers(got.CheckpointSkip, "/app", "/app/a") {
		t.Errorf("read as %+v", got)
	}
}

func TestWhatIsSkippedIsMatchedAsAShellWould(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.Symlink(".", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	patterns := load(t, "checkpoint_skip = ['"+dir+"/link/*/.env', '*.[!c]']", "").CheckpointSkip
	for name, want := range map[string]bool{"app/.env": true, "a.h": true, "a.c": false} {
		if got := Covers(patterns, dir, dir+"/"+name); got != want {
			t.Errorf("%q covers %s: %v", patterns, name, got)
		}
	}
}
