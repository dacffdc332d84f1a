package ec2api

import (
	"context"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const (
	// BatchSize is the most values that EC2 takes in a call's filters.
	BatchSize = 200

	pageSize     = int32(1000)
	typePageSize = int32(100)
)

// Instance is what stays the same about an instance while it runs.
type Instance struct {
	Type string
	// Slots is how many blocks the primary interface takes, and 0 if EC2 does not know the type.
	Slots         int
	TakesPrefixes bool
	InterfaceID   string
	SubnetBits    int

	subnetID string
	primary  netip.Addr
}

// describe pages through the objects that have one of the values. It filters, since asking
// by ID fails the whole call if one object is gone or not visible yet.
func (c *Client) describe(ctx context.Context, action, field string, values []string,
	page func(ctx context.Context, filters []types.Filter, token *string) (next *string, err error),
) error {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(values))), BatchSize) {
		var token *string
		for more := true; more; more = aws.ToString(token) != "" {
			err := call(ctx, c.describes, action, func(ctx context.Context) (err error) {
				token, err = page(ctx, []types.Filter{{Name: &field, Values: batch}}, token)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Instances describes instances by ID. One that EC2 does not show, with its interface and subnet, is left out.
func (c *Client) Instances(ctx context.Context, ids []string) (map[string]*Instance, error) {
	instances := map[string]*Instance{}
	var typeNames, subnetIDs []string
	err := c.describe(ctx, "DescribeInstances", "instance-id", ids, func(ctx context.Context, filters []types.Filter, token *string) (*string, error) {
		output, err := c.sdk.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: filters, NextToken: token, MaxResults: new(pageSize)})
		if err != nil {
			return nil, err
		}
		for _, reservation := range output.Reservations {
			for _, described := range reservation.Instances {
				if instance := instanceOf(&described); instance != nil {
					instances[aws.ToString(described.InstanceId)] = instance
					typeNames, subnetIDs = append(typeNames, instance.Type), append(subnetIDs, instance.subnetID)
				}
			}
		}
		return output.NextToken, nil
	})
	if err != nil {
		return nil, err
	}
	limits, err := c.limits(ctx, typeNames)
	if err != nil {
		return nil, err
	}
	masks, err := c.masks(ctx, subnetIDs)
	if err != nil {
		return nil, err
	}
	for id, instance := range instances {
		instance.Slots, instance.TakesPrefixes = limits[instance.Type].slots, limits[instance.Type].takesPrefixes
		if instance.SubnetBits = masks[instance.subnetID]; instance.SubnetBits == 0 {
			delete(instances, id)
		}
	}
	return instances, nil
}

func instanceOf(described *types.Instance) *Instance {
	for _, eni := range described.NetworkInterfaces {
		// Each network card counts its devices from 0.
		if at := eni.Attachment; at != nil && aws.ToInt32(at.DeviceIndex) == 0 && aws.ToInt32(at.NetworkCardIndex) == 0 {
			primary, _ := netip.ParseAddr(aws.ToString(eni.PrivateIpAddress))
			return &Instance{
				Type: string(described.InstanceType), InterfaceID: aws.ToString(eni.NetworkInterfaceId),
				subnetID: aws.ToString(eni.SubnetId), primary: primary,
			}
		}
	}
	return nil
}

type limit struct {
	slots         int
	takesPrefixes bool
}

func (c *Client) limits(ctx context.Context, typeNames []string) (map[string]limit, error) {
	limits := map[string]limit{}
	return limits, c.describe(ctx, "DescribeInstanceTypes", "instance-type", typeNames, func(ctx context.Context, filters []types.Filter, token *string) (*string, error) {
		output, err := c.sdk.DescribeInstanceTypes(ctx, &ec2.DescribeInstanceTypesInput{Filters: filters, NextToken: token, MaxResults: new(typePageSize)})
		if err != nil {
			return nil, err
		}
		for _, info := range output.InstanceTypes {
			if info.NetworkInfo != nil {
				limits[string(info.InstanceType)] = limit{
					slots:         max(int(aws.ToInt32(info.NetworkInfo.Ipv4AddressesPerInterface))-1, 0),
					takesPrefixes: info.Hypervisor == types.InstanceTypeHypervisorNitro || aws.ToBool(info.BareMetal),
				}
			}
		}
		return output.NextToken, nil
	})
}

func (c *Client) masks(ctx context.Context, subnetIDs []string) (map[string]int, error) {
	masks := map[string]int{}
	return masks, c.describe(ctx, "DescribeSubnets", "subnet-id", subnetIDs, func(ctx context.Context, filters []types.Filter, token *string) (*string, error) {
		output, err := c.sdk.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: filters, NextToken: token, MaxResults: new(pageSize)})
		if err != nil {
			return nil, err
		}
		for _, subnet := range output.Subnets {
			if cidr, err := netip.ParsePrefix(aws.ToString(subnet.CidrBlock)); err == nil {
				masks[aws.ToString(subnet.SubnetId)] = cidr.Bits()
			}
		}
		return output.NextToken, nil
	})
}

// Blocks returns the secondary addresses and prefixes of each interface that EC2 shows.
func (c *Client) Blocks(ctx context.Context, interfaceIDs []string) (map[string][]netip.Prefix, error) {
	byInterface := map[string][]netip.Prefix{}
	return byInterface, c.describe(ctx, "DescribeNetworkInterfaces", "network-interface-id", interfaceIDs, func(ctx context.Context, filters []types.Filter, token *string) (*string, error) {
		output, err := c.sdk.DescribeNetworkInterfaces(ctx, &ec2.DescribeNetworkInterfacesInput{Filters: filters, NextToken: token, MaxResults: new(pageSize)})
		if err != nil {
			return nil, err
		}
		for _, eni := range output.NetworkInterfaces {
			blocks := appendPrefixes(nil, eni.Ipv4Prefixes)
			for _, address := range eni.PrivateIpAddresses {
				if !aws.ToBool(address.Primary) {
					blocks = appendAddress(blocks, address.PrivateIpAddress)
				}
			}
			byInterface[aws.ToString(eni.NetworkInterfaceId)] = blocks
		}
		return output.NextToken, nil
	})
}
