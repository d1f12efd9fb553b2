package standin

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The names of HAMi's protocol.
const (
	GPUResource corev1.ResourceName = "nvidia.com/gpu"

	RegisterAnnotation = "hami.io/node-nvidia-register"
	LockAnnotation     = "hami.io/mutex.lock"

	NodeAnnotation       = "hami.io/vgpu-node"
	AllocatedAnnotation  = "hami.io/vgpu-devices-allocated"
	ToAllocateAnnotation = "hami.io/vgpu-devices-to-allocate"
	BindPhaseAnnotation  = "hami.io/bind-phase"
	BindTimeAnnotation   = "hami.io/bind-time"
	MIGAnnotation        = "hami.io/vgpu-mig-allocations"
)

// Share is the part of one card that one container may use.
type Share struct {
	Card      string
	Vendor    string
	MemoryMiB int64
	Cores     int64
}

// Grant holds the shares of each container, init containers first.
type Grant [][]Share

// ParseGrant reads an AllocatedAnnotation or a ToAllocateAnnotation. As in the plugin, the last
// semicolon yields one more, empty, entry.
func ParseGrant(text string) (Grant, error) {
	var grant Grant
	for entry := range strings.SplitSeq(text, ";") {
		var shares []Share
		for device := range strings.SplitSeq(entry, ":") {
			if !strings.Contains(device, ",") {
				continue
			}
			share, err := parseShare(device)
			if err != nil {
				return nil, err
			}
			shares = append(shares, share)
		}
		grant = append(grant, shares)
	}
	return grant, nil
}

func parseShare(device string) (Share, error) {
	if fields := strings.Split(device, ","); len(fields) >= 4 {
		memory, memoryErr := strconv.ParseUint(fields[2], 10, 31)
		cores, coresErr := strconv.ParseUint(fields[3], 10, 31)
		if memoryErr == nil && coresErr == nil {
			return Share{fields[0], fields[1], int64(memory), int64(cores)}, nil
		}
	}
	return Share{}, fmt.Errorf("%q is not id,vendor,memory,cores", device)
}

// String gives the form of the annotations.
func (g Grant) String() string {
	var text strings.Builder
	for _, shares := range g {
		for _, share := range shares {
			fmt.Fprintf(&text, "%s,%s,%d,%d:", share.Card, share.Vendor, share.MemoryMiB, share.Cores)
		}
		text.WriteByte(';')
	}
	return text.String()
}

// listsDevices says whether a record has anything left in it.
func listsDevices(record string) bool { return strings.Contains(record, ",") }

// lockHolder returns the namespace/name in a node's lock. It is empty without a lock, and for the
// old form that has only a time.
func lockHolder(node *corev1.Node) string {
	fields := strings.Split(node.Annotations[LockAnnotation], ",")
	if len(fields) != 3 {
		return ""
	}
	return fields[1] + "/" + fields[2]
}
