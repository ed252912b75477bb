package cli

import (
	"runtime/debug"
	"testing"
)

func TestVersionGivesTheCommitOfAClone(t *testing.T) {
	clone := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.time", Value: "2026-03-02T14:30:00Z"}}
	for want, settings := range map[string][]debug.BuildSetting{
		"v1.2.3":                              nil,
		"0123456789ab (commit of 2026-03-02)": clone,
		"0123456789ab (commit of 2026-03-02, with local changes)": append(clone, debug.BuildSetting{Key: "vcs.modified", Value: "true"}),
	} {
		if got := versionOf(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}, Settings: settings}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
