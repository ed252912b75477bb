package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A value is the right side of a key, as the library decodes it. Its errors read on
// from the key's name.
type value struct{ raw any }

func (v value) wrong(wanted string) error {
	switch v.raw.(type) {
	case string:
		return fmt.Errorf("must be %s, not %q", wanted, v.raw)
	case []any, map[string]any:
		return fmt.Errorf("must be %s", wanted)
	}
	return fmt.Errorf("must be %s, not %v", wanted, v.raw)
}

// as returns the value if it has a type, which wanted describes.
func as[T any](v value, wanted string) (T, error) {
	typed, ok := v.raw.(T)
	if !ok {
		return typed, v.wrong(wanted)
	}
	return typed, nil
}

func (v value) text() (string, error) { return as[string](v, "text in quotes") }

func (v value) boolean() (bool, error) { return as[bool](v, "true or false") }

// count takes a number in quotes too.
func (v value) count() (int64, error) {
	n, err := strconv.ParseInt(fmt.Sprint(v.raw), 0, 64)
	if err != nil || n < 1 {
		return 0, v.wrong("a whole number above 0")
	}
	return n, nil
}

func (v value) duration() (time.Duration, error) {
	text, _ := v.text()
	d, err := ParseDuration(text)
	if err != nil {
		return 0, v.wrong(aDuration)
	}
	return d, nil
}

const aDuration = `a duration such as "90s", "5m", "24h" or "7d"`

// ParseDuration reads a time as the settings have it.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		text = days + "h"
		scale = 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > math.MaxInt64/100 {
		return 0, errors.New("it must be " + aDuration)
	}
	return d * scale, nil
}

func (v value) size() (int64, error) {
	units := map[string]float64{
		"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40,
		"KIB": 1 << 10, "MIB": 1 << 20, "GIB": 1 << 30, "TIB": 1 << 40,
		"B": 1, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12,
	}
	text := strings.ToUpper(strings.ReplaceAll(fmt.Sprint(v.raw), " ", ""))
	digits := strings.TrimRight(text, "KMGTIB")
	n, err := strconv.ParseFloat(digits, 64)
	unit, known := units[text[len(digits):]]
	n *= unit
	isInRange := n >= 0 && n < 1<<62
	if err != nil || !known || !isInRange {
		return 0, v.wrong(`a size such as "500MB" or "10GiB"`)
	}
	return int64(n), nil
}

func (v value) texts() (list []string, err error) {
	const wanted = `a list of texts such as ["a", "b"]`
	items, err := as[[]any](v, wanted)
	for _, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, v.wrong(wanted)
		}
		list = append(list, text)
	}
	return list, err
}

func (v value) flagSets() (sets [][]string, err error) {
	const wanted = `a list of lists of flags such as [["-f", "--force"]]`
	isNoFlag := func(word string) bool { return len(word) < 2 || word[0] != '-' }
	items, err := as[[]any](v, wanted)
	for _, item := range items {
		set, _ := value{item}.texts()
		if len(set) == 0 || slices.ContainsFunc(set, isNoFlag) {
			return nil, v.wrong(wanted)
		}
		sets = append(sets, set)
	}
	return sets, err
}
