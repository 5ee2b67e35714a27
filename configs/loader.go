package configs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"
)

// MaxFileSize is the largest config file that is read.
const MaxFileSize = 64 << 20

// Loader reads config files and collects the problems found in them.
// It and its Nodes belong to one goroutine.
type Loader struct {
	secrets  *Secrets
	problems Problems
	seen     map[Problem]bool
	errors   int // not counting unknown keys, which leave the other values usable
	budget   budget

	secretFiles map[string]string // by path

	describing bool // its nodes are the placeholders of Describe
}

type file struct {
	name   string // as the user would type it
	dir    string // absolute
	loader *Loader
	shape  *shape // set for a placeholder, which has its own file value
}

// NewLoader returns a Loader that adds every secret it fills in to secrets.
func NewLoader(secrets *Secrets) *Loader {
	return &Loader{secrets: secrets, seen: map[Problem]bool{}, secretFiles: map[string]string{}}
}

// File reads one YAML file. The Node does not exist if it could not be read.
func (l *Loader) File(path string) Node {
	data, err := readLimited(path, MaxFileSize)
	if err != nil {
		n := l.Parse(path, nil)
		n.line = 0
		n.Errorf("cannot read the config: %v", err)
		return n
	}
	return l.Parse(path, data)
}

// Parse is like File, for text that is already in memory.
func (l *Loader) Parse(name string, data []byte) Node {
	dir, err := filepath.Abs(filepath.Dir(name))
	root := Node{file: &file{name: name, dir: dir, loader: l}, line: 1}
	if err != nil {
		root.Errorf("%v", err)
		return root
	}
	if !root.admit(data) {
		return root
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	b := builder{at: root, anchors: map[*yaml.Node]anchor{}}
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			root.y = nil
			root.syntaxError(err, data)
			return root
		case len(doc.Content) == 0:
		case !root.Exists():
			root = root.child(new(b.build(doc.Content[0])), "")
		default:
			if second := root.child(new(b.build(doc.Content[0])), ""); second.Exists() {
				second.Errorf("a second YAML document starts here; remove the --- above it, or move it to a file of its own and `include` that")
			}
		}
	}
}

// readLimited leaves the path out of its error.
func readLimited(path string, limit int64) (data []byte, err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
	}()
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err = io.ReadAll(io.LimitReader(f, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = errors.New("it is larger than " + Size(limit).String())
	}
	return data, err
}
