package store

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const (
	namespace    = "keepwarm:"
	clusterSlots = 16384
)

var ownKey = regexp.MustCompile(namespace + `(lock|state|members|checkpoint):`)

// IsOwnKey reports whether key, under any prefix, could be one of the operator's own.
func IsOwnKey(key string) bool { return ownKey.MatchString(key) }

// Keys are an entry's three Redis keys, which share a cluster slot so that one script can use them all.
type Keys struct {
	Value, State, Lock string
}

// KeysFor returns the keys of the entry whose value is under key, which starts with prefix.
// They share a slot unless the prefix has a { that opens no hash tag, which the CRD refuses for a cluster.
func KeysFor(prefix, key string) Keys {
	tag := "{" + slotTags()[slot(key)] + "}:"
	return Keys{
		Value: key,
		State: statePrefix(prefix) + tag + key,
		Lock:  prefix + namespace + "lock:" + tag + key,
	}
}

func statePrefix(prefix string) string { return prefix + namespace + "state:" }

// slotTags holds a short hash tag for every slot. Wrapping a key in braces would not do,
// since the key may have braces of its own.
var slotTags = sync.OnceValue(func() *[clusterSlots]string {
	var tags [clusterSlots]string
	for n, left := int64(0), clusterSlots; left > 0; n++ {
		if tag := strconv.FormatInt(n, 36); tags[slot(tag)] == "" {
			tags[slot(tag)] = tag
			left--
		}
	}
	return &tags
})

// slot is Redis Cluster's key slot: CRC16/XMODEM of the key's hash tag, or else of the whole key.
func slot(key string) uint16 {
	if _, rest, ok := strings.Cut(key, "{"); ok {
		if tag, _, ok := strings.Cut(rest, "}"); ok && tag != "" {
			key = tag
		}
	}
	var crc uint16
	for i := range len(key) {
		crc ^= uint16(key[i]) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return crc % clusterSlots
}
