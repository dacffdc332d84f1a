package cni

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/test/controlplane"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

// moto is someone else's reading of EC2's API, and has no prefixes.
func TestSecondaryAddressesAgainstMoto(t *testing.T) {
	server := os.Getenv("MOTO_SERVER")
	if server == "" {
		t.Skip("MOTO_SERVER does not name moto_server")
	}
	s := inTurn(t)
	ctx := t.Context()
	address, err := s.ReserveAddress(ctx)
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	s.endpoint = "http://" + address
	moto := exec.CommandContext(ctx, server, "--host", host, "--port", port)
	// Python's SDK takes an empty profile for a missing one.
	moto.Env = slices.DeleteFunc(ec2.Environment(s.endpoint), func(pair string) bool { return pair == "AWS_PROFILE=" })
	moto.Stderr = t.Output()
	require.NoError(t, moto.Start())
	t.Cleanup(func() { _ = moto.Wait() }) // The test's context kills it.

	api := sdk.New(sdk.Options{Region: "us-west-2", BaseEndpoint: &s.endpoint, Credentials: credentials.NewStaticCredentialsProvider("stand-in", "stand-in", "")})
	var vpc *sdk.CreateVpcOutput
	s.Eventually(func(c *assert.CollectT) {
		vpc, err = api.CreateVpc(ctx, &sdk.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})
		assert.NoError(c, err)
	})
	created, err := api.CreateSubnet(ctx, &sdk.CreateSubnetInput{VpcId: vpc.Vpc.VpcId, CidrBlock: new(subnet.String())})
	require.NoError(t, err)
	launched, err := api.RunInstances(ctx, &sdk.RunInstancesInput{
		ImageId: new("ami-12345678"), InstanceType: types.InstanceTypeM5Large, SubnetId: created.Subnet.SubnetId, MinCount: new(int32(1)), MaxCount: new(int32(1)),
	})
	require.NoError(t, err)
	instance := launched.Instances[0]
	secondaries := func() (addresses []netip.Addr) {
		described, err := api.DescribeNetworkInterfaces(ctx, &sdk.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{*instance.NetworkInterfaces[0].NetworkInterfaceId}})
		require.NoError(t, err)
		for _, held := range described.NetworkInterfaces[0].PrivateIpAddresses {
			if *held.PrivateIpAddress != *instance.PrivateIpAddress {
				addresses = append(addresses, netip.MustParseAddr(*held.PrivateIpAddress))
			}
		}
		return addresses
	}

	s.configure(ipam)
	s.Create(windowsNode(*instance.InstanceId))
	manager := s.start()
	s.waitCapacity(*instance.InstanceId, "9")
	given := s.waitAddress(s.addPod("web", *instance.InstanceId))
	assert.Equal(t, subnet, given.Masked())
	s.waitWarm(manager, 3)
	assert.Len(t, secondaries(), 4)

	s.configure()
	s.waitMetric(manager, "podfitter_ec2_requests_total", controlplane.Labels{"action": ec2.Unassign, "code": "OK"}, 1)
	assert.Equal(t, []netip.Addr{given.Addr()}, secondaries())
}
