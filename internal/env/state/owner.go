package state

import (
	"os"
	"path/filepath"
	"strings"

	"safesh/internal/fsx"
)

// ConfigVar names the user's settings file.
const ConfigVar = "SAFESH_CONFIG"

// ConfigPath returns where the user's settings are, whether or not they exist.
func ConfigPath() string {
	if path := os.Getenv(ConfigVar); path != "" {
		return path
	}
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = Home() + "/.config"
	}
	return base + "/safesh/config.toml"
}

// An Owner is the user for whom a folder of links was last put on PATH. It is
// how the rm guard knows what to protect once a program has cleared the environment.
type Owner struct{ Home, Config, DataDir string }

// The record is the text of a link, so that one system call reads it.
const (
	ownerName    = ".owner"
	ownerVersion = "1"
)

// recordOwner is best effort: without it the guard goes by the account's home.
func recordOwner(dir string) {
	config, _ := filepath.Abs(ConfigPath())
	record := strings.Join([]string{ownerVersion, Home(), config, DataDir()}, "\n")
	if old, _ := os.Readlink(filepath.Join(dir, ownerName)); old != record {
		_ = fsx.ReplaceLink(record, filepath.Join(dir, ownerName))
	}
}

// GuardOnPath reports whether a folder of links is on PATH, as it is only under
// safesh, and for whom. The Owner is zero if that is not recorded.
func GuardOnPath() (owner Owner, found bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !fsx.Exists(filepath.Join(dir, "validate_rm")) || !IsSafesh(filepath.Join(dir, "rm")) {
			continue
		}
		record, _ := os.Readlink(filepath.Join(dir, ownerName))
		if fields := strings.Split(record, "\n"); len(fields) == 4 && fields[0] == ownerVersion {
			owner = Owner{Home: fields[1], Config: fields[2], DataDir: fields[3]}
		}
		return owner, true
	}
	return Owner{}, false
}
