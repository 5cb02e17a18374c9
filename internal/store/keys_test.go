package store

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSlotIsRedisClusters(t *testing.T) {
	// The answers of CLUSTER KEYSLOT.
	for key, want := range map[string]uint16{"123456789": 12739, "foo": 12182, "{foo}bar": 12182, "x{foo}{y}": 12182, "": 0} {
		if got := slot(key); got != want {
			t.Errorf("slot(%q) = %d, want %d", key, got, want)
		}
	}
}

func TestAnEntrysKeysShareASlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.SampledFrom([]string{"", "shop:", "{shop}", "shop}:", "a{shop}:{"}).Draw(t, "prefix")
		keys := KeysFor(prefix, prefix+rapid.StringMatching(`[a-c{}:]{0,12}`).Draw(t, "key"))
		for _, own := range []string{keys.State, keys.Lock} {
			if slot(own) != slot(keys.Value) || !strings.HasPrefix(own, prefix) || !IsOwnKey(own) {
				t.Fatalf("%q does not go with %q", own, keys.Value)
			}
		}
	})
}

func TestTrackedPrefixesCoverEveryKeyAndNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.StringMatching(`[a-f:]{1,8}`), 1, 200).Draw(t, "keys")
		var set prefixes
		for _, key := range keys {
			set = set.with(key)
		}
		for _, key := range keys {
			if !set.covers(key) {
				t.Fatalf("%q does not cover %q", set, key)
			}
		}
		for i := range set {
			if len(set) > maxPrefixes || set[:i].covers(set[i]) || set[i+1:].covers(set[i]) {
				t.Fatalf("Redis would refuse %q", set)
			}
		}
	})
}
