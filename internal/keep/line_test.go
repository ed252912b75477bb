package keep

import (
	"os"
	"testing"
)

func TestLineThatWasFoundBeforeItsHeaderIsNotDamaged(t *testing.T) {
	p := newSandpit(t)
	p.write("a", "old")
	key, s := p.remove("a"), p.line()
	record := s.partsOf(s.areas(nearby), key)[0].path + "/" + recordName
	rows, err := os.ReadFile(record)
	must(t, err)

	must(t, os.Truncate(record, 0))
	early := s.partsOf(s.areas(nearby), key)
	must(t, os.WriteFile(record, rows, 0))
	if line := s.assemble(early); line.Damage != nil || line.Command != "a line" || len(line.Changes()) != 1 {
		t.Errorf("got %q with %d changes, and damage %v", line.Command, len(line.Changes()), line.Damage)
	}
}
