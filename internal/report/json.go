package report

import (
	"encoding/json"
	"strings"
	"time"

	"safesh/approval"
	"safesh/internal/text"
	"safesh/snapshot"
)

type checkJSON struct {
	Verdict   approval.Verdict `json:"verdict"`
	Reason    approval.Reason  `json:"reason"`
	Rules     []text.Raw       `json:"rules"`
	Roots     []text.Raw       `json:"roots"`
	Missing   []text.Raw       `json:"missing"`
	Unmatched []text.Raw       `json:"unmatched"`
	Command   text.Raw         `json:"command"`
	Message   text.Raw         `json:"message"`
}

// DecisionJSON is the output of check --json.
func DecisionJSON(d approval.Decision) string {
	return jsonLine(checkJSON{
		d.Verdict, d.Reason, text.Raws(d.Rules), text.Raws(d.Roots), text.Raws(d.Missing), text.Raws(d.Unmatched),
		text.Raw(d.Command), text.Raw(Decision(d)),
	})
}

type summaryJSON struct {
	State     approval.State  `json:"state"`
	ID        text.Raw        `json:"id"`
	Roots     []text.Raw      `json:"roots"`
	Missing   []text.Raw      `json:"missing"`
	Unmatched []text.Raw      `json:"unmatched"`
	Counts    snapshot.Counts `json:"counts"`
	Bytes     int64           `json:"bytes"`
	Sample    []text.Raw      `json:"sample"`
	Omitted   int64           `json:"omitted"`
	AtRisk    riskJSON        `json:"at_risk"`
	Undo      bool            `json:"undo"`
	ExpiresAt *time.Time      `json:"expires_at"`
	Message   text.Raw        `json:"message"`
}

// riskJSON has null for each count that is unknown, so that none reads as safe.
type riskJSON struct {
	Untracked    *int64 `json:"untracked"`
	Modified     *int64 `json:"modified"`
	Ignored      *int64 `json:"ignored"`
	Repositories *int64 `json:"repositories"`
}

// SummaryJSON is the output of validate --json.
func SummaryJSON(s approval.Summary) string {
	out := summaryJSON{
		State: s.State, ID: text.Raw(s.ID), Roots: text.Raws(s.Roots), Missing: text.Raws(s.Missing), Unmatched: text.Raws(s.Unmatched),
		Counts: s.Tree.Counts, Bytes: s.Tree.Bytes, Sample: text.Raws(s.Tree.Sample), Omitted: s.Tree.Counts.Total - int64(len(s.Tree.Sample)),
		Undo: s.Undoable(), Message: text.Raw(Summary(s, false)),
	}
	if risk := s.Risk; s.Approvable() && risk.Unknown == nil {
		untracked := risk.Untracked.Count + risk.Unversioned.Count
		out.AtRisk = riskJSON{&untracked, &risk.Modified.Count, &risk.Ignored.Count, &risk.Repositories.Count}
	}
	if s.State == approval.StateValidated {
		expires := s.Expires.UTC().Truncate(time.Second)
		out.ExpiresAt = &expires
	}
	return jsonLine(out)
}

func jsonLine[T checkJSON | summaryJSON | stepJSON | shownJSON | loggedEntry](value T) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types always encode
	return out.String()
}
