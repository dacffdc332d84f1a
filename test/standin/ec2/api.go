package ec2

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxFilterValues = 200

// response has the elements of all six answers.
type response struct {
	XMLName          xml.Name
	Reservations     []reservation  `xml:"reservationSet>item"`
	Types            []instanceType `xml:"instanceTypeSet>item"`
	Subnets          []subnet       `xml:"subnetSet>item"`
	Interfaces       []eni          `xml:"networkInterfaceSet>item"`
	AssignedIPs      []address      `xml:"assignedPrivateIpAddressesSet>item"`
	AssignedPrefixes []prefix       `xml:"assignedIpv4PrefixSet>item"`
	NextToken        string         `xml:"nextToken,omitempty"`
}

type reservation struct {
	ID         string `xml:"instancesSet>item>instanceId"`
	Type       string `xml:"instancesSet>item>instanceType"`
	Interfaces []eni  `xml:"instancesSet>item>networkInterfaceSet>item"`
}

type subnet struct {
	ID   string `xml:"subnetId"`
	CIDR string `xml:"cidrBlock"`
}

type eni struct {
	ID          string     `xml:"networkInterfaceId"`
	SubnetID    string     `xml:"subnetId"`
	DeviceIndex int        `xml:"attachment>deviceIndex"`
	Primary     netip.Addr `xml:"privateIpAddress"`
	Addresses   []address  `xml:"privateIpAddressesSet>item"`
	Prefixes    []prefix   `xml:"ipv4PrefixSet>item"`
}

type address struct {
	Address netip.Addr `xml:"privateIpAddress"`
	Primary bool       `xml:"primary"`
}

type prefix struct {
	Prefix netip.Prefix `xml:"ipv4Prefix"`
}

