package ec2api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
)

const (
	noPrefixes  = "InsufficientCidrBlocks"
	noAddresses = "InsufficientFreeAddressesInSubnet"
)

// EC2's own messages are never passed on: those about signatures quote the session token.
var advice = map[string]string{
	noPrefixes:                      "the subnet has no free /28; reserve some for prefixes, or turn prefix delegation off",
	noAddresses:                     "the subnet has too few free addresses; lower the targets, or use a larger subnet",
	"PrivateIpAddressLimitExceeded": "the network interface has no free slot",
	"RequestLimitExceeded":          "EC2 is throttling this account",
	"UnauthorizedOperation":         "podfitter's IAM policy does not allow this action",
	"AuthFailure":                   "EC2 does not accept podfitter's credentials",
}

// Error is a failed call, in words that are safe for logs and events.
type Error struct {
	Action string
	// Code is EC2's error code, or else NoCredentials or EC2Unreachable.
	Code   string
	detail string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s failed with %s: %s", e.Action, e.Code, e.detail)
}

// Exhausted reports whether the subnet has no room.
func (e *Error) Exhausted() bool { return e.Code == noPrefixes || e.Code == noAddresses }

func explain(action string, err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return &Error{action, failure.Code, failure.detail}
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code := refusal.ErrorCode()
		// A subnet that is full, and not just fragmented, may get this general code instead of its own.
		if code == "InvalidParameterValue" && strings.Contains(strings.ToLower(refusal.ErrorMessage()), "sufficient free ipv4") {
			code = noAddresses
		}
		detail, known := advice[code]
		if !known {
			detail = "CloudTrail has EC2's message"
		}
		return &Error{action, code, detail}
	}
	return &Error{action, "EC2Unreachable", cause(err, "no answer could be read")}
}

// cause picks out the parts of an error that cannot hold a credential.
func cause(err error, otherwise string) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return transport.Err.Error()
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return file.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "timed out"
	}
	return otherwise
}

// discreet hides why credentials could not be had: a credential process's error quotes its output.
type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := d.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return credentials, &Error{Code: "NoCredentials", detail: "the AWS SDK got no credentials: " + cause(err, "give podfitter an IAM role")}
	}
	return credentials, nil
}
