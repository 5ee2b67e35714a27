package httpapi

import (
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func description(t *testing.T) *openapi3.T {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	var served, described []string
	for _, route := range (&API{Metrics: http.NotFoundHandler()}).Router().Routes() {
		served = append(served, route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
	}
	for path, item := range description(t).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(served)
	if slices.Sort(described); !slices.Equal(served, described) {
		t.Errorf("served %q\ndescribed %q", served, described)
	}
}

func TestTheDescriptionHasExactlyTheFields(t *testing.T) {
	schemas := description(t).Components.Schemas
	for name, body := range map[string]any{"Failure": Failure{}, "Command": Command{}, "Answer": Answer{}, "Runs": Runs{}, "Tables": Tables{}, "Raised": Raised{}, "DoctorRequest": DoctorRequest{}, "Findings": Findings{}} {
		compare(t, name, reflect.TypeOf(body), schemas[name].Value)
	}
}

func compare(t *testing.T, path string, typ reflect.Type, schema *openapi3.Schema) {
	t.Helper()
	if (typ.Kind() == reflect.Pointer) != schema.Nullable {
		t.Errorf("%s: nullable is %t", path, schema.Nullable)
	}
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	want := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Float64: "number", reflect.Slice: "array", reflect.Struct: "object",
	}[typ.Kind()]
	if !schema.Type.Is(want) {
		t.Fatalf("%s is described as %v, and is a %s", path, schema.Type, typ)
	}
	if typ.Kind() == reflect.Slice {
		compare(t, path+"[]", typ.Elem(), schema.Items.Value)
	}
	if typ.Kind() != reflect.Struct {
		return
	}
	left := maps.Clone(schema.Properties)
	for field := range typ.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		if left[name] == nil || slices.Contains(schema.Required, name) != (option == "") {
			t.Fatalf("%s.%s is not described, or wrongly as required or optional", path, name)
		}
		compare(t, path+"."+name, field.Type, left[name].Value)
		delete(left, name)
	}
	for name := range left {
		t.Errorf("%s.%s is described, and never sent", path, name)
	}
}
