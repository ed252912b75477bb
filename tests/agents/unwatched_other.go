//go:build !linux

package main

// refuseSeccomp has nothing to do where there is no watch.
func refuseSeccomp() error { return nil }
