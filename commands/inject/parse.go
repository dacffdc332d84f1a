package inject

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/podfitter/podfitter/internal/sidecar"
	"github.com/podfitter/podfitter/internal/workload"
)

// object is a document, or an item of one that is a list.
type object struct {
	metav1.TypeMeta
	// item is the place in the document's list, or -1.
	item int
	json []byte

	// typed is nil for a kind that is only passed through.
	typed   client.Object
	plan    *sidecar.Plan
	pods    *podSource
	owner   *workload.Workload
	invalid bool
	notes   []note

	patch []jsonpatch.Operation
	// proxies are the plans that select its pods.
	proxies []*sidecar.Plan
}

func (o *object) title() string {
	title := o.Kind
	if o.typed != nil {
		title = strings.TrimSpace(title + " " + cmp.Or(o.typed.GetName(), o.typed.GetGenerateName()))
	}
	if o.item >= 0 {
		title += " (items[" + strconv.Itoa(o.item) + "])"
	}
	return title
}

type header struct {
	metav1.TypeMeta
	Items []json.RawMessage `json:"items"`
}

// headerOf is empty for anything but a Kubernetes object.
func headerOf(text []byte) (h header) {
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(text, &h)
	return h
}

var (
	lineNumber = regexp.MustCompile(`\bline (\d+)`)
	// quotingErrors start the parser's messages that go on to quote the input, which may be a Secret's value.
	quotingErrors = regexp.MustCompile(`^(unknown anchor|anchor|invalid map key|unsupported map key|cannot decode)`)
)

// describe puts a parser's error in terms of the file.
func (d *document) describe(err error) string {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if problem := quotingErrors.FindString(message); problem != "" {
		return "YAML error (" + problem + "); put quotes around any value that starts with *, &, ! or {"
	}
	return lineNumber.ReplaceAllStringFunc(message, func(match string) string {
		inDocument, _ := strconv.Atoi(strings.TrimPrefix(match, "line "))
		return "line " + strconv.Itoa(d.line+inDocument-1)
	})
}

func (in *injector) parse(d *document) {
	var err error
	if d.json = d.text; !d.isJSON {
		d.json, err = yaml.YAMLToJSON(d.text)
	}
	if err != nil {
		d.fail("%s", d.describe(err))
		return
	}
	if bytes.Equal(d.json, []byte("null")) {
		d.json = nil
		return
	}

	h := headerOf(d.json)
	if itemKind, isList := strings.CutSuffix(h.Kind, "List"); isList && h.Items != nil {
		for i, item := range h.Items {
			// The API server's own lists leave the kind out of their items.
			kind := cmp.Or(headerOf(item).TypeMeta, metav1.TypeMeta{APIVersion: h.APIVersion, Kind: itemKind})
			d.objects = append(d.objects, &object{TypeMeta: kind, item: i, json: item})
		}
	} else {
		d.objects = []*object{{TypeMeta: h.TypeMeta, item: -1, json: d.json}}
	}
}

// decode reads and checks an object of a kind that matters to injection.
func (in *injector) decode(o *object) {
	for _, kind := range in.catalog.Kinds {
		if o.is(kind.GroupVersionKind, true) {
			in.decodeProxy(o, kind)
			return
		}
	}
	for _, kind := range typedKinds {
		if o.is(kind.GroupVersionKind, false) && in.unmarshal(o, kind.empty(), o.warn) {
			in.decodeWorkload(o)
		}
	}
}

// is also reports a near miss, which would otherwise pass through without its proxy.
func (o *object) is(kind schema.GroupVersionKind, aloneInGroup bool) bool {
	given := o.GroupVersionKind()
	sameGroup, sameKind := strings.EqualFold(given.Group, kind.Group), strings.EqualFold(strings.TrimSpace(o.Kind), kind.Kind)
	if given != kind && (sameGroup && aloneInGroup || sameKind && (sameGroup || given.Group == "" || given.Group == "extensions")) {
		o.fail("apiVersion %q and kind %q are not served; write %s and %s", o.APIVersion, o.Kind, kind.GroupVersion(), kind.Kind)
	}
	return given == kind
}

// unmarshal tells of unknown fields, which are errors only where the schema is podfitter's to know.
func (in *injector) unmarshal(o *object, into client.Object, tell func(format string, args ...any)) bool {
	o.typed = into
	unknown, err := strictjson.UnmarshalStrict(o.json, into)
	if err != nil {
		if mismatch := new(json.UnmarshalTypeError); errors.As(err, &mismatch) {
			err = errors.New("must be of type " + mismatch.Type.String() + ", not " + mismatch.Value)
		}
		o.fail("%s: %v", faultyField(o.json, into), err)
		return false
	}
	for _, err := range unknown {
		tell("%v", err)
	}
	into.SetNamespace(cmp.Or(into.GetNamespace(), in.Namespace))
	return true
}

func (in *injector) decodeProxy(o *object, kind *sidecar.Kind) {
	var problems []string
	o.json, problems = in.schemas[kind]().admit(o.json)
	resource := kind.New()
	if !in.unmarshal(o, resource, o.fail) {
		return
	}
	for _, problem := range problems {
		o.fail("%s", problem)
	}
	if len(problems) > 0 {
		return // The API server does not call the webhook either.
	}
	resource.SetGeneration(max(resource.GetGeneration(), 1))
	o.plan = kind.Compile(resource)
	o.failFields(append(validateMetadata(resource), o.plan.Invalid...))
	for _, warning := range o.plan.Warnings {
		o.warn("%s", warning)
	}
}
