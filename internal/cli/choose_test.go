package cli

import (
	"strings"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.FixedZone("here", 3600))
	for word, want := range map[string]string{
		"20m": "2026-03-02 11:40:00", "1d": "2026-03-01 12:00:00", "1h 30m": "2026-03-02 10:30:00",
		"9:05": "2026-03-02 09:05:00", "14:30": "2026-03-01 14:30:00", "11:59:59": "2026-03-02 11:59:59",
		"2026-02-28": "2026-02-28 00:00:00", "2026-02-28 14:30": "2026-02-28 14:30:00", "2026-03-02T10:00:00Z": "2026-03-02 11:00:00",
		"": "", "20": "", "-5m": "", "25:00": "", "2026-02-30": "", "2026-03-03": "", "noon": "",
	} {
		at, err := parseTime(word, now)
		got := at.In(now.Location()).Format(time.DateTime)
		if err != nil {
			got = ""
		}
		if got != want {
			t.Errorf("%q is %q (%v), want %q", word, got, err, want)
		}
	}
}

func TestADateAndATimeNeedNoQuotes(t *testing.T) {
	for args, want := range map[string]string{
		"--yes --since 2026-03-02 14:30 src": "--yes|--since|2026-03-02 14:30|src",
		"--since 2026-03-02 src":             "--since|2026-03-02|src",
		"--since 1h 14:30":                   "--since|1h|14:30",
	} {
		if got := strings.Join(withWholeTime(strings.Fields(args)), "|"); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}
