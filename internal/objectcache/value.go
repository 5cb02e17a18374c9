package objectcache

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/keepwarm/keepwarm/api/v1alpha1"
	"github.com/keepwarm/keepwarm/internal/php"
)

// looksSerialized matches every string that Redis Object Cache would unserialize if it were stored bare.
var looksSerialized = regexp.MustCompile(`(?s)^(?:N;$|[saO]:\d+:.*[;}]|[bid]:[\d.E-]+;)`)

// Encode returns the bytes that the site's wp_cache_set() stores for an array, an object, a string or null.
func Encode(site *v1alpha1.WordPress, value php.Value) []byte {
	if site.Serializer == v1alpha1.SerializerIgbinary {
		return php.Igbinary(value)
	}
	// Redis Object Cache hands scalars to Redis as they are, and so null becomes an empty string.
	text, isText := value.(string)
	if (isText || value == nil) && site.DropIn != v1alpha1.DropInWPRedis && !looksSerialized.MatchString(strings.Trim(text, phpTrimmed)) {
		return []byte(text)
	}
	return php.Serialize(value)
}

// Decode reads an array or an object that the site stored.
func Decode(site *v1alpha1.WordPress, stored []byte) (php.Value, error) {
	if site.Serializer == v1alpha1.SerializerIgbinary {
		return php.DecodeIgbinary(stored)
	}
	return php.Unserialize(stored)
}

// SerializerOf says which serializer wrote a value. The first four bytes are enough.
func SerializerOf(stored []byte) v1alpha1.Serializer {
	if bytes.HasPrefix(stored, []byte(php.IgbinaryHeader)) {
		return v1alpha1.SerializerIgbinary
	}
	return v1alpha1.SerializerPHP
}
