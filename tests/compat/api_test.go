// Package compat holds the public packages to the names of the first release.
package compat

import (
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var record = flag.String("record", "", "write the exported names to this `file` instead of checking them")

var public = []string{"intercept", "snapshot", "approval", "agent", "shell", "undo"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportedNames(t *testing.T) {
	now := describe(load(t))
	if *record != "" {
		must(t, os.WriteFile(*record, []byte(strings.Join(now, "\n")+"\n"), 0o644))
		return
	}
	data, err := os.ReadFile("../testdata/release-1/api.txt")
	must(t, err)
	for _, fault := range compare(strings.Split(strings.TrimSpace(string(data)), "\n"), now) {
		t.Error(fault)
	}
}

func TestChangesAreNoticed(t *testing.T) {
	const released = `const C = 1; type T struct{ A int }; func (T) M(n int) {}; type I interface{ M(int) }; func F(T) {}`
	for _, c := range []struct{ about, old, new, fault string }{
		{"a parameter's name", "n int", "count int", ""},
		{"a private name", "A int", "A, b int", ""},
		{"an alias", "type T struct{ A int }; func (T)", "type T = t; type t struct{ A int }; func (t)", ""},
		{"a value", "C = 1", "C = 2", "released, but gone or changed: p.C"},
		{"a signature", "F(T)", "F(...T)", "released, but gone or changed: p.F"},
		{"a field's type", "A int", "A int64", "released, but gone or changed: p.T.A"},
		{"a receiver", "(T) M", "(*T) M", "released, but gone or changed: p.T.M"},
		{"no more ==", "A int", "A int; b []int", "released, but gone or changed: p.T is comparable"},
		{"a sealed interface", "M(int)", "M(int); m()", "not in the release: p.I"},
		{"a new name", "const", "var V int; const", "not in the release: p.V"},
		{"a new field", "A int", "A, B int", "not in the release: p.T.B"},
		{"a new method", "const", "func (*T) N() {}; const", "not in the release: p.T.N"},
		{"a promoted field", "type T struct{", "type e struct{ B int }; type T struct{ e;", "not in the release: p.T.B"},
	} {
		t.Run(c.about, func(t *testing.T) {
			changed := strings.Replace(released, c.old, c.new, 1)
			faults := strings.Join(compare(describeSource(t, released), describeSource(t, changed)), "\n")
			if !strings.Contains(faults, c.fault) || c.fault == "" && faults != "" {
				t.Errorf("want %q, got %q", c.fault, faults)
			}
		})
	}
}

const comparableSuffix = " is comparable"

func compare(released, now []string) (faults []string) {
	for _, line := range released {
		if !slices.Contains(now, line) {
			faults = append(faults, "released, but gone or changed: "+line)
		}
	}
	for _, line := range now {
		if !slices.Contains(released, line) && !strings.HasSuffix(line, comparableSuffix) {
			faults = append(faults, "not in the release: "+line)
		}
	}
	return faults
}

// load returns the public packages as the compiler sees them.
func load(t *testing.T) (packages []*types.Package) {
	t.Helper()
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}")
	for _, name := range public {
		list.Args = append(list.Args, "safesh/"+name)
	}
	list.Stderr = os.Stderr
	out, err := list.Output()
	must(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[name] = file
		if dir, ours := strings.CutPrefix(name, "safesh/"); ours {
			// go test reuses a result unless something that the test itself read has changed.
			_, err := os.ReadDir("../../" + dir)
			must(t, err)
		}
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) {
		return os.Open(exports[name])
	})
	for _, name := range public {
		p, err := compiled.Import("safesh/" + name)
		must(t, err)
		packages = append(packages, p)
	}
	return packages
}

func describeSource(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p; "+source, 0)
	must(t, err)
	p, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	must(t, err)
	return describe([]*types.Package{p})
}

// A description has one line for each thing that an importer can depend on.
type description struct {
	lines []string
	// aliases gives the public name of a type that has moved behind an alias.
	aliases map[string]string
}

func describe(packages []*types.Package) []string {
	d := description{aliases: map[string]string{}}
	var objects []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	for _, object := range objects {
		if name, ok := object.(*types.TypeName); ok && name.IsAlias() {
			d.aliases[types.Unalias(name.Type()).String()] = name.Type().String()
		}
	}
	for _, object := range objects {
		name := object.Pkg().Name() + "." + object.Name()
		switch object := object.(type) {
		case *types.Const:
			d.add("%s const %s = %s", name, d.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("%s var %s", name, d.spell(object.Type()))
		case *types.Func:
			d.add("%s %s", name, d.spell(object.Type()))
		case *types.TypeName:
			d.addType(name, object.Type())
		}
	}
	slices.Sort(d.lines)
	return slices.Compact(d.lines)
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, fmt.Sprintf(format, args...))
}

func (d *description) addType(name string, t types.Type) {
	switch shape := t.Underlying().(type) {
	case *types.Struct:
		d.add("%s type struct", name)
		d.addFields(name, shape)
		if types.Comparable(t) {
			d.add("%s%s", name, comparableSuffix)
		}
	case *types.Interface:
		d.add("%s type interface of %d methods", name, shape.NumMethods())
	default:
		d.add("%s type %s", name, d.spell(shape))
	}
	onValue := types.NewMethodSet(t)
	for _, set := range []*types.MethodSet{onValue, types.NewMethodSet(types.NewPointer(t))} {
		for selection := range set.Methods() {
			method := selection.Obj()
			kind := "method"
			if onValue.Lookup(method.Pkg(), method.Name()) == nil {
				kind = "pointer method"
			}
			if method.Exported() {
				d.add("%s.%s %s %s", name, method.Name(), kind, d.spell(method.Type()))
			}
		}
	}
}

func (d *description) addFields(name string, shape *types.Struct) {
	for field := range shape.Fields() {
		if field.Exported() {
			d.add("%s.%s field %s", name, field.Name(), d.spell(field.Type()))
		}
		inner := field.Type()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem()
		}
		if promoted, ok := inner.Underlying().(*types.Struct); ok && field.Embedded() {
			d.addFields(name, promoted)
		}
	}
}

var qualifiedName = regexp.MustCompile(`\w[\w./-]*\.\w+`)

// spell writes a type without the names of parameters. No importer can name an
// internal package, so a type may move from one of those to another.
func (d *description) spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		parameters := d.spellAll(signature.Params())
		if last := len(parameters) - 1; signature.Variadic() {
			parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
		}
		return fmt.Sprintf("func(%s) (%s)", strings.Join(parameters, ", "), strings.Join(d.spellAll(signature.Results()), ", "))
	}
	return qualifiedName.ReplaceAllStringFunc(t.String(), func(name string) string {
		if alias, ok := d.aliases[name]; ok {
			name = alias
		}
		if strings.Contains(name, "/internal/") {
			return "internal" + path.Ext(name)
		}
		return strings.TrimPrefix(name, "safesh/")
	})
}

func (d *description) spellAll(tuple *types.Tuple) (spelled []string) {
	for variable := range tuple.Variables() {
		spelled = append(spelled, d.spell(variable.Type()))
	}
	return spelled
}
