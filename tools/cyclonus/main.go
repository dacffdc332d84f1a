// Command cyclonus runs the default cases of `cyclonus generate` over TCP and UDP, against $KUBECONFIG.
//
// The cases, the probes and the judging are cyclonus's. Its own command has no switch for its batch
// runner, and so would exec into a pod for each of some 40,000 probes.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/mattfenwick/cyclonus/pkg/cli"
	"github.com/mattfenwick/cyclonus/pkg/connectivity"
	"github.com/mattfenwick/cyclonus/pkg/connectivity/probe"
	"github.com/mattfenwick/cyclonus/pkg/generator"
	"github.com/mattfenwick/cyclonus/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const podCreationSeconds = 300

func main() {
	results := flag.String("junit-results-file", "", "where to write the results")
	wait := flag.Int("perturbation-wait-seconds", 1, "time between a change and its probes")
	limit := flag.Int("cases", 0, "run only this many cases (default all)")
	flag.Parse()
	if err := run(*results, *wait, *limit); err != nil {
		log.Fatal(err)
	}
}

func run(results string, waitSeconds, limit int) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	cluster := &kube.Kubernetes{RestConfig: config}
	if cluster.ClientSet, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}

	namespaces := []string{"x", "y", "z"}
	resources, err := probe.NewDefaultResources(cluster, namespaces, []string{"a", "b", "c"}, []int{80, 81},
		[]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP}, nil, podCreationSeconds, true, "")
	if err != nil {
		return err
	}
	inBlocks, err := resources.GetPod("z", "c")
	if err != nil {
		return err
	}
	cases := generator.NewTestCaseGenerator(true, inBlocks.IP, namespaces, nil, cli.DefaultExcludeTags).GenerateTestCases()
	if limit > 0 {
		cases = cases[:min(limit, len(cases))]
	}

	interpreter := connectivity.NewInterpreter(cluster, resources, &connectivity.InterpreterConfig{
		ResetClusterBeforeTestCase:       true,
		VerifyClusterStateBeforeTestCase: true,
		KubeProbeRetries:                 1,
		PerturbationWaitSeconds:          waitSeconds,
		BatchJobs:                        true,
	})
	printer := &connectivity.Printer{JunitResultsFile: results}
	for i, testCase := range cases {
		result := interpreter.ExecuteTestCase(testCase)
		if result.Err != nil {
			return result.Err
		}
		printer.PrintTestCaseResult(result)
		log.Printf("case %d of %d: passed=%t: %s", i+1, len(cases), result.Passed(false), testCase.Description)
	}
	printer.PrintSummary()
	return nil
}
