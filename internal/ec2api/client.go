// Package ec2api makes the six EC2 calls that address pools need.
package ec2api

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	callTimeout = 20 * time.Second
	// Half of what an account usually gets, since others describe too.
	describesPerSecond, describeBurst = 10, 50
)

var requests = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "podfitter_ec2_requests_total",
	Help: "Calls to EC2, by action and by error code or OK.",
}, []string{"action", "code"})

// Client returns errors of type *Error.
type Client struct {
	sdk               operations
	describes, writes *rate.Limiter
}

type operation[Input, Output any] func(context.Context, *Input, ...func(*ec2.Options)) (*Output, error)

// operations hides the SDK's client from reflection. Were it a field, or given to the SDK's
// paginators, the linker would keep all of EC2's operations: over 20 MB.
type operations struct {
	DescribeInstances         operation[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	DescribeInstanceTypes     operation[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput]
	DescribeSubnets           operation[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	DescribeNetworkInterfaces operation[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput]
	Assign                    operation[ec2.AssignPrivateIpAddressesInput, ec2.AssignPrivateIpAddressesOutput]
	Unassign                  operation[ec2.UnassignPrivateIpAddressesInput, ec2.UnassignPrivateIpAddressesOutput]
}

// New reads the SDK's standard configuration, and makes no call.
func New(ctx context.Context, writesPerSecond int) (*Client, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	if settings.Region == "" {
		return nil, errors.New("no AWS region is configured: set AWS_REGION, in the chart through the value env")
	}
	settings.Credentials = discreet{settings.Credentials}
	sdk := ec2.NewFromConfig(settings)
	return &Client{
		sdk: operations{
			sdk.DescribeInstances, sdk.DescribeInstanceTypes, sdk.DescribeSubnets, sdk.DescribeNetworkInterfaces,
			sdk.AssignPrivateIpAddresses, sdk.UnassignPrivateIpAddresses,
		},
		describes: rate.NewLimiter(describesPerSecond, describeBurst),
		writes:    rate.NewLimiter(rate.Limit(writesPerSecond), writesPerSecond),
	}, nil
}

func call(ctx context.Context, limiter *rate.Limiter, action string, send func(context.Context) error) error {
	err := limiter.Wait(ctx)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err = send(ctx)
	}
	if err != nil {
		failure := explain(action, err)
		requests.WithLabelValues(action, failure.Code).Inc()
		return failure
	}
	requests.WithLabelValues(action, "OK").Inc()
	return nil
}

// once turns the SDK's retries off. These calls have no idempotency token, so a second one would assign twice.
func once(options *ec2.Options) { options.Retryer = aws.NopRetryer{} }

// Assign adds secondary addresses, or else /28 prefixes, to the instance's primary interface.
// The answer may also list blocks that were there before.
func (c *Client) Assign(ctx context.Context, instance *Instance, count int, prefixes bool) (blocks []netip.Prefix, err error) {
	input := &ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: &instance.InterfaceID}
	if prefixes {
		input.Ipv4PrefixCount = new(int32(count))
	} else {
		input.SecondaryPrivateIpAddressCount = new(int32(count))
	}
	err = call(ctx, c.writes, "AssignPrivateIpAddresses", func(ctx context.Context) error {
		output, err := c.sdk.Assign(ctx, input, once)
		if err != nil {
			return err
		}
		for _, address := range output.AssignedPrivateIpAddresses {
			blocks = appendAddress(blocks, address.PrivateIpAddress)
		}
		blocks = appendPrefixes(blocks, output.AssignedIpv4Prefixes)
		return nil
	})
	return slices.DeleteFunc(blocks, func(block netip.Prefix) bool { return block.Contains(instance.primary) }), err
}

// Unassign takes blocks off the instance's primary interface.
func (c *Client) Unassign(ctx context.Context, instance *Instance, blocks []netip.Prefix) error {
	input := &ec2.UnassignPrivateIpAddressesInput{NetworkInterfaceId: &instance.InterfaceID}
	for _, block := range blocks {
		if block.IsSingleIP() {
			input.PrivateIpAddresses = append(input.PrivateIpAddresses, block.Addr().String())
		} else {
			input.Ipv4Prefixes = append(input.Ipv4Prefixes, block.String())
		}
	}
	return call(ctx, c.writes, "UnassignPrivateIpAddresses", func(ctx context.Context) error {
		_, err := c.sdk.Unassign(ctx, input, once)
		return err
	})
}

func appendAddress(blocks []netip.Prefix, text *string) []netip.Prefix {
	if address, err := netip.ParseAddr(aws.ToString(text)); err == nil && address.Is4() {
		return append(blocks, netip.PrefixFrom(address, 32))
	}
	return blocks
}

func appendPrefixes(blocks []netip.Prefix, prefixes []types.Ipv4PrefixSpecification) []netip.Prefix {
	for _, text := range prefixes {
		if prefix, err := netip.ParsePrefix(aws.ToString(text.Ipv4Prefix)); err == nil && prefix.Addr().Is4() && prefix.Bits() == 28 {
			blocks = append(blocks, prefix.Masked())
		}
	}
	return blocks
}
