package configs

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Unmarshaler is a type that reads itself from a Node and reports its own problems.
type Unmarshaler interface {
	UnmarshalConfig(Node)
}

// Decode fills the targets, which are pointers, and reports whether they are usable. An unknown
// key is reported but leaves them usable. With several structs, each key goes to the one that
// declares it.
//
// Fields are tagged `yaml:"name"`, `yaml:"name,required"` or `yaml:",inline"`, and
// keep what they held when their key is absent. A field may be a Node (left
// undecoded), an Unmarshaler, an encoding.TextUnmarshaler, a time.Duration, a
// string (the text as written, so 007 stays 007), a bool, a number, or a pointer,
// slice, map or struct of those. A single value counts as a list of one.
//
// The YAML library's own decoder is not used because it keeps no positions for
// later errors, suggests no keys and fills in no secrets.
func (n Node) Decode(targets ...any) bool {
	before := n.file.loader.errors
	values := make([]reflect.Value, len(targets))
	for i, t := range targets {
		values[i] = reflect.ValueOf(t).Elem()
	}
	if len(values) == 1 {
		n.decode(values[0])
	} else {
		n.decodeStructs(values...)
	}
	return n.file.loader.errors == before
}

func (n Node) decode(v reflect.Value) {
	if s := n.shape(); s != nil {
		s.note(v)
	}
	switch target := v.Addr().Interface().(type) {
	case *Node:
		*target = n
	case Unmarshaler:
		if n.Exists() {
			target.UnmarshalConfig(n)
		}
	case encoding.TextUnmarshaler:
		n.scalar(func(s string) error { return target.UnmarshalText([]byte(s)) })
	case *time.Duration:
		n.scalar(func(s string) (err error) { *target, err = ParseDuration(s); return err })
	default:
		n.decodeKind(v)
	}
}

func (n Node) decodeKind(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		n.decodeStructs(v)
		return
	}
	if !n.Exists() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		n.decode(v.Elem())
	case reflect.Slice:
		items := n.Items()
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if !item.Exists() {
				item.Errorf("%s has an empty item; remove it, or put quotes around a text such as null or ~", n.subject())
			}
			item.decode(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, pair := range n.Pairs() {
			item := reflect.New(v.Type().Elem()).Elem()
			pair.Value.decode(item)
			v.SetMapIndex(reflect.ValueOf(pair.Name).Convert(v.Type().Key()), item)
		}
	default:
		n.scalar(func(s string) error { return setScalar(v, s) })
	}
}

// scalar calls set with a single value's text, unless filling in its variables failed.
func (n Node) scalar(set func(string) error) {
	if !n.Exists() {
		return
	}
	before := n.file.loader.errors
	text := n.Text()
	if n.file.loader.errors != before {
		return
	}
	if err := set(text); err != nil {
		n.Errorf("%s: %v", n.subject(), err)
	}
}

type badValue struct{ text, want string }

func (b badValue) Error() string { return strconv.Quote(b.text) + " is not " + b.want }

func setScalar(v reflect.Value, s string) error {
	word := strings.ToLower(strings.TrimSpace(s))
	switch {
	case v.Kind() == reflect.String:
		v.SetString(s)
	case v.Kind() == reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, word)
		if !yes && !slices.Contains([]string{"false", "no", "off"}, word) {
			return badValue{s, "true or false"}
		}
		v.SetBool(yes)
	case v.CanInt():
		i, err := strconv.ParseInt(strings.ReplaceAll(word, "_", ""), 10, v.Type().Bits())
		if err != nil {
			return badValue{s, "a whole number"}
		}
		v.SetInt(i)
	case v.CanFloat():
		f, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return badValue{s, "a number"}
		}
		v.SetFloat(f)
	default:
		panic("configs: cannot decode into " + v.Type().String())
	}
	return nil
}

func (n Node) decodeStructs(targets ...reflect.Value) {
	for i := 0; n.shape() != nil && i < len(targets); i++ {
		for _, key := range keysOf(targets[i].Type()) {
			n.Declare(key)
		}
	}
	pairs := n.Pairs()
	wrong := n.Exists() && !n.IsMap() // Pairs reported it, but Node fields still need a position
	used := make([]bool, len(pairs))
	for _, target := range targets {
		for _, f := range fieldsOf(target.Type()) {
			value := n
			value.y, value.name = nil, f.key
			if i := slices.IndexFunc(pairs, func(p Pair) bool { return p.Name == f.key }); i >= 0 {
				value, used[i] = pairs[i].Value, true
			}
			if value.Exists() || f.raw {
				value.decode(target.FieldByIndex(f.index))
			}
			if f.required && !value.Exists() && !wrong {
				value.Errorf("%s needs `%s`; add it", n.subject(), f.key)
			}
		}
	}
	for i, pair := range pairs {
		if used[i] {
			continue
		}
		var known []string
		for _, target := range targets {
			known = append(known, keysOf(target.Type())...)
		}
		// The other keys are valid, so the caller should go on to check them.
		before := n.file.loader.errors
		pair.Key.Unknown("key", pair.Name, known)
		n.file.loader.errors = before
	}
}

type field struct {
	key      string
	index    []int
	required bool
	raw      bool // a Node, which gets a position even when its key is absent
}

var fieldCache sync.Map // reflect.Type → []field

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		key, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			for _, inner := range fieldsOf(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		case key != "" && key != "-":
			fields = append(fields, field{key, f.Index, option == "required", f.Type == reflect.TypeFor[Node]()})
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// Keys lists the keys that the struct T declares.
func Keys[T any]() []string { return keysOf(reflect.TypeFor[T]()) }

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.key)
	}
	return keys
}
