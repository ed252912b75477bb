package store

import "safesh/internal/text"

// A Headline stands for a record's changes in a list, where they are too many to read for that.
type Headline struct {
	// Path is that of the largest change, from the project if it lies there.
	Path  text.Raw `json:"path"`
	IsDir bool     `json:"dir,omitempty"`
	Verb  string   `json:"verb"`
	Files int64    `json:"files"`
	// More counts the other changes, and NotKept is set if any was missed.
	More    int64 `json:"more,omitempty"`
	NotKept bool  `json:"not_kept,omitempty"`
}
