package ec2api_test

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfitter/podfitter/internal/ec2api"
	"github.com/podfitter/podfitter/test/standin/ec2"
)

var subnet = netip.MustParsePrefix("10.0.0.0/19")

func connect(t *testing.T, cloud *ec2.Cloud, env ...string) (*ec2api.Client, error) {
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	for _, pair := range append(ec2.Environment(server.URL), env...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return ec2api.New(t.Context(), 100)
}

func TestDescriptionsAreBatchedAndPaged(t *testing.T) {
	cloud := ec2.New()
	cloud.SetPageLimit(150)
	ids := []string{"i-gone"}
	for i := range 250 {
		ids = append(ids, fmt.Sprint("i-", i))
		cloud.Launch(ids[i+1], []string{"m5.large", "t3.small", "m4.large", "m5.metal", "z9.new"}[i%5], subnet)
	}
	client, err := connect(t, cloud)
	require.NoError(t, err)
	instances, err := client.Instances(t.Context(), ids)
	require.NoError(t, err)
	require.Len(t, instances, 250)
	for id, want := range map[string]string{"i-0": "9 true", "i-1": "3 true", "i-2": "9 false", "i-3": "49 true", "i-4": "0 false"} {
		assert.Equal(t, want, fmt.Sprint(instances[id].Slots, instances[id].TakesPrefixes), instances[id].Type)
		assert.Equal(t, "eni-"+id, instances[id].InterfaceID)
		assert.Equal(t, 19, instances[id].SubnetBits)
	}
	assert.Equal(t, map[string]int{"DescribeInstances": 3, "DescribeInstanceTypes": 1, "DescribeSubnets": 1}, cloud.Calls())
}

func TestBlocksAreAssignedOnceAndReturned(t *testing.T) {
	cloud := ec2.New()
	cloud.Launch("i-1", "m5.large", subnet)
	client, err := connect(t, cloud)
	require.NoError(t, err)
	instances, err := client.Instances(t.Context(), []string{"i-1"})
	require.NoError(t, err)

	prefixes, err := client.Assign(t.Context(), instances["i-1"], 1, true)
	require.NoError(t, err)
	assert.Equal(t, []netip.Prefix{netip.MustParsePrefix("10.0.0.16/28")}, prefixes)
	cloud.SetFault(ec2.Assign, ec2.Fault{Code: "InternalError", AfterEffect: true, Times: 1})
	_, err = client.Assign(t.Context(), instances["i-1"], 2, false)
	require.ErrorContains(t, err, "AssignPrivateIpAddresses failed with InternalError")
	require.Len(t, cloud.Blocks("i-1"), 3, "the SDK repeated the call")

	blocks, err := client.Blocks(t.Context(), []string{"eni-i-1", "eni-gone"})
	require.NoError(t, err)
	assert.Equal(t, []string{"eni-i-1"}, slices.Collect(maps.Keys(blocks)))
	require.NoError(t, client.Unassign(t.Context(), instances["i-1"], blocks["eni-i-1"]))
	assert.Empty(t, cloud.Blocks("i-1"))
}

func TestEveryWayOfSayingThatTheSubnetIsFull(t *testing.T) {
	cloud := ec2.New()
	client, err := connect(t, cloud)
	require.NoError(t, err)
	for fault, want := range map[ec2.Fault]bool{
		{Code: "InsufficientCidrBlocks"}:            true,
		{Code: "InsufficientFreeAddressesInSubnet"}: true,
		{Code: "InvalidParameterValue", Message: "There aren't sufficient free Ipv4 addresses or prefixes"}: true,
		{Code: "InvalidParameterValue"}:         false,
		{Code: "PrivateIpAddressLimitExceeded"}: false,
	} {
		cloud.SetFault(ec2.Assign, fault)
		_, err := client.Assign(t.Context(), &ec2api.Instance{InterfaceID: "eni-1"}, 1, true)
		var failure *ec2api.Error
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, want, failure.Exhausted(), fault)
	}
}

func TestErrorsQuoteNoCredentials(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(config, []byte("[default]\ncredential_process = echo hunter2\n"), 0o600))
	client, err := connect(t, ec2.New(), "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_CONFIG_FILE="+config)
	require.NoError(t, err)
	_, err = client.Blocks(t.Context(), []string{"eni-1"})
	require.ErrorContains(t, err, "NoCredentials")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestARegionIsRequired(t *testing.T) {
	_, err := connect(t, ec2.New(), "AWS_REGION=", "AWS_DEFAULT_REGION=")
	assert.ErrorContains(t, err, "set AWS_REGION")
}
