package approval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"safesh/internal/config"
	"safesh/internal/env/places"
	"safesh/internal/env/session"
	"safesh/internal/fsx"
	"safesh/internal/steering"
	"safesh/internal/text"
	"safesh/snapshot"
)

// recordVersion is the format of requests and grants.
const recordVersion = 1

type status string

const (
	statusPending   status = "pending"
	statusValidated status = "validated"
	statusRejected  status = "rejected"
	statusSpent     status = "spent"
)

// A request is a stopped line, as it is stored.
type request struct {
	Version int        `json:"version"`
	ID      ID         `json:"id"`
	Status  status     `json:"status"`
	Session session.ID `json:"session"`
	Created time.Time  `json:"created"`
	Expires time.Time  `json:"expires"`
	// Raised is when its line was last stopped.
	Raised time.Time `json:"raised,omitzero"`

	// The line, with what it takes to find its roots again.
	lineText
	Dir       text.Raw `json:"dir"`
	Place     text.Raw `json:"place"` // Dir without links
	Options   []string `json:"options"`
	Recursive bool     `json:"recursive"`
	Final     bool     `json:"final,omitempty"`
	Midway    bool     `json:"midway"`
	// Hook is set if safesh will not run the line itself.
	Hook bool `json:"hook,omitempty"`
	// Targets is a digest of the roots' paths.
	Targets string `json:"targets"`

	// OverCap is set once a validation has found more than max_entries.
	OverCap bool `json:"over_cap"`
	// What a validation showed and promised, and whether a person approved it.
	Roots    []ReviewedRoot `json:"parts,omitempty"`
	Undo     bool           `json:"undo"`
	ByPerson bool           `json:"by_person"`
	Reason   text.Raw       `json:"reason,omitempty"` // of a rejection
}

// lineText is what may hold a secret. It cannot be masked, since the line is judged
// again from it, so a request has it only until it is retired.
type lineText struct {
	Command text.Raw   `json:"command"`
	Env     []text.Raw `json:"env"`
	// Argv goes with Midway.
	Argv []text.Raw `json:"argv,omitempty"`
}

// A ReviewedRoot is a root as its review saw it. One that needed no review has
// only Path and Identity.
type ReviewedRoot struct {
	Path        text.Raw          `json:"path"`
	Identity    snapshot.Identity `json:"identity"`
	Fingerprint uint64            `json:"fingerprint,string"`
	Entries     int64             `json:"entries"`
	Bytes       int64             `json:"bytes"`
	Weight      snapshot.Weight   `json:"weight,omitzero"`
}

func reviewedRoots(tree snapshot.Tree) (roots []ReviewedRoot) {
	for _, p := range tree.Parts {
		roots = append(roots, ReviewedRoot{text.Raw(p.Root.Path), p.Root.Identity, p.Fingerprint, p.Entries, p.Bytes, p.Weight})
	}
	return roots
}

// same compares all that an approval is bound to, which leaves out sizes.
func (r ReviewedRoot) same(other ReviewedRoot) bool {
	r.Bytes = other.Bytes
	r.Weight = other.Weight
	return r == other
}

func newID() ID { return ID(places.NewID()) }

// valid keeps an ID from naming any other file than a request's.
func (id ID) valid() bool { return places.IsID(string(id)) }

func (g *Gate) newRequest(p *plan) *request {
	r := &request{
		Version: recordVersion, ID: newID(), Status: statusPending, Session: g.Session, Created: time.Now(), Raised: time.Now(),
		lineText: lineText{Command: text.Raw(p.line.Text), Argv: text.Raws(p.argv)},
		Dir:      text.Raw(p.line.Dir), Place: text.Raw(fsx.Physical(p.line.Dir)),
		Options: p.line.Options, Recursive: p.reviewUnforced, Final: p.final, Midway: p.Midway,
		Hook: !g.Shell && !p.Midway, Targets: digest(p.Roots...),
	}
	// Only what decides the roots is stored: the rest of the environment may be secret.
	for _, name := range append(steering.Variables(steering.Anything), "BASH_FUNC_rm%%") {
		if value := p.line.getenv(name); value != "" {
			r.Env = append(r.Env, text.Raw(name+"="+value))
		}
	}
	return r
}

func (r *request) line() Input {
	return Input{Text: string(r.Command), Dir: string(r.Dir), Env: text.Strings(r.Env), Options: r.Options}
}

// key is the same for a line and its exact retry.
func (r *request) key() string {
	return "line-" + digest(string(r.Session), string(r.Place), string(r.Command), fmt.Sprint(r.Midway))
}

// similarKeys are the keys under which an approval is found by a line that
// deletes the same roots, or has the same bytes, but is not its exact retry.
func (r *request) similarKeys() []string {
	keys := []string{"like-" + digest(string(r.Session), string(r.Command))}
	if r.Targets != digest() {
		keys = append(keys, "like-"+r.Targets)
	}
	return keys
}

func digest(fields ...string) string {
	hash := sha256.New()
	for _, field := range fields {
		fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (r *request) expired() bool { return !time.Now().Before(r.Expires) }

// live reports whether the request still has a bearing on its line.
func (r *request) live() bool { return r.Status != statusSpent && !r.expired() }

// retired reports whether the request has lost its line's text.
func (r *request) retired() bool { return r.Command == "" }

// armed reports whether the request approves a retry now.
func (r *request) armed() bool { return r.Status == statusValidated && !r.expired() }

// makePending withdraws any approval. The request lasts longer if it has to wait for a person.
func (r *request) makePending(settings config.Settings, forPerson bool) {
	r.Status = statusPending
	r.Roots = nil
	r.ByPerson = false
	ttl := settings.TTL
	if forPerson {
		ttl = max(ttl, personWait)
	}
	r.Expires = time.Now().Add(ttl)
}