func split(blocks []netip.Prefix) (addresses []address, prefixes []prefix) {
	for _, block := range blocks {
		if block.IsSingleIP() {
			addresses = append(addresses, address{Address: block.Addr()})
		} else {
			prefixes = append(prefixes, prefix{block})
		}
	}
	return addresses, prefixes
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	action := r.Form.Get("Action")
	answer := response{XMLName: xml.Name{Space: "http://ec2.amazonaws.com/doc/2016-11-15/", Local: action + "Response"}}
	var code string
	message := "The stand-in refuses."
	c.locked(func() {
		c.calls[action]++
		fault := c.faults[action]
		if fault.Code == "" || fault.AfterEffect {
			code = c.perform(action, r.Form, &answer)
		}
		if fault.Code != "" {
			code, message = fault.Code, cmp.Or(fault.Message, message)
		}
		if fault.Times--; fault.Times == 0 {
			fault = Fault{}
		}
		c.faults[action] = fault
	})
	w.Header().Set("Content-Type", "text/xml")
	switch code {
	case "":
		_ = xml.NewEncoder(w).Encode(answer) // The client has gone.
		return
	case "RequestLimitExceeded":
		w.WriteHeader(http.StatusServiceUnavailable)
	case "InternalError":
		w.WriteHeader(http.StatusInternalServerError)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
	fmt.Fprintf(w, "<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors><RequestID>1</RequestID></Response>", code, message)
}

// perform returns an error code, or nothing.
func (c *Cloud) perform(action string, form url.Values, answer *response) string {
	switch action {
	case Assign, Unassign:
		target := c.instances[strings.TrimPrefix(form.Get("NetworkInterfaceId"), "eni-")]
		if target == nil {
			return "InvalidNetworkInterfaceID.NotFound"
		} else if action == Assign {
			return c.assign(target, form, answer)
		}
		return c.unassign(target, form)
	case "DescribeInstances":
		return c.page(form, answer, "instance-id", 1000, c.keys(func(id string, _ *instance) string { return id }), func(id string) {
			// A second interface comes first, since the order means nothing.
			second := eni{ID: "eni-second", DeviceIndex: 1}
			answer.Reservations = append(answer.Reservations, reservation{id, c.instances[id].typeName, []eni{second, c.eni(id)}})
		})
	case "DescribeInstanceTypes":
		return c.page(form, answer, "instance-type", 100, slices.Sorted(maps.Keys(instanceTypes)), func(name string) {
			answer.Types = append(answer.Types, instanceTypes[name])
		})
	case "DescribeSubnets":
		return c.page(form, answer, "subnet-id", 1000, c.keys(func(_ string, i *instance) string { return "subnet-" + i.subnet.String() }), func(id string) {
			answer.Subnets = append(answer.Subnets, subnet{id, strings.TrimPrefix(id, "subnet-")})
		})
	case "DescribeNetworkInterfaces":
		return c.page(form, answer, "network-interface-id", 1000, c.keys(func(id string, _ *instance) string { return "eni-" + id }), func(id string) {
			answer.Interfaces = append(answer.Interfaces, c.eni(strings.TrimPrefix(id, "eni-")))
		})
	}
	return "InvalidAction"
}

func (c *Cloud) keys(key func(id string, i *instance) string) (keys []string) {
	for id, i := range c.instances {
		keys = append(keys, key(id, i))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *Cloud) eni(id string) eni {
	i := c.instances[id]
	addresses, prefixes := split(i.blocksAt(time.Now().Add(-c.lag)))
	return eni{"eni-" + id, "subnet-" + i.subnet.String(), 0, i.primary, append(addresses, address{i.primary, true}), prefixes}
}

func list(form url.Values, name string) (values []string) {
	for i := 1; form.Has(name + "." + strconv.Itoa(i)); i++ {
		values = append(values, form.Get(name+"."+strconv.Itoa(i)))
	}
	return values
}

// page adds one page of the keys that pass the action's only filter.
func (c *Cloud) page(form url.Values, answer *response, filter string, longest int, keys []string, add func(key string)) string {
	values := list(form, "Filter.1.Value")
	size, _ := strconv.Atoi(form.Get("MaxResults"))
	if len(values) > maxFilterValues {
		return "FilterLimitExceeded"
	} else if form.Get("Filter.1.Name") != filter || size < 5 || size > longest {
		return "InvalidParameterValue"
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return !slices.Contains(values, key) || key < form.Get("NextToken") })
	if size = min(size, c.pageLimit); len(keys) > size {
		keys, answer.NextToken = keys[:size], keys[size]
	}
	for _, key := range keys {
		add(key)
	}
	return ""
}

func (c *Cloud) assign(i *instance, form url.Values, answer *response) string {
	addresses, _ := strconv.Atoi(form.Get("SecondaryPrivateIpAddressCount"))
	prefixes, _ := strconv.Atoi(form.Get("Ipv4PrefixCount"))
	bits, full := 32, "InsufficientFreeAddressesInSubnet"
	if prefixes > 0 {
		bits, full = 28, "InsufficientCidrBlocks"
	}
	held, count := i.blocksAt(time.Now()), addresses+prefixes
	blocks := c.vacant(i.subnet, bits, count)
	switch limits := instanceTypes[i.typeName]; {
	case (addresses > 0) == (prefixes > 0):
		return "InvalidParameterCombination"
	case prefixes > 0 && limits.Hypervisor == "xen":
		return "InvalidParameterValue"
	case 1+len(held)+count > limits.Addresses:
		return "PrivateIpAddressLimitExceeded"
	case len(blocks) < count:
		return full
	}
	c.mark(blocks, true)
	i.history = append(i.history, snapshot{time.Now(), append(held, blocks...)})
	answer.AssignedIPs, answer.AssignedPrefixes = split(blocks)
	return ""
}

func (c *Cloud) unassign(i *instance, form url.Values) string {
	named := list(form, "Ipv4Prefix")
	for _, address := range list(form, "PrivateIpAddress") {
		named = append(named, address+"/32")
	}
	var kept, gone []netip.Prefix
	for _, block := range i.blocksAt(time.Now()) {
		if slices.Contains(named, block.String()) {
			gone = append(gone, block)
		} else {
			kept = append(kept, block)
		}
	}
	if len(named) == 0 || len(gone) != len(named) {
		return "InvalidParameterValue"
	}
	c.mark(gone, false)
	i.history = append(i.history, snapshot{time.Now(), kept})
	return ""
}
