//go:build soak

package soak

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var noLeak = required("No secret in a log, event, status or annotation")

// marker starts every value that the soak puts in a Secret.
var marker = "planted" + rand.Text()[:12]

func plant() string { return marker + rand.Text() }

// secrets holds the values to search for, and all that was published during the run.
type secrets struct {
	values sync.Map // value to what it is
	texts  sync.Map // text to where it was seen
	// sources are asked at the end for values that others made.
	sources []func()
}

func (s *secrets) add(what, value string) { s.values.Store(value, what) }

func (r *run) recordCommonKinds() error {
	r.secrets.add("a planted value", marker)
	return errors.Join(
		r.record(&corev1.Event{}, &corev1.Pod{}, &corev1.Secret{}, &corev1.Service{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}),
		watch(r, &corev1.Secret{}, func(secret *corev1.Secret, _ bool) {
			for key, value := range secret.Data {
				if lines := strings.Split(string(value), "\n"); strings.HasSuffix(key, ".key") && len(lines) > 3 {
					r.secrets.add("a private key", lines[1])
				}
			}
		}),
	)
}

// record keeps every version of the public parts of these kinds.
func (r *run) record(kinds ...client.Object) (errs error) {
	for _, kind := range kinds {
		errs = errors.Join(errs, watch(r, kind, func(object client.Object, _ bool) {
			fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // it came from the API
			for _, path := range [][]string{{"status"}, {"message"}, {"metadata", "annotations"}, {"metadata", "labels"}, {"spec", "template", "metadata"}} {
				if part, found, _ := unstructured.NestedFieldNoCopy(fields, path...); found {
					text, _ := json.Marshal(part)
					r.secrets.texts.Store(string(text), fmt.Sprintf("%s of %T %s", strings.Join(path, "."), object, client.ObjectKeyFromObject(object)))
				}
			}
		}))
	}
	return errs
}

// spellings are the value, and what base64 makes of it at each of the three offsets in a longer text.
func spellings(value string) []string {
	all := []string{value}
	for offset := range 3 {
		whole := value[offset:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return all
}

func (r *run) checkSecrets() {
	for _, source := range r.secrets.sources {
		source()
	}
	for i, replica := range r.replicas {
		r.secrets.texts.Store(replica.Logs(), fmt.Sprint("the log of replica ", i))
	}
	wanted := map[string]any{}
	for value, what := range r.secrets.values.Range {
		for _, spelling := range spellings(value.(string)) {
			wanted[spelling] = what
		}
	}
	size := 0
	for text, where := range r.secrets.texts.Range {
		var err error
		for spelling, what := range wanted {
			if strings.Contains(text.(string), spelling) {
				err = fmt.Errorf("%s is in %s, as %s", what, where, spelling)
			}
		}
		r.ledger.judge(noLeak, err)
		size += len(text.(string))
	}
	r.ledger.note("Searched %d KiB for %d spellings of secrets", size>>10, len(wanted))
}
