package standin

import (
	"encoding/json"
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

	vendorWord = "NVIDIA"
)

// Card is an entry of a node's RegisterAnnotation.
type Card struct {
	ID        string `json:"id"`
	Index     int    `json:"index,omitempty"`
	Slots     int64  `json:"count"`
	MemoryMiB int64  `json:"devmem"`
	Cores     int64  `json:"devcore"`
	Model     string `json:"type"`
	NUMA      int    `json:"numa,omitempty"`
	Mode      string `json:"mode,omitempty"`
	Healthy   bool   `json:"health,omitempty"`
}

// Cards reads a node's inventory. It is nil on a node without HAMi's plugin.
func Cards(node *corev1.Node) ([]Card, error) {
	text, present := node.Annotations[RegisterAnnotation]
	if !present {
		return nil, nil
	}
	cards := []Card{}
	if err := json.Unmarshal([]byte(text), &cards); err != nil {
		return nil, fmt.Errorf("%s: %w", RegisterAnnotation, err)
	}
	return cards, nil
}

// Share is the part of one card that one container may use.
type Share struct {
	Card      string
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
	if fields := strings.Split(device, ","); len(fields) >= 4 && strings.Contains(fields[1], vendorWord) {
		memory, memoryErr := strconv.ParseUint(fields[2], 10, 31)
		cores, coresErr := strconv.ParseUint(fields[3], 10, 31)
		if memoryErr == nil && coresErr == nil {
			return Share{fields[0], int64(memory), int64(cores)}, nil
		}
	}
	return Share{}, fmt.Errorf("%q is not id,%s,memory,cores", device, vendorWord)
}

// String gives the form of the annotations.
func (g Grant) String() string {
	var text strings.Builder
	for _, shares := range g {
		for _, share := range shares {
			fmt.Fprintf(&text, "%s,%s,%d,%d:", share.Card, vendorWord, share.MemoryMiB, share.Cores)
		}
		text.WriteByte(';')
	}
	return text.String()
}

// lockHolder returns the namespace/name in a node's lock. It is empty without a lock, and for the
// old form that has only a time.
func lockHolder(node *corev1.Node) string {
	fields := strings.Split(node.Annotations[LockAnnotation], ",")
	if len(fields) != 3 {
		return ""
	}
	return fields[1] + "/" + fields[2]
}
