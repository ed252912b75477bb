package approval

import "safesh/internal/text"

// GrantFlag, with a reference after it, is the first argument of an approved
// call. It tells the rm guard what was shown and promised, whatever the line
// has done to PATH and the environment.
const GrantFlag = "--safesh-grant="

// A Grant is what one call of an approved line may remove.
type Grant struct {
	Request ID      `json:"request"`
	Session Session `json:"session"`
	// Dir is where the line began, and DataDir where its state is.
	Dir     text.Raw `json:"dir"`
	DataDir text.Raw `json:"data_dir"`
	// Undo is set if the summary promised that these roots can be put back.
	Undo  bool          `json:"undo"`
	Roots []GrantedRoot `json:"roots"`
}

// A GrantedRoot is a root as it was reviewed.
type GrantedRoot struct {
	Path text.Raw `json:"path"`
	// Bytes and Entries are its size at validation, or 0 if it needed no review.
	Bytes   int64 `json:"bytes"`
	Entries int64 `json:"entries"`
}
