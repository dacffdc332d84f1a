// Command worker is cyclonus's batch worker, made to send all of a pod's probes at once.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"strings"

	"github.com/mattfenwick/cyclonus/pkg/worker"
)

func main() {
	jobs := flag.String("jobs", "", "the batch, as JSON")
	flag.Parse()
	var batch worker.Batch
	if err := json.Unmarshal([]byte(*jobs), &batch); err != nil {
		log.Fatal(err)
	}
	for _, request := range batch.Requests {
		// An absolute name skips the search path, and so three in four DNS queries.
		if strings.HasSuffix(request.Host, ".cluster.local") {
			request.Host += "."
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(worker.IssueBatch(&batch, len(batch.Requests))); err != nil {
		log.Fatal(err)
	}
}
