package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const demoPrompt = "demo:~/project$ "

// manualPages returns the text of each page, by its path.
func manualPages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../docs/*.md")
	must(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md", "../CHANGELOG.md", "README.md", "agents/README.md") {
		text, err := os.ReadFile(path)
		must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// codeBlocks returns those of a page that are marked with a language.
func codeBlocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

var (
	shownID        = regexp.MustCompile(`\b[0-9a-f]{8}\b`)
	demoHome       = regexp.MustCompile(`/\S*/safesh-demo-\d+/home`)
	terminalCodes  = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|\r`)
	timesAndSizes  = regexp.MustCompile(`\d\d:\d\d|just now|\d+ \w+ ago|[\d.]+ (KiB|B)\b`)
	runsOfSpaces   = regexp.MustCompile(` +`)
	exampleCommand = regexp.MustCompile(`(?m)^\$ `)
)

// withoutDetails leaves out of some output what differs from one machine or moment to the next.
func withoutDetails(output string) string {
	output = demoHome.ReplaceAllString(output, "/home/dev")
	output = timesAndSizes.ReplaceAllString(output, "N")
	return runsOfSpaces.ReplaceAllString(output, " ")
}

// A manualReader types a page's examples into the demo.
type manualReader struct {
	*dialogue
	// ids has the real ID for each that the page has shown.
	ids map[string]string
}

// try types a command, and compares its output. In want, a line of three dots stands for any lines.
func (r manualReader) try(command, want string) {
	r.t.Helper()
	command = shownID.ReplaceAllStringFunc(command, func(id string) string { return r.ids[id] })
	r.reply("", command+"\r")
	r.until("\n")
	got := terminalCodes.ReplaceAllString(strings.TrimSuffix(r.until(demoPrompt), demoPrompt), "")

	pattern := regexp.QuoteMeta(withoutDetails(want))
	pattern = strings.ReplaceAll(pattern, `\.\.\.`+"\n", `(?:.*\n)*`)
	pattern = shownID.ReplaceAllString(pattern, `([0-9a-f]{8})`)
	match := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(withoutDetails(got))
	if match == nil {
		r.t.Fatalf("$ %s\n%s--- but the manual has\n%s", command, got, want)
	}
	for i, shown := range shownID.FindAllString(want, -1) {
		if earlier, isKnown := r.ids[shown]; isKnown && earlier != match[i+1] {
			r.t.Fatalf("$ %s\n%s--- but the manual's %s was %s before", command, got, shown, earlier)
		}
		r.ids[shown] = match[i+1]
	}
}

// Each page's console blocks are typed in order, into a demo of their own.
func TestManualExamples(t *testing.T) {
	t.Parallel()
	for path, page := range manualPages(t) {
		transcript := strings.Join(codeBlocks(page, "console"), "")
		if transcript == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			w := withSafeshOnPath(newWorld(t), "git").with("TERM=xterm", "PAGER=cat")
			needNamed(t, transcript)
			r := manualReader{startDialogue(w.unprivileged(), "demo"), map[string]string{}}
			r.until(demoPrompt)
			for _, example := range exampleCommand.Split(transcript, -1)[1:] {
				command, output, _ := strings.Cut(example, "\n")
				r.try(command, output)
			}
			r.reply("", "exit\r")
			r.until("exit")
			r.status()
		})
	}
}

func TestManualSettingsAreValid(t *testing.T) {
	t.Parallel()
	for path, page := range manualPages(t) {
		for _, settings := range codeBlocks(page, "toml") {
			w := newWorld(t)
			w.configure(settings)
			if r := w.sh("true"); r.stderr != "" {
				t.Errorf("%s: %s", path, r)
			}
		}
	}
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	help := w.safesh("help").wantStatus(0).stdout
	for path, page := range manualPages(t) {
		for _, use := range regexp.MustCompile("`safesh ([a-z]+)([^`]*)`").FindAllStringSubmatch(page, -1) {
			usage := regexp.MustCompile(`(?m)^  safesh ` + use[1] + `\b.*`).FindString(help)
			if usage == "" && use[1] != "help" {
				t.Errorf("%s: %s is no command", path, use[0])
			}
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(use[2], -1) {
				if !strings.Contains(usage, flag) {
					t.Errorf("%s: %s has no %s", path, use[1], flag)
				}
			}
		}
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for path, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || (link[2] != "" && !slices.Contains(anchorsOf(string(text)), link[2])) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}

func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(heading[1]), " ", "-"))
	}
	return anchors
}
