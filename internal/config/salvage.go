package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"safesh/intercept"
)

// An entry is a key of a broken file, with the words after it in groups, one for
// each pair of brackets. The start of a table is an entry without a key.
type entry struct {
	key    string
	groups [][]string
	quoted string // the first word that is in quotes
}

func (e entry) words() []string { return slices.Concat(e.groups...) }

// salvage applies every tightening that a broken file still shows, and nothing
// else, so that a typo never takes a protection away.
func (f *file) salvage(content string) {
	ignored := f.settings.Ignored
	var rules []*intercept.Rule
	for _, e := range readLoosely(requote(content)) {
		switch key := nearestKey(e.key); {
		case e.key == "":
			rules = append(rules, &intercept.Rule{Action: intercept.ActionDeny})
		case !slices.Contains(strings.Split(ruleKeys, ", "), key):
			f.salvageSetting(key, e.words())
		case len(rules) == 0 || key == "command" && rules[len(rules)-1].Command != "": // its heading is lost
			rules = append(rules, &intercept.Rule{Action: intercept.ActionDeny})
			fallthrough
		default:
			salvageRuleKey(rules[len(rules)-1], key, e)
		}
	}
	for _, rule := range rules {
		if rule.Command != "" {
			rule.ID = cmp.Or(rule.ID, "unnamed")
			f.settings.Rules = append(slices.Clip(f.settings.Rules), *rule)
		}
	}
	f.settings.Ignored = ignored
}

func (f *file) salvageSetting(key string, words []string) {
	tightening := file{path: f.path, project: true, settings: f.settings}
	tighten := func(word string) { _ = tightening.setKey(key, textValue(word), 0) } // what is wrong changes nothing
	for _, word := range words {
		switch key {
		case "protect":
			if path, err := f.protectedPath(word); err == nil {
				f.settings.Protect = append(slices.Clip(f.settings.Protect), path)
			}
		case "packs":
			f.settings.Rules = slices.Concat(f.settings.Rules, intercept.Pack(nearest(word, "git", "system")))
		case "strict":
			f.settings.Strict = f.settings.Strict || nearest(word, "true", "false") == "true"
		case "guard":
			tighten(string(nearest(word, GuardFinal, GuardRecursiveForce, GuardRecursive)))
		case "approve":
			tighten(string(nearest(word, ApproveRetry, ApproveAsk, ApprovePerson)))
		case "dynamic":
			tighten(string(nearest(word, DynamicRuntime, DynamicDeny)))
		default:
			tighten(word)
		}
	}
}

func salvageRuleKey(rule *intercept.Rule, key string, e entry) {
	switch text := cmp.Or(e.quoted, strings.Join(e.words(), " ")); key {
	case "command":
		words := strings.Fields(text)
		for _, word := range words {
			if isFlag(word) {
				rule.Flags = append(rule.Flags, []string{word})
			}
		}
		rule.Command = strings.Join(slices.DeleteFunc(words, isFlag), " ")
	case "flags":
		for _, group := range e.groups {
			if set := slices.DeleteFunc(group, func(word string) bool { return !isFlag(word) }); len(set) > 0 {
				rule.Flags = append(rule.Flags, set)
			}
		}
	case "operands":
		rule.Operands = append(rule.Operands, e.words()...)
	default:
		_ = setRuleKey(rule, key, textValue(text)) // a wrong action leaves deny
	}
}

func textValue(text string) value {
	return value{&unstable.Node{Kind: unstable.String, Data: []byte(text)}}
}

// requote mends the lines that have lost a quote, which would turn the rest of a list inside out.
func requote(content string) string {
	paired := regexp.MustCompile(`^(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*')*(?:#.*\n?)?$`)
	quotedItem := regexp.MustCompile(`[^\[\],=#\n]*["'][^\[\],=#\n]*`)
	var out strings.Builder
	for line := range strings.Lines(content) {
		if !paired.MatchString(line) {
			line = quotedItem.ReplaceAllStringFunc(line, func(item string) string {
				return strconv.Quote(strings.Trim(item, " \t\"'"))
			})
		}
		out.WriteString(line)
	}
	return out.String()
}

// readLoosely reads text that is nearly TOML. Quotes, commas, brackets and an
// equals sign may be missing.
func readLoosely(content string) (entries []entry) {
	token := regexp.MustCompile(`#.*` +
		`|(?m:^[ \t]*\[+[ \t]*([A-Za-z]))[\w.]*|(\{)` + // 1, 2: a table
		`|(?m:^[ \t]*([\w-]+)[ \t:]+(?:\S?=)?)|["']?([\w-]+)["']?[ \t]*=` + // 3, 4: a key
		`|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|[“”]([^“”\n]*)[“”]` + // 5, 6, 7: text in quotes
		`|["']([^"'\n,\]#]*)|((?:\$\{HOME\})?[^\s"'\[\]{},#=]+)` + // 8, 9: text without them
		`|\[`)
	for _, match := range token.FindAllStringSubmatch(content, -1) {
		key, word := cmp.Or(match[3:5]...), cmp.Or(match[5:]...)
		switch last := len(entries) - 1; {
		case key != "" && !strings.HasSuffix(match[0], "=") && nearestKey(key) == "": // a stray word
		case key != "", cmp.Or(match[1:3]...) != "":
			entries = append(entries, entry{key: key, groups: [][]string{nil}})
		case last < 0:
		case match[0] == "[":
			entries[last].groups = append(entries[last].groups, nil)
		case word != "":
			if unescaped, err := strconv.Unquote(match[0]); err == nil && match[5] != "" {
				word = unescaped
			}
			if match[9] == "" {
				entries[last].quoted = cmp.Or(entries[last].quoted, word)
			}
			group := &entries[last].groups[len(entries[last].groups)-1]
			*group = append(*group, strings.TrimSpace(word))
		}
	}
	return entries
}

func nearestKey(key string) string {
	return nearest(key, strings.Split(settingKeys+", "+ruleKeys, ", ")...)
}

// nearest returns the word that a text is, or is a slip of the keys away from, or "".
func nearest[T ~string](text string, words ...T) (best T) {
	const slips = 2
	least := slips + 1
	for _, word := range words {
		if len(text) > len(word)+slips {
			continue
		}
		if d := distance(strings.ToLower(text), string(word)); d < least && d < len(word) {
			best, least = word, d
		}
	}
	return best
}

// distance counts the letters that must be added, dropped or changed to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
