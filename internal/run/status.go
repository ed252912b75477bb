package run

import (
	"errors"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/report"
	"safesh/internal/watch"
)

var (
	errKeepsNothing = errors.New(`keep is "0s"`)
	errSetOff       = errors.New(`the watch setting, or ` + Var + `, is "off"`)
)

// Status says how the lines that safesh runs from here are watched.
func Status(dir string) report.WatchStatus {
	if _, watched := (watch.Outer{}).Line(); watched {
		return report.WatchStatus{Running: true}
	}
	settings := places.Own().Settings(dir)
	switch mode, _ := setting(settings); {
	case settings.Keep == 0:
		return report.WatchStatus{Off: errKeepsNothing}
	case mode == config.WatchOff:
		return report.WatchStatus{Off: errSetOff}
	}
	if err := watch.Try(); err != nil {
		return report.WatchStatus{Refused: err}
	}
	return report.WatchStatus{Whole: extentFor(settings, nil) == Whole, ForAgent: session.UnderAgent()}
}
