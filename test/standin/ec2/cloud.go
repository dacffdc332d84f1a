// Package ec2 stands in for six calls of EC2's Query API, written from its API reference.
// It has prefixes, limits, paging, throttling and lag, and checks no signature.
package ec2

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// The actions that change something.
const (
	Assign   = "AssignPrivateIpAddresses"
	Unassign = "UnassignPrivateIpAddresses"
)

// Environment keeps an AWS SDK away from everything but the endpoint.
func Environment(endpoint string) []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=stand-in", "AWS_SECRET_ACCESS_KEY=stand-in", "AWS_REGION=us-west-2",
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_EC2=" + endpoint,
		"AWS_PROFILE=", "AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

type instanceType struct {
	Name       string `xml:"instanceType"`
	Addresses  int    `xml:"networkInfo>ipv4AddressesPerInterface"`
	Hypervisor string `xml:"hypervisor,omitempty"`
	BareMetal  bool   `xml:"bareMetal"`
}

var instanceTypes = map[string]instanceType{
	"m5.large": {"m5.large", 10, "nitro", false},
	"t3.small": {"t3.small", 4, "nitro", false},
	"m4.large": {"m4.large", 10, "xen", false},
	"m5.metal": {"m5.metal", 50, "", true},
}

// instance has one interface, whose ID is "eni-" and the instance's. A subnet's is "subnet-" and its CIDR.
type instance struct {
	typeName string
	subnet   netip.Prefix
	primary  netip.Addr
	// history holds the blocks after each change, oldest first.
	history []snapshot
}

type snapshot struct {
	at     time.Time
	blocks []netip.Prefix
}

func (i *instance) blocksAt(at time.Time) []netip.Prefix {
	for _, s := range slices.Backward(i.history) {
		if !s.at.After(at) {
			return slices.Clone(s.blocks)
		}
	}
	return nil
}

// Fault spoils the calls of one action.
type Fault struct {
	// Code is the error to answer with, such as RequestLimitExceeded.
	Code    string
	Message string
	// AfterEffect carries the call out all the same, as when an answer is lost.
	AfterEffect bool
	// Times limits the fault to this many calls. Zero is no limit.
	Times int
}

// Cloud is an http.Handler.
type Cloud struct {
	mu        sync.Mutex
	instances map[string]*instance
	taken     map[netip.Addr]bool
	faults    map[string]Fault
	calls     map[string]int
	lag       time.Duration
	pageLimit int
}

// New returns a region without instances.
func New() *Cloud {
	return &Cloud{instances: map[string]*instance{}, taken: map[netip.Addr]bool{}, faults: map[string]Fault{}, calls: map[string]int{}, pageLimit: 1000}
}

func (c *Cloud) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// Launch adds an instance, or changes the type of one. Subnets must not overlap.
func (c *Cloud) Launch(id, typeName string, subnet netip.Prefix) {
	c.locked(func() {
		if c.instances[id] == nil {
			primary := c.vacant(subnet, 32, 1)
			c.mark(primary, true)
			c.instances[id] = &instance{subnet: subnet, primary: primary[0].Addr()}
		}
		c.instances[id].typeName = typeName
	})
}

// Blocks returns what an instance's interface really holds, secondary addresses as /32s.
func (c *Cloud) Blocks(id string) (blocks []netip.Prefix) {
	c.locked(func() { blocks = c.instances[id].blocksAt(time.Now()) })
	return blocks
}

// Calls counts the requests so far, by action.
func (c *Cloud) Calls() (calls map[string]int) {
	c.locked(func() { calls = maps.Clone(c.calls) })
	return calls
}

// SetFault replaces an action's fault. The zero Fault ends it.
func (c *Cloud) SetFault(action string, fault Fault) { c.locked(func() { c.faults[action] = fault }) }

// SetLag makes descriptions show interfaces as they were this long ago.
func (c *Cloud) SetLag(lag time.Duration) { c.locked(func() { c.lag = lag }) }

// SetPageLimit makes pages shorter than asked for, as EC2 may.
func (c *Cloud) SetPageLimit(items int) { c.locked(func() { c.pageLimit = items }) }

// vacant finds up to count free, aligned blocks. A subnet's first four addresses and its last are reserved.
func (c *Cloud) vacant(subnet netip.Prefix, bits, count int) (blocks []netip.Prefix) {
	free := 0
	for address := subnet.Addr().Next().Next().Next().Next(); subnet.Contains(address.Next()) && len(blocks) < count; address = address.Next() {
		block := netip.PrefixFrom(address, bits).Masked()
		if block.Addr() == address {
			free = 0
		}
		if !c.taken[address] {
			if free++; free == 1<<(32-bits) {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

func (c *Cloud) mark(blocks []netip.Prefix, taken bool) {
	for _, block := range blocks {
		for address := block.Addr(); block.Contains(address); address = address.Next() {
			c.taken[address] = taken
		}
	}
}
