//go:build linux && !amd64 && !arm64

package watch

func architectures() []architecture { return nil }
