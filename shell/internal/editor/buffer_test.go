package editor

import "testing"

func TestACombiningMarkStaysWithItsLetter(t *testing.T) {
	const accented = "e\u0301"
	var b buffer
	b.setText("a" + accented)
	b.transpose()
	if b.text() != accented+"a" {
		t.Errorf("transposed at the end: %q", b.text())
	}
	b.setText("b" + accented + "c")
	b.moveTo(0)
	if !b.find('c', true, false) || b.pos != 1 {
		t.Errorf("the place before c is %d", b.pos)
	}
	if line := decode("caf" + accented + "s"); letters.start(line, len(line)) != 0 {
		t.Error("the mark ends a word")
	}
}
