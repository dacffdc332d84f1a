package firewall

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/google/nftables"
	"golang.org/x/sys/unix"
)

// Table is podfitter's table in the caller's network namespace. The zero value is ready, and has touched nothing.
type Table struct {
	mu     sync.Mutex
	socket *socket
	// applied is nil while the kernel's table is unknown, and the next Apply then replaces it.
	applied      *layout
	fingerprints map[string]fingerprint
	// verified is the generation at which the table was last found intact.
	verified uint32
	// owners maps each address to the UID of its pod. It is nil until it has been read from the kernel.
	owners map[netip.Addr]string
}

// use discards the socket after a failure, which may have left messages queued or unread.
func (t *Table) use(action func() error) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.socket == nil {
		if t.socket, err = dial(); err != nil {
			return err
		}
	}
	if err = t.socket.raw.SetDeadline(time.Now().Add(socketTimeout)); err == nil {
		err = action()
	}
	if err != nil {
		_ = t.socket.CloseLasting()
		t.socket = nil
	}
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("nftables needs root with the capability NET_ADMIN: %w", err)
	}
	return err
}

// Apply changes the table in one transaction. It returns the addresses that have left the pod
// that had them, also if that happened before this process started.
func (t *Table) Apply(rules *Ruleset) (vacated []netip.Addr, err error) {
	err = t.use(func() (err error) {
		if t.owners == nil {
			if t.owners, err = t.socket.readOwners(); err != nil {
				return fmt.Errorf("reading the table inet %s: %w", TableName, err)
			}
		}
		if err := t.commit(rules); err != nil {
			return fmt.Errorf("writing the table inet %s: %w", TableName, err)
		}
		owners := map[netip.Addr]string{}
		for _, pod := range rules.Pods {
			for _, address := range pod.Addresses {
				owners[address] = pod.UID
			}
		}
		for address, uid := range t.owners {
			if owners[address] != uid {
				vacated = append(vacated, address)
			}
		}
		t.owners = owners
		return nil
	})
	return vacated, err
}

func (t *Table) commit(rules *Ruleset) error {
	from := t.applied
	// An error does not tell whether the batch was committed.
	t.applied = nil
	if from == nil {
		from, t.fingerprints = newLayout(), map[string]fingerprint{}
		queueRemoval(t.socket.Conn)
		t.socket.AddTable(table)
	}
	to := layOut(rules, from)
	written, err := queueChanges(t.socket.Conn, from, to)
	if err != nil {
		return err
	}
	if err := t.socket.Flush(); err != nil {
		return firstOf(err)
	}
	maps.DeleteFunc(t.fingerprints, func(name string, _ fingerprint) bool { return to.chains[name] == nil })
	for _, name := range written {
		if t.fingerprints[name], err = t.socket.fingerprint(name); err != nil {
			return err
		}
	}
	t.applied = to
	return nil
}

// firstOf cuts a batch's error short: one refusal makes every message that depends on it fail too.
func firstOf(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return fmt.Errorf("the kernel refused the batch: %w", errno)
	}
	return err
}

// Drift says how the table differs from what was applied, or nothing. If it does, or
// cannot be read, the next Apply replaces it.
func (t *Table) Drift() string {
	err := t.use(func() error {
		if t.applied == nil {
			return nil
		}
		generation, err := t.socket.generation()
		if err == nil && generation != t.verified {
			err = t.socket.compare(t.applied, t.fingerprints)
		}
		if t.verified = generation; err != nil {
			t.applied = nil
		}
		return err
	})
	if err != nil {
		return err.Error()
	}
	return ""
}

// Drops reads the counters. They start again when the table is replaced.
func (t *Table) Drops() (Drops, error) {
	drops := Drops{}
	return drops, t.use(func() error {
		objects, err := t.socket.GetObjects(table)
		for _, object := range objects {
			if counter, ok := object.(*nftables.CounterObj); ok {
				drops[counter.Name] = counter.Packets
			}
		}
		return err
	})
}

// Remove deletes the table, if there is one.
func (t *Table) Remove() error {
	return t.use(func() error {
		t.applied, t.owners = nil, nil
		queueRemoval(t.socket.Conn)
		if err := t.socket.Flush(); err != nil {
			return fmt.Errorf("deleting the table inet %s: %w", TableName, firstOf(err))
		}
		return nil
	})
}
